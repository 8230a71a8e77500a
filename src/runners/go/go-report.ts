import { type GoTest, type Report, readGoPackages, type TestResult, testId } from '../../test-results/index.js'
import { unfinished } from '../common/finish-report.js'
import { type DeclaredTest, type GoPackage, keyOf } from './outcome-log.js'

export interface GoRun {
  stdout: string
  stderr: string
  witness: Map<string, string>
}

export interface GoReport extends Report {
  /** Tests that were expected and did not get to run. */
  unrun: DeclaredTest[]
}

/** Reads one `go test`. A test passes only where the stream and the witness agree, in a package that ended in order. */
export function readRun(run: GoRun, packages: GoPackage[], expected: DeclaredTest[]): GoReport {
  const stream = readGoPackages(`${run.stderr}\n${run.stdout}`)
  const families = new Map<string, GoTest[]>()
  for (const test of stream.tests) {
    const key = keyOf(test.package, test.name.split('/')[0] ?? '')
    families.set(key, [...(families.get(key) ?? []), test])
  }
  const waiting = pausedTests(run.stdout)
  const reading: GoReport = { tests: [], problems: [], unrun: [] }
  for (const { importPath, files } of packages) {
    const trouble = stream.problems.find((problem) => problem.package === importPath)
    const cause = trouble?.message.replace(/^(ok|PASS|FAIL|exit status)\b.*\n?/gm, '').trim()
    const blamed = files.length > 0 ? files : [undefined]
    if (cause) reading.problems.push(...blamed.map((file) => ({ file, message: cause })))
    if (trouble?.kind === 'build-failed') continue
    for (const test of expected.filter((each) => each.importPath === importPath)) {
      const key = keyOf(importPath, test.name)
      const family = families.get(key) ?? []
      const witnessed = run.witness.get(key)
      if (!witnessed && (family.length === 0 || waiting.has(key))) reading.unrun.push(test)
      else if (!witnessed) {
        reading.tests.push(...cutShort(test, family))
        reading.problems.push({ file: test.file, message: `The test program ended before ${test.name} finished.` })
      } else reading.tests.push(...judge(test, family, witnessed, cause))
    }
  }
  return reading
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

export function failed({ file, name }: Pick<DeclaredTest, 'file' | 'name'>, message: string): TestResult {
  return { id: testId(file, name), file, outcome: 'failed', message }
}

function cutShort({ file }: DeclaredTest, family: GoTest[]): TestResult[] {
  return family.map(({ name, outcome, message }) =>
    failed({ file, name }, (outcome === 'failed' && message) || unfinished),
  )
}

function judge(test: DeclaredTest, family: GoTest[], witnessed: string, cause: string | undefined): TestResult[] {
  const { file } = test
  const own = family.find(({ name }) => name === test.name)
  const isDisputed = !own || (own.outcome !== 'failed' && own.outcome !== witnessed)
  const objection = isDisputed ? 'What the test program printed is not what the test did.' : cause
  if (!own) return [failed(test, objection ?? unfinished)]
  return family.map(({ name, outcome, message }) =>
    objection && outcome !== 'failed'
      ? failed({ file, name }, objection)
      : { id: testId(file, name), file, outcome, message },
  )
}
