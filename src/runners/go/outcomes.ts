import { mkdtemp, readFile, writeFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import type { Exit } from '../../sandbox/index.js'
import { afterClosing, assetPath, groupBy, maskSource } from '../../support/index.js'
import { type GoTest, type Report, readGoPackages, type TestResult, testId } from '../../test-results/index.js'
import { failedTest, unfinished } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext } from '../runner.js'

// `go test -json` is made from what the test program prints, so the code under test can forge it. An overlay therefore
// has each test also write its outcome to a file.

export interface GoPackage {
  importPath: string
  /** Its test files. */
  files: string[]
}

export interface DeclaredTest {
  importPath: string
  file: string
  name: string
}

const testFunction =
  /\bfunc\s+((?:Test|Fuzz|Example)(?!\p{Ll})[\p{L}\p{N}_]*)\s*\(\s*(?:([\p{L}\p{N}_]*)\s*\*\s*(?:\w+\.)?[TF]\s*,?\s*)?\)\s*\{/dgu

/** Finds a file's tests, and makes each log its outcome. No line moves. */
function instrument(source: string): { text: string; names: string[]; packageName?: string } {
  const code = maskSource(source, 'go').masked
  const names: string[] = []
  let text = source
  for (const match of [...code.matchAll(testFunction)].reverse()) {
    const [header, name = '', parameter] = match
    const body = match.index + header.length
    const isExample = parameter === undefined
    // Go compiles an example that states no output, but doesn't run it.
    if (isExample && !/(\/\/|\/\*)\s*(unordered )?output:/i.test(source.slice(body, afterClosing(code, body - 1))))
      continue
    const variable = parameter && parameter !== '_' ? parameter : 'tieoffT'
    const call = isExample ? `defer tieoffRecord("${name}", "passed");` : `tieoffWatch(${variable});`
    text = text.slice(0, body) + call + text.slice(body)
    const [start, end] = match.indices?.[2] ?? []
    if (!isExample) text = `${text.slice(0, start)}${variable} ${text.slice(end)}`
    names.unshift(name)
  }
  return { text, names, packageName: /\bpackage\s+([\p{L}\p{N}_]+)/u.exec(code)?.[1] }
}

/** Writes the overlay for these packages, and lists the tests that they declare. */
export async function writeOverlay(
  context: ExecContext,
  packages: GoPackage[],
): Promise<{ overlay: string; declared: DeclaredTest[] }> {
  const folder = await mkdtemp(join(context.scratch, 'go-'))
  const template = await readFile(assetPath('runners/go/outcome-log.go.txt'), 'utf8')
  const contents = new Map<string, string>()
  const declared: DeclaredTest[] = []
  for (const { importPath, files } of packages) {
    for (const file of files) {
      const { text, names, packageName } = instrument((await readRegularFile(join(context.root, file))) ?? '')
      if (!packageName || names.length === 0) continue
      const helper = template.replace('PACKAGE_NAME', packageName).replace('IMPORT_PATH', JSON.stringify(importPath))
      contents.set(file, text).set(posix.join(posix.dirname(file), `tieoff_${packageName}_log_test.go`), helper)
      declared.push(...names.map((name) => ({ importPath, file, name })))
    }
  }
  const replacements: Record<string, string> = {}
  for (const [index, [file, text]] of [...contents].entries()) {
    const copy = join(folder, `${index}-${posix.basename(file)}`)
    // The directive keeps the copy's path out of the compiler's messages.
    await writeFile(copy, `//line ${join(context.root, file)}:1:1\n${text.replace(/^\uFEFF/, '')}`)
    replacements[join(context.root, file)] = copy
  }
  const overlay = join(folder, 'overlay.json')
  await writeFile(overlay, JSON.stringify({ Replace: replacements }))
  return { overlay, declared }
}

function testKeyOf(importPath: string, name: string): string {
  return `${importPath} ${name}`
}

/** Outcomes by key. The last line counts: a test may run a copy of itself that is meant to fail. */
async function readOutcomeLog(path: string): Promise<Map<string, string>> {
  const lines = ((await readRegularFile(path)) ?? '').matchAll(/^(.+) (\w+)$/gm)
  return new Map([...lines].map(([, key = '', outcome = '']) => [key, outcome]))
}

export interface GoReport extends Report {
  /** Tests that were expected and did not get to run. */
  unrun: DeclaredTest[]
}

/** Reads one `go test`. A test passes only where the stream and the outcome log agree, in a package that ended in order. */
export async function readGoRun(run: Exit, log: string, packages: GoPackage[], expected: DeclaredTest[]) {
  const outcomeLog = await readOutcomeLog(log)
  const stream = readGoPackages(`${run.stderr}\n${run.stdout}`)
  /** Each test with its subtests. */
  const families = groupBy(stream.tests, (test) => testKeyOf(test.package, test.name.split('/')[0] ?? ''))
  const waiting = pausedTests(run.stdout)
  const report: GoReport = { tests: [], problems: [], unrun: [] }
  for (const { importPath, files } of packages) {
    const problem = stream.problems.find((each) => each.package === importPath)
    const cause = problem?.message.replace(/^(ok|PASS|FAIL|exit status)\b.*\n?/gm, '').trim()
    const blamed = files.length > 0 ? files : [undefined]
    if (cause) report.problems.push(...blamed.map((file) => ({ file, message: cause })))
    if (problem?.kind === 'build-failed') continue
    for (const test of expected.filter((each) => each.importPath === importPath)) {
      const key = testKeyOf(importPath, test.name)
      const family = families.get(key) ?? []
      const logged = outcomeLog.get(key)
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
  const events = stdout.matchAll(/"Action":"(pause|cont)","Package":"([^"]+)","Test":"([^"/]+)"/g)
  for (const [, action, importPath = '', name = ''] of events) {
    if (action === 'pause') paused.add(testKeyOf(importPath, name))
    else paused.delete(testKeyOf(importPath, name))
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
