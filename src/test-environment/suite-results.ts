import type { Suite } from '../runners/index.js'
import type { TestIds } from '../store/index.js'
import { escapeRegExp } from '../support/index.js'
import type { TestOutcome } from '../test-results/index.js'
import { groupIds, type TestRef } from './test-ids.js'

export interface ReportedTest extends TestRef {
  outcome: TestOutcome
  message?: string
  suite: Suite
}

/** A file that did not run to its end, or with no `file`, a runner that did not. */
export interface SuiteProblem {
  file?: string
  message: string
  suite: Suite
}

/** What all suites reported on one tree. */
export interface SuiteResults {
  tests: Map<string, ReportedTest>
  problems: SuiteProblem[]
  timedOut: boolean
}

type Problem = Omit<SuiteProblem, 'suite'>

export function testsWith({ tests }: SuiteResults, ...outcomes: TestOutcome[]): ReportedTest[] {
  return [...tests.values()].filter(({ outcome }) => outcomes.includes(outcome))
}

/** Results as the journal has them. A test that passed only on a retry counts as passed. */
export function groupByOutcome(results: SuiteResults): Record<'passed' | 'failed' | 'skipped', TestIds> {
  return {
    passed: groupIds(testsWith(results, 'passed', 'flaky')),
    failed: groupIds(testsWith(results, 'failed')),
    skipped: groupIds(testsWith(results, 'skipped')),
  }
}

/** Whether a file, or the whole run, stopped before its end. */
export function hasProblem({ problems }: SuiteResults, file: string): boolean {
  return problems.some((problem) => (problem.file ?? file) === file)
}

export function brokenFilesOf({ problems }: { problems: Problem[] }): string[] {
  return problems.flatMap(({ file }) => file ?? [])
}

/** Whether a problem is one of `old`. Those come from the journal, where `[secret]` stands for a word that was masked. */
export function isOldProblem({ file, message }: Problem, old: Problem[]): boolean {
  const matches = (masked: string) =>
    masked.includes('[secret]') &&
    new RegExp(`^${masked.split('[secret]').map(escapeRegExp).join('\\S+')}$`).test(message)
  return old.some((problem) => problem.file === file && (problem.message === message || matches(problem.message)))
}
