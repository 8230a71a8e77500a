import { mkdtemp } from 'node:fs/promises'
import { join, relative } from 'node:path'
import {
  type Report,
  type TestOutcome,
  type TestResult,
  testId,
  withCapturedOutput,
  withoutStackTrace,
} from '../../test-results/index.js'
import { emptyReport, unfinished } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, TestSelection } from '../runner.js'
import type { TestProgram } from './build.js'
import type { CargoArguments } from './cargo-arguments.js'
import { type CargoWorkspace, fileOfTest } from './workspace.js'

type Results = Map<string, Pick<TestResult, 'outcome' | 'message'>>

const outcomes: Record<string, TestOutcome> = { ok: 'passed', failed: 'failed', ignored: 'skipped' }

/** Runs one test program. Outcomes come from libtest's log file, which printed text doesn't reach. */
export async function runProgram(
  context: ExecContext,
  program: TestProgram,
  modules: Map<string, string>,
  { filters, flags }: CargoArguments,
  selection: TestSelection,
): Promise<Report> {
  const files = [...modules.values()].filter((file) => selection.all || selection.files.includes(file))
  const brokenProgram = (message: string): Report => ({ tests: [], problems: files.map((file) => ({ file, message })) })
  if (files.length === 0) return emptyReport()
  if (!program.hasHarness) {
    const { code } = await startProgram(context, program, [])
    return code === 0 ? emptyReport() : brokenProgram(`This test program failed with exit code ${code}.`)
  }

  const listed = await listTests(context, program, [])
  if (!listed) return brokenProgram('The test program ended before it had listed its tests.')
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
  const endedBadly = (code !== 0 || left.length > 0) && !isExplained
  const fault = endedBadly ? `The test program ended badly, with exit code ${code}.` : undefined
  const tests = names.map((name): TestResult => {
    const file = fileOfTest(modules, name)
    const result = fault ? undefined : results.get(name)
    return { id: testId(file, name), file, ...(result ?? { outcome: 'failed', message: fault }) }
  })
  return fault ? { ...brokenProgram(fault), tests } : { tests, problems }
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
  const only = isNarrow ? ['--exact', ...names] : []
  const exit = await startProgram(context, program, [...flags, '--logfile', log, ...only])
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

/** What libtest printed for each failed test: its panic, and then its own output. */
function failureOutput(stdout: string): Map<string, string> {
  const sections = stdout.matchAll(/^---- (.+) stdout ----\n([\s\S]*?)(?=^---- .+ stdout ----$|^failures:$)/gm)
  return new Map(
    [...sections].map(([, name = '', text = '']) => {
      const panicAt = Math.max(0, text.search(/^thread '.*panicked at /m))
      const panic = text.slice(panicAt).replace(/^thread '.*panicked at /gm, 'panicked at ')
      return [name, withCapturedOutput(withoutStackTrace(panic), text.slice(0, panicAt))]
    }),
  )
}

const doctestLine = /^test ((.+?) - (.*?) ?\(line (\d+)\))(?: - [\w ]+)? \.\.\. (\w+)/gm

/**
 * rustdoc writes no report, but it runs each doctest as a process and holds back what that prints until after its own
 * list of results. Only those lists are read.
 */
export async function runDoctests(context: ExecContext, workspace: CargoWorkspace, argv: string[]): Promise<Report> {
  const { stdout, code } = await context.exec(argv)
  const printed = failureOutput(stdout)
  const lists = stdout.match(/^running \d+ tests?\n(test .*\n)*/gm)?.join('') ?? ''
  const found = new Map<string, TestResult & { line: number }>()
  for (const [, name = '', path = '', item, line, word = ''] of lists.matchAll(doctestLine)) {
    if (found.get(name)?.outcome === 'failed') continue
    const file = relative(context.root, join(workspace.workspace_root, path))
    const message = printed.get(name)?.replace(/^panicked at .*\n/gm, '')
    // Line numbers move with every edit, so they order the doctests of one item but are no part of an id.
    const id = testId(file, 'doctest', item)
    found.set(name, { id, file, outcome: outcomes[word] ?? 'failed', message, line: Number(line) })
  }
  const tests = [...found.values()].sort((a, b) => a.line - b.line).map(({ line: _, ...test }) => test)
  const isExplained = code === 0 || tests.some(({ outcome }) => outcome === 'failed')
  return { tests, problems: isExplained ? [] : [{ message: 'cargo test --doc failed, although no doctest did.' }] }
}
