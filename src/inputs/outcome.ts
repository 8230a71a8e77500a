import { digestOf, type TimeSpan, withoutLineNumbers, withoutStackTraces } from '../masks/index.js'
import { plainText } from '../support/index.js'

/** What one input gave on one tree. */
export interface InputResult {
  command: string
  /** What people read and answers name: the output, and after a failure the error and `(exit N)`. */
  outcome: string
  /** Where `outcome` has masks, the outcome of one of the runs that they were learnt from. */
  unmasked?: string
  /** Absent if it did not end by itself. */
  exitCode?: number
  /** All of stderr, for telling a name that is still to be written from an input that could never run. */
  stderr: string
  /** Why `outcome` is no whole, steady result. `message` completes a sentence that begins with "it". */
  trouble?: { kind: 'hangs' | 'too-long' | 'destructive' | 'unsteady'; message: string }
}

/** One run of an input. Its outcome is neither masked nor shortened. */
export interface InputRun extends InputResult, TimeSpan {
  /** Set when the tree did not build, so that the input never started. */
  isUnbuilt?: boolean
}

/** What a command or an expression printed, and how it ended. */
export interface InputExit {
  stdout: string
  stderr: string
  /** Absent if it did not end within the limit. */
  code?: number
}

/** An input is stopped once it has printed this many characters. */
export const mostOutput = 1_000_000
const longestOutcome = 20_000

/** Text without colours, carriage returns, or white space around it and at the ends of its lines. */
export function tidy(text: string): string {
  const lines = plainText(text).split('\n')
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .trim()
}

export function errorOf(stderr: string): string {
  return withoutBlankLines(withoutLineNumbers(withoutStackTraces(tidy(stderr))))
}

export function mergesStreams(command: string): boolean {
  return command.includes('2>&1')
}

export function outcomeOf(command: string, { stdout, stderr, code }: Required<InputExit>): string {
  const printed = tidy(stdout)
  const withoutTraces = mergesStreams(command) ? tidy(withoutStackTraces(printed)) : printed
  const output = withoutTraces === printed ? printed : withoutBlankLines(withoutTraces)
  return code === 0 ? output : [output, errorOf(stderr), `(exit ${code})`].filter(Boolean).join('\n')
}

/** How many blank lines a stack trace leaves behind depends on its frames. */
function withoutBlankLines(text: string): string {
  return text.replace(/\n{2,}/g, '\n').trim()
}

/** The outcome without its last line `(exit N)`, and that code. */
export function splitExitLine(outcome: string): { text: string; code?: number } {
  const found = /(?:^|\s)\(exit (\d+)\)$/.exec(outcome)
  return found ? { text: outcome.slice(0, found.index).trimEnd(), code: Number(found[1]) } : { text: outcome }
}

/** What every input gives on a tree that does not build. */
export function unbuiltRun(command: string, failure: string): InputRun {
  const now = Date.now()
  const outcome = `${errorOf(failure)}\n(exit 1)`
  return { command, outcome, exitCode: 1, stderr: failure, isUnbuilt: true, began: now, ended: now }
}

/** A result that is short enough to store and show. Two long outcomes that differ still read differently. */
export function toResult({ command, outcome, unmasked, exitCode, stderr, trouble }: InputResult): InputResult {
  const result = { command, outcome, exitCode, stderr, ...(unmasked && { unmasked }), ...(trouble && { trouble }) }
  if (outcome.length <= longestOutcome) return result
  const message = `prints ${outcome.length} characters, and an outcome may have ${longestOutcome}`
  // Secrets are masked later, and half of one would not be recognised.
  const start = outcome.slice(0, 2000).replace(/[^\s"]+$/, '')
  const shortened = `${start}…\n(${outcome.length} characters in all, ${digestOf(outcome).slice(0, 20)})`
  return { command, outcome: shortened, exitCode, stderr, trouble: trouble ?? { kind: 'too-long', message } }
}
