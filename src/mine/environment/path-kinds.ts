import { environmentSurface, isEnvironmentFile } from '../../grading/index.js'
import { findSuites, type ProjectFiles, projectSurfaces, type Suite } from '../../runners/index.js'
import type { Files } from '../../store/index.js'
import { TestSurface } from '../../test-environment/index.js'
import type { MineContext } from '../context.js'
import { type MinedSuite, withFolders } from './suite-command.js'
import { findImportedData } from './test-data.js'

/** Data that tests read, in places that no runner names. */
const usualData = ['{tap-snapshots,snapshots,fixtures,test-fixtures,testdata,test-data,test_data}/**']
/** What no test depends on: documentation, examples, benchmarks, tests of types, lock files and the settings of other tools. */
const notSource = new RegExp(
  [
    String.raw`^(docs?/(?!.*\.go$)|(_?examples?|benchmarks?|benches|src/site|src/changes)/|([^/]*\.txt|bench(marks?)?\.\w+)$)`,
    String.raw`(^|/)(\.[^/]+(/|$)|([A-Z_-]{4,}|[^/]*[.-]lock(\.(json|yaml))?)$)`,
    String.raw`\.(md|rst|adoc|bench\.\w+|test-d\.ts)$`,
  ].join('|'),
)

/** Tells the test files of a history from its source files. */
export class PathKinds {
  private constructor(
    readonly suites: Suite[],
    readonly globs: string[],
    private readonly surface: TestSurface,
  ) {}

  static async detect(
    { trees, options }: MineContext,
    project: ProjectFiles,
    entries: MinedSuite[],
  ): Promise<PathKinds> {
    const suites = await findSuites(project, withFolders(entries), [])
    const data = [...usualData, ...(await findImportedData(project)), ...options.surface]
    const surfaces = [...projectSurfaces(suites), { tests: data, settings: [], mixed: [] }]
    const globs = [...new Set(surfaces.flatMap(({ tests, settings }) => [...tests, ...settings]))]
    return new PathKinds(suites, globs, new TestSurface([...surfaces, environmentSurface], trees.store))
  }

  /** Tests, their helpers and data, and the runner's settings. */
  readonly isTest = (path: string) => this.surface.has(path) && !isEnvironmentFile(path)

  readonly hasTests = (files: Files) => [...files.keys()].some(this.isTest)

  /** A test file proper: no helper, data or setting. */
  readonly holdsTests = (path: string) =>
    this.isTest(path) && this.suites.some((suite) => suite.canRun(path) && suite.isTestFile(path))

  /** Whether a step brings its own version of the file. */
  readonly isSealed = (path: string) => this.surface.has(path) || this.surface.isMixed(path)

  readonly isSource = (path: string) => !this.surface.has(path) && !notSource.test(path)

  /** Source that only the agent changes, since no step brings a version of it. */
  readonly isSolution = (path: string) => this.isSource(path) && !this.isSealed(path)

  /** One tree's code with another's tests, combined just as the grader does. */
  withTestsOf(code: Files, tests: Files): Promise<Files> {
    return this.surface.freeze(code, tests)
  }
}
