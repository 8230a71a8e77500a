import { mkdtemp } from 'node:fs/promises'
import { join } from 'node:path'
import { type Report, type TestOutcome, type TestResult, testId, withoutStackTrace } from '../../test-results/index.js'
import { emptyReport, unfinished } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, TestSelection } from '../runner.js'
import type { TestProgram } from './build.js'
import { fileOfTest } from './workspace.js'

export interface LibtestArguments {
  /** Names and `--skip` options. */
  filters: string[]
  flags: string[]
}

type Results = Map<string, Pick<TestResult, 'outcome' | 'message'>>

const outcomes: Record<string, TestOutcome> = { ok: 'passed', failed: 'failed', ignored: 'skipped' }

/** Runs one test program. Outcomes come from libtest's log file, which printed text doesn't reach. */
export async function runProgram(
  context: ExecContext,
  program: TestProgram,
  modules: Map<string, string>,
  { filters, flags }: LibtestArguments,
  selection: TestSelection,
): Promise<Report> {
  const files = [...modules.values()].filter((file) => selection.all || selection.files.includes(file))
  const problemInEachFile = (message: string) => files.map((file) => ({ file, message }))
  if (files.length === 0) return emptyReport()
  if (!program.hasHarness) {
    const { code } = await startProgram(context, program, [])
    return {
      tests: [],
      problems: code === 0 ? [] : problemInEachFile(`This test program failed with exit code ${code}.`),
    }
  }

  const listed = await listTests(context, program, [])
  if (!listed)
    return { tests: [], problems: problemInEachFile('The test program ended before it had listed its tests.') }
  const usual = new Set(selection.all ? (filters.length > 0 ? await listTests(context, program, filters) : listed) : [])
  const names = listed.filter((name) => usual.has(name) || selection.files.includes(fileOfTest(modules, name)))
  if (names.length === 0) return emptyReport()

  const { results, code } = await runTests(context, program, flags, names, names.length < listed.length)
  const problems: Report['problems'] = []
  const left = names.filter((name) => !results.has(name))
  // One test that ends the program takes the others with it, so each gets a program of its own.
  for (const name of left) {
    const alone = await runTests(context, program, flags, [name], true)
    results.set(name, alone.results.get(name) ?? { outcome: 'failed', message: unfinished })
    const message = `The test program ended with exit code ${alone.code} during ${name}.`
    if (!alone.results.has(name)) problems.push({ file: fileOfTest(modules, name), message })
  }
  const isExplained =
    problems.length > 0 || (left.length === 0 && [...results.values()].some(({ outcome }) => outcome === 'failed'))
  const fault =
    (code !== 0 || left.length > 0) && !isExplained
      ? `The test program ended badly, with exit code ${code}.`
      : undefined
  const tests = names.map((name): TestResult => {
    const file = fileOfTest(modules, name)
    const result = fault ? undefined : results.get(name)
    return { id: testId(file, name), file, ...(result ?? { outcome: 'failed', message: fault }) }
  })
  return { tests, problems: fault ? problemInEachFile(fault) : problems }
}

function startProgram(context: ExecContext, { executable, cwd, env }: TestProgram, args: string[]) {
  return context.exec([executable, ...args], { cwd, env })
}

async function listTests(context: ExecContext, program: TestProgram, filters: string[]): Promise<string[] | undefined> {
  const { stdout, code } = await startProgram(context, program, ['--list', ...filters])
  if (code !== 0 || !/^\d+ tests?, \d+ benchmarks?$/m.test(stdout)) return undefined
  return [...new Set(stdout.match(/^.+(?=: test$)/gm))]
}

async function runTests(
  context: ExecContext,
  program: TestProgram,
  flags: string[],
  names: string[],
  isNarrow: boolean,
) {
  const log = join(await mkdtemp(join(context.scratch, 'cargo-')), 'log')
  const exit = await startProgram(context, program, [
    ...flags,
    '--logfile',
    log,
    ...(isNarrow ? ['--exact', ...names] : []),
  ])
  const printed = failureOutput(exit.stdout)
  const known = new Set(names)
  const results: Results = new Map()
  // An entry is the outcome, perhaps a reason of several lines, and the name.
  for (const entry of ((await readRegularFile(log)) ?? '').split(/^(?=(?:ok|failed|ignored)[ :])/m)) {
    const [, word = '', reason, name = ''] = /^(\w+)(?:: (.*))? (\S+)\n$/s.exec(entry) ?? []
    const outcome = outcomes[word]
    if (!outcome || !known.has(name) || results.get(name)?.outcome === 'failed') continue
    results.set(name, { outcome, message: outcome === 'failed' ? (printed.get(name) ?? reason) : reason })
  }
  return { results, code: exit.code }
}

/** What libtest printed for each failed test, from the panic on. */
export function failureOutput(stdout: string): Map<string, string> {
  const sections = stdout.matchAll(/^---- (.+) stdout ----\n([\s\S]*?)(?=^---- .+ stdout ----$|^failures:$)/gm)
  return new Map(
    [...sections].map(([, name = '', text = '']) => {
      const panic = text.slice(Math.max(0, text.search(/^thread '.*panicked at /m)))
      return [name, withoutStackTrace(panic.replace(/^thread '.*panicked at /gm, 'panicked at '))]
    }),
  )
}
