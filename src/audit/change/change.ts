import {
  createRunnerSuite,
  defaultRunnerSetup,
  findSuites,
  hasTestName,
  isJavaScriptFile,
  isJavaScriptTestFile,
  isPythonFile,
  isPythonTestFile,
  type ProjectFiles,
  projectSurfaces,
  type Suite,
} from '../../runners/index.js'
import { changedPaths, type Files, filterFiles, isLink } from '../../store/index.js'
import { type TestEnvironment, TestSurface, viewTree } from '../../test-environment/index.js'
import { isAuditable } from '../runs/drivers.js'
import { ImportGraph } from './imports.js'

/** Two trees, and what kind of thing each of their files is. */
export interface AuditedChange {
  base: Files
  files: Files
  before: ProjectFiles
  now: ProjectFiles
  changed: string[]
  imports: ImportGraph
  /** Absent where no runner that the audit knows can run the file. */
  suiteOf(file: string): Suite | undefined
  /** Tests, their helpers and data, and the runners' settings. */
  isSurface(file: string): boolean
  isTest(file: string): boolean
  isSource(file: string): boolean
  /** The test files that may hold a new or changed test. */
  touched: string[]
  /** Changed test files in other languages. */
  foreign: string[]
}

const notSource =
  /(^|\/)(node_modules|vendor|third_party|\.[^/]+)\/|(^|\/)(\.[^/]+|setup\.py|noxfile\.py|conf\.py)$|\.(config|min)\.\w+$/
const isCode = (file: string) => isJavaScriptFile(file) || isPythonFile(file)

/** A compiler checks these, and nothing in them runs. */
export const isTypeTest = (file: string) => /\.(test|spec)-d\.[cm]?tsx?$/.test(file)

export async function readChange(environment: TestEnvironment, base: Files, files: Files): Promise<AuditedChange> {
  const { store } = environment.runtime
  const [before, now] = [viewTree(store, base), viewTree(store, files)]
  const changed = changedPaths(base, files)
  const code = [...filterFiles(files, (path, entry) => isCode(path) && !isLink(entry)).keys()]
  const isNamedTest = (file: string) => isJavaScriptTestFile(file) || isPythonTestFile(file)
  const named = changed.filter((file) => files.has(file) && isNamedTest(file))
  const found = await findSuites(now, environment.settings.suite, named)
  // A runner that cannot be audited may have another that runs its tests, as pytest runs those of unittest.
  const suites = await Promise.all(
    found.map((suite) => {
      const other = suite.runner?.alsoRunBy
      return other ? createRunnerSuite(defaultRunnerSetup(other, suite.dir), now, true) : suite
    }),
  )
  const surface = new TestSurface(projectSurfaces(suites), store)
  const isSurface = (file: string) => surface.has(file) || hasTestName(file)
  const sources = new Set(code.filter((file) => !isSurface(file) && !notSource.test(file)))
  const tests = new Set<string>()
  for (const file of [...code, ...changed.filter(isCode)].filter(isSurface)) {
    const text = (await now.read(file)) ?? (await before.read(file)) ?? ''
    const holdsTests =
      /^\s*(await )?[xf]?(describe|it|test|suite)(\.\w+)*[(`]/m.test(text) &&
      !/(^|\/)_*(fixtures?|helpers?|support)_*\//.test(file)
    if (isPythonFile(file) ? isPythonTestFile(file) : hasTestName(file) || holdsTests) tests.add(file)
  }
  const imports = await ImportGraph.build(now, code)
  // A table of cases or a class of tests may lie in another file. A hook that every file loads says nothing about any one.
  const helpers: string[] = []
  for (const file of changed.filter((each) => isSurface(each) && base.has(each))) {
    const text = (await now.read(file)) ?? ''
    const isInherited = isPythonFile(file) && /^class .*^\s+(async )?def test/ms.test(text)
    if (isInherited || !(tests.has(file) || surface.isSetting(file))) helpers.push(file)
  }
  const touched: string[] = []
  for (const file of code.filter((each) => tests.has(each))) {
    const loaded = helpers.length > 0 ? await imports.findLoadedFiles([file]) : []
    if (changed.includes(file) || loaded.some((other) => helpers.includes(other))) touched.push(file)
  }
  return {
    base,
    files,
    before,
    now,
    changed,
    imports,
    suiteOf(file) {
      const suite = suites.find(({ canRun }) => canRun(file))
      return suite && isAuditable(suite) && !isTypeTest(file) ? suite : undefined
    },
    isSurface,
    isTest: (file) => tests.has(file),
    isSource: (file) => sources.has(file),
    touched,
    foreign: changed.filter((file) => files.has(file) && !isCode(file) && hasTestName(file)),
  }
}
