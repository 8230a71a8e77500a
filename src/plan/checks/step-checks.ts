// What the layers above ask about a step's checks, whatever their kinds.
import type { CheckSource } from '../../store/index.js'
import type { Chain, Step } from '../chain.js'
import { type PlanProblem, PlanProblems } from '../problems.js'
import {
  type Check,
  checkKindOf,
  checkKindsByName,
  checkNameOf,
  isDrafted,
  isExampleCheck,
  isPersonCheck,
  writeCheck,
} from './check-kinds.js'

type WithChecks = Pick<Step, 'checks'>

export function testChecksOf({ checks }: WithChecks) {
  return checks.filter((check) => check.kind === 'tests')
}

export function testFilesOf(step: WithChecks): string[] {
  return testChecksOf(step).flatMap(({ files }) => files)
}

export function waitsForPerson({ checks }: WithChecks): boolean {
  return checks.some(isPersonCheck)
}

export function personTasksOf({ checks }: WithChecks): string[] {
  return checks.filter(isPersonCheck).map(writeCheck)
}

/** The shell commands that the checks of these steps run. */
export function checkCommandsOf(steps: WithChecks[]): string[] {
  return steps.flatMap(({ checks }) => checks).flatMap((check) => checkKindOf(check).commands?.(check) ?? [])
}

/** A check as the journal records it. */
export function describeCheck(check: Check, minedFrom: Step['source']): CheckSource {
  const author = isDrafted(check) ? 'draft' : isExampleCheck(check) ? 'person' : (minedFrom ?? 'person')
  const source = checkKindOf(check).isRecorded ? 'recording' : author
  return { kind: check.kind, name: checkNameOf(check), source, written: writeCheck(check) }
}

/** What a plan's checks need in order to run, and do not have. Such a plan can still be read and edited. */
export function findUnmetNeeds({ steps, settings }: Chain): PlanProblem[] {
  const problems = new PlanProblems()
  const allUses = steps.flatMap(({ checks, line = 1 }) => checks.map((check) => ({ check, line })))
  for (const [name, kind] of checkKindsByName) {
    const uses = allUses.filter(({ check }) => check.kind === name)
    if (uses.length > 0) kind.reportUnmetNeeds?.(uses, settings, problems)
  }
  return problems.inLineOrder()
}
