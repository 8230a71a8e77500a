import type { ExecContext, Suite } from '../../runners/index.js'
import type { TestResult } from '../../test-results/index.js'

/** `unclear` counts neither way: the test did not run, or ran out of time on a machine that was busy. */
export const outcomes = ['passed', 'assertion', 'crash', 'time-out', 'skipped', 'unclear'] as const
export type MutantOutcome = (typeof outcomes)[number]

export interface MutantResult {
  outcome: MutantOutcome
  message?: string
}

export function isFailure(result: MutantResult | undefined): boolean {
  return /^(assertion|crash|time-out)$/.test(result?.outcome ?? '')
}

/** One test file, loaded afresh, with one mutant switched on or none. The helpers in assets/audit call it a round. */
export interface FileRun {
  file: string
  mutant?: number
  /** Whether to record what each test reaches. */
  traces?: boolean
  /** The tests to run, by name and by definition. Others may run too. */
  only?: { names: string[]; definitions: number[] }
  /** After how many loop iterations a test counts as endless. */
  mostTurns?: number
  /** Whether the mutant runs while modules load. */
  isEarly?: boolean
}

/** The mutants and the assertions that were executed. */
export interface ExecutedCode {
  reach: number[]
  assertions: number[]
  /** Loop iterations. */
  turns: number
}

export interface ObservedTest extends MutantResult, Partial<ExecutedCode> {
  definition?: number
  ms?: number
}

export interface FileRunResult {
  /** By name within the file. */
  tests: Map<string, ObservedTest>
  /** What ran outside any test. */
  outside?: ExecutedCode
  /** Why the run ended early, which is then the result of the tests that are missing. */
  ending?: MutantResult
  /** Where runs shared a process: a later run without a mutant, which shows whether they left the process sound. */
  control?: FileRunResult
}

/** The runs for one start of a runner. */
export interface RunBatch {
  /** For one test. Without it, the project's own limit holds. */
  limitMs?: number
  suite: Suite
  execContext: ExecContext
  runs: FileRun[]
  /** Holds the helpers and the log. */
  folder: string
  log: string
}

export interface BatchResult {
  /** A run that was lost with its process is absent. */
  finished: Map<FileRun, FileRunResult>
  /** The runs that were under way when a process ended. */
  suspects: FileRun[]
  isTimedOut: boolean
  problem?: string
}

/** A test's id without its file. */
export function nameInFile({ id, file = '' }: TestResult): string {
  return id.slice(file.length).replace(/^( > |::)/, '')
}

const timeOut =
  /tieoff: endless loop|(test|hook) timed out|exceeded timeout|timeout of \d+ms|resolution is still pending/i
export const retried = 'It passed only when the runner tried it again.'

/** Tells by its message how a test failed, where a runner's report is all that there is. */
export function resultOf({ outcome, message = '' }: TestResult): MutantResult {
  if (outcome !== 'failed') return outcome === 'flaky' ? { outcome: 'unclear', message: retried } : { outcome }
  const [first = ''] = message.split('\n')
  if (/^The run ended before/.test(first)) return { outcome: 'unclear' }
  if (timeOut.test(message)) return { outcome: 'time-out', message }
  const isCrash = /^(Type|Range|Reference|Syntax|Value|Key|Attribute|Import)Error\b/.test(first)
  const asserts =
    /Assert|^assert\b|^Failed:|\bexpect\(|\bexpect\.|\bexpected \S+|\bassert[.(]|snapshot|instead of re(ject|solv)ing|TestingLibrary|Property failed/i
  return { outcome: !isCrash && asserts.test(first) ? 'assertion' : 'crash', message }
}
