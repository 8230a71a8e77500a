import { groupBy } from '../../support/index.js'
import { type GoTest, type Report, readGoPackages, type TestResult, testId } from '../../test-results/index.js'
import { failedTest, unfinished } from '../common/reports.js'
import { type DeclaredTest, type GoPackage, keyOf } from './outcome-log.js'

interface GoRun {
  stdout: string
  stderr: string
  /** The outcome that each test wrote to the outcome log, by `keyOf`. */
  logged: Map<string, string>
}

export interface GoReport extends Report {
  /** Tests that were expected and did not get to run. */
  unrun: DeclaredTest[]
}

/** Reads one `go test`. A test passes only where the stream and the outcome log agree, in a package that ended in order. */
export function readRun(run: GoRun, packages: GoPackage[], expected: DeclaredTest[]): GoReport {
  const stream = readGoPackages(`${run.stderr}\n${run.stdout}`)
  /** Each test with its subtests. */
  const families = groupBy(stream.tests, (test) => keyOf(test.package, test.name.split('/')[0] ?? ''))
  const waiting = pausedTests(run.stdout)
  const report: GoReport = { tests: [], problems: [], unrun: [] }
  for (const { importPath, files } of packages) {
    const problem = stream.problems.find((each) => each.package === importPath)
    const cause = problem?.message.replace(/^(ok|PASS|FAIL|exit status)\b.*\n?/gm, '').trim()
    const blamed = files.length > 0 ? files : [undefined]
    if (cause) report.problems.push(...blamed.map((file) => ({ file, message: cause })))
    if (problem?.kind === 'build-failed') continue
    for (const test of expected.filter((each) => each.importPath === importPath)) {
      const key = keyOf(importPath, test.name)
      const family = families.get(key) ?? []
      const logged = run.logged.get(key)
      if (!logged && (family.length === 0 || waiting.has(key))) report.unrun.push(test)
      else if (!logged) {
        report.tests.push(...cutShort(test, family))
        report.problems.push({ file: test.file, message: `The test program ended before ${test.name} finished.` })
      } else report.tests.push(...reconcile(test, family, logged, cause))
    }
  }
  return report
}

/** Parallel tests that were still waiting for their turn. */
function pausedTests(stdout: string): Set<string> {
  const paused = new Set<string>()
  for (const [, action, importPath = '', name = ''] of stdout.matchAll(
    /"Action":"(pause|cont)","Package":"([^"]+)","Test":"([^"/]+)"/g,
  )) {
    if (action === 'pause') paused.add(keyOf(importPath, name))
    else paused.delete(keyOf(importPath, name))
  }
  return paused
}

function cutShort({ file }: DeclaredTest, family: GoTest[]): TestResult[] {
  return family.map(({ name, outcome, message }) =>
    failedTest(file, name, (outcome === 'failed' && message) || unfinished),
  )
}

function reconcile(test: DeclaredTest, family: GoTest[], logged: string, cause: string | undefined): TestResult[] {
  const { file } = test
  const own = family.find(({ name }) => name === test.name)
  const isDisputed = !own || (own.outcome !== 'failed' && own.outcome !== logged)
  const fault = isDisputed ? 'What the test program printed is not what the test did.' : cause
  if (!own) return [failedTest(file, test.name, fault ?? unfinished)]
  return family.map(({ name, outcome, message }) =>
    fault && outcome !== 'failed' ? failedTest(file, name, fault) : { id: testId(file, name), file, outcome, message },
  )
}
