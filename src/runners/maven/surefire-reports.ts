import { join, posix } from 'node:path'
import { groupBy } from '../../support/index.js'
import {
  childrenNamed,
  type Report,
  readCase,
  readXml,
  type TestResult,
  testId,
  type XmlElement,
} from '../../test-results/index.js'
import { worstFirst } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext } from '../runner.js'

/** A file that may hold test classes. */
export interface JavaSource {
  file: string
  /** The folder of its pom.xml, ending in `/`, or `''`. */
  module: string
  /** The full names of its classes, the one that it is named after first. */
  classes: string[]
  /** The names of its methods marked `@Test`. */
  methods: string[]
}

const stringsAndComments = /"(?:\\.|[^"\\\n])*"|\/\/.*|\/\*[\s\S]*?\*\//g

export function moduleOf(poms: string[], file: string): string {
  const folders = poms.map((pom) => pom.replace(/pom\.xml$/, '')).filter((folder) => file.startsWith(folder))
  return folders.sort((a, b) => b.length - a.length)[0] ?? ''
}

export async function readSource(context: ExecContext, poms: string[], file: string): Promise<JavaSource> {
  const text = ((await readRegularFile(join(context.root, file))) ?? '').replace(stringsAndComments, '')
  const packageName = /^\s*package\s+([\w.]+)/m.exec(text)?.[1]
  const names = [posix.parse(file).name, ...(text.match(/(?<=^(?:\w+ )*class )\w+/gm) ?? [])]
  return {
    file,
    module: moduleOf(poms, file),
    classes: names.map((name) => (packageName ? `${packageName}.${name}` : name)),
    methods: [...text.matchAll(/@(?:[\w.]+\.)?Test\b[^;]*?\bvoid\s+(\w+)/g)].map(([, name = '']) => name),
  }
}

export function sourceOf(sources: JavaSource[], className = ''): JavaSource | undefined {
  const outer = className.replace(/\$.*/, '')
  return sources.find(({ classes }) => classes[0] === outer) ?? sources.find(({ classes }) => classes.includes(outer))
}

/** Reads one of Surefire's XML files. `sources` are those of its module. */
export async function readSurefire(context: ExecContext, path: string, sources: JavaSource[]): Promise<Report> {
  const named = sourceOf(sources, posix.basename(path, '.xml').replace(/^TEST-/, ''))
  const text = (await readRegularFile(join(context.root, path))) ?? ''
  const report = readXml(text, (suites) => {
    const cases = suites.flatMap((suite) => childrenNamed(suite, 'testcase'))
    const problems = suites.length > 0 ? [] : [{ message: "Surefire's report is empty." }]
    const results = cases.map((each) => resultOf(each, sources, path, named))
    return { tests: withClassResults(results, sources), problems }
  })
  return { ...report, problems: report.problems.map((problem) => ({ ...problem, file: named?.file })) }
}

function resultOf(testcase: XmlElement, sources: JavaSource[], path: string, named?: JavaSource): TestResult {
  const { classname = '', name = '' } = testcase.attributes
  const source = sourceOf(sources, classname) ?? named
  // A test class may come from a dependency, or be generated; its module's POM then stands for its file.
  const file = source?.file ?? path.replace(/target\/.*|[^/]*\/[^/]*$/, 'pom.xml')
  const [outer, ...nested] = classname.split('$')
  const { outcome, message } = readCase(testcase, [])
  const isOfClass = name === '' || name === classname
  const id = isOfClass ? file : testId(file, outer === source?.classes[0] ? '' : outer, ...nested, name)
  return { id, file, outcome, message }
}

/** Surefire reports a class's setup, teardown or skip as a test with no name; it belongs to all the tests of the file. */
function withClassResults(results: TestResult[], sources: JavaSource[]): TestResult[] {
  let tests = results.filter(({ id, file }) => id !== file)
  for (const whole of results.filter(({ id, file, outcome }) => id === file && outcome !== 'passed')) {
    const methods = sources.find(({ file }) => file === whole.file)?.methods ?? []
    if (!tests.some(({ file }) => file === whole.file)) {
      tests.push(...(methods.length > 0 ? methods : ['']).map((name) => ({ ...whole, id: testId(whole.file, name) })))
    } else if (whole.outcome === 'failed') {
      tests = tests.map((test) =>
        test.file === whole.file && test.outcome !== 'failed' ? { ...whole, id: test.id } : test,
      )
    }
  }
  return tests
}

/** A retry can put one test in two reports, and so can the code under test. */
export function worstOfEach(tests: TestResult[]): TestResult[] {
  const rank = ({ outcome }: TestResult) => worstFirst.indexOf(outcome)
  const worse = (earlier: TestResult, later: TestResult) => (rank(later) < rank(earlier) ? later : earlier)
  return [...groupBy(tests, ({ id }) => id).values()].map((group) => group.reduce(worse))
}
