// Types for assets/audit.
import type { LogEntry } from '../../src/audit/runs/log.js'

type WithoutRound<Entry> = Entry extends unknown ? Omit<Entry, 'round'> : never
export type RoundEvent = WithoutRound<LogEntry>

/** One run of one test file, loaded afresh, with at most one mutant switched on. */
export interface AuditRound {
  id: number
  mutant?: number
  /** Whether to record what each test reaches. */
  traces?: boolean
  /** After how many calls from instrumented code a test counts as endless. */
  mostTurns?: number
  /** The test definitions to run. */
  only?: number[]
}

/** What src/audit writes into each driver. */
export interface AuditJob {
  log: string
  file: string
  root: string
  limitMs?: number
  isModule: boolean
  /** Whether the rounds share one process, and so must reload the project's modules. */
  isShared: boolean
  rounds: [AuditRound, ...AuditRound[]]
}

/** The mutants and the assertions that were executed. */
export interface Coverage {
  reach: Set<number>
  assertions: Set<number>
}

export interface RunningTest extends Coverage {
  name: string
  began: number
  /** How long the thread had waited for a processor when the test began. */
  waitedMs: number
  definition?: number
  refused?: boolean
}

/** What instrumented code calls. */
export interface AuditRuntime {
  /** Whether this mutant is switched on. */
  on(id: number): boolean
  /** Marks one pass of a loop. */
  turn(): void
  /** Gives the value, or its mutant. Each type of value has its own id, counted from `id`. */
  value(id: number, value: unknown): unknown
  /** Gives the function that declares a test, or its `skip` if the round leaves the test out. */
  test(id: number, test: { skip?: unknown }): unknown
  /** Marks the start of a test's body. */
  enter(id: number): void
  /** Marks an assertion. */
  check(id: number): void
  /** Marks a test that is about to fail itself by throwing. */
  refuse(): void
}
