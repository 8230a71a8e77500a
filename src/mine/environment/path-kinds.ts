import { posix } from 'node:path'
import { environmentSurface, isEnvironmentFile } from '../../grading/index.js'
import {
  escapeGlob,
  findLocalImports,
  findSuites,
  isJavaScriptFile,
  isJavaScriptTestFile,
  type ProjectFiles,
  projectSurfaces,
  type Suite,
  someFileMatches,
} from '../../runners/index.js'
import type { Files } from '../../store/index.js'
import { escapeRegExp } from '../../support/index.js'
import { TestSurface } from '../../test-environment/index.js'
import type { MineContext } from '../context.js'
import { type MinedSuite, withFolders } from './suite-command.js'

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

/** Code that is no part of the product, such as the script that collects the data. */
const tooling = /^(scripts?|tools|bench\w*)\/|\.bench\.\w+$/

/**
 * Globs for the data that JavaScript tests import and the product never mentions, wherever it lies. Taken for source,
 * it would be asked of the agent, who cannot know what it holds.
 */
export async function findImportedData(project: ProjectFiles): Promise<string[]> {
  const imported = await Promise.all(
    project.files.filter(isJavaScriptTestFile).map((file) => findLocalImports(project, file)),
  )
  const isManifest = (file: string) => posix.basename(file) === 'package.json'
  const isProduct = (file: string) =>
    isManifest(file) || (isJavaScriptFile(file) && !isJavaScriptTestFile(file) && !tooling.test(file))
  const globs: string[] = []
  for (const file of new Set(imported.flat().filter((each) => each.endsWith('.json') && !isManifest(each)))) {
    const mention = new RegExp(`\\b${escapeRegExp(posix.basename(file, '.json'))}\\b`)
    // The product may put a file's name together, so the path must speak for it too.
    const isApart = tooling.test(file) || /(^|[^a-z])(test|case|vector|fixture|expected|sample)s?[^a-z]/i.test(file)
    if (isApart && !(await someFileMatches(project, isProduct, mention))) globs.push(escapeGlob(file))
  }
  return globs
}
