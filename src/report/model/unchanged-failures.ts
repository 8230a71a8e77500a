// A failure that a repair leaves exactly as it was hints that the plan is at fault, and not the work.

import { type AttemptState, newFailures, stateOfStep } from '../../engine/index.js'
import type { Failure, OutlineStep, Verdict } from '../../store/index.js'
import { clip, codeSpan, oneLine } from '../../support/index.js'
import { listIds } from '../../test-environment/index.js'
import { withoutTimings } from '../../test-results/index.js'
import { isNameOf } from './checks-run.js'
import { gradingRepairedBy } from './round-summary.js'

const regrading = '`tieoff resume` then grades the saved work again.'

/** Which of a failed step's own checks may be wrong, and what to try. */
export function judgeUnchangedFailures(
  state: AttemptState,
  step: OutlineStep,
): { doubted?: Failure[]; advice?: string } {
  const verdict = stateOfStep(state, step.id).gradings.at(-1)?.verdict
  const unchanged = unchangedFailures(state, step.id)
  // The tests of a step that has no check are the agent's own.
  const own = step.checks?.length === 0 ? [] : unchanged.filter((failure) => failure.step === step.id)
  const doubted = own.filter((failure) => isOfCheck(failure, step, verdict))
  const [first] = doubted
  if (!first) return { advice: unchanged.flatMap((failure) => adviseReplaces(state, step, failure) ?? [])[0] }
  return { doubted, advice: `${failedAgain(first)}, so ${describeDoubt(first, step)}; ${regrading}` }
}

function describeDoubt(failure: Failure, step: OutlineStep): string {
  const kind = kindOfCheck(failure, step)
  if (kind === 'example') return 'your answer may be wrong. If so, change it in the plan'
  if (kind !== 'behaviour') return 'the check itself may be wrong. If so, mend it'
  const command = failure.test.slice(failure.test.indexOf(' > ') + 3)
  return `the request may need that difference. If so, write ${codeSpan(oneLine(command))} ${replacesCell(step)}`
}

const replacesCell = ({ id }: OutlineStep) => `under Replaces in the row of step ${id}`

function kindOfCheck({ test }: Failure, { checks = [] }: OutlineStep): string {
  return checks.find(({ name }) => isNameOf(test, name))?.kind ?? 'other'
}

/** Times and addresses differ from one grading to the next, though the failure is the same. */
const signatureOf = ({ test, message }: Failure) =>
  `${test}\n${withoutTimings(message).replace(/\b0x[\da-f]{6,}\b/gi, '')}`

function unchangedFailures(state: AttemptState, id: string): Failure[] {
  const step = stateOfStep(state, id)
  const repair = step.rounds.at(-1)
  // A repair that was cut short, or work that changes nothing at all, says nothing about the checks.
  if (!repair || !['finished', 'hung'].includes(repair.ending) || repair.tree === repair.base) return []
  const [before, after] = [gradingRepairedBy(step, repair), step.gradings.at(-1)]
  if (!before || !after || after === before) return []
  const old = new Set(before.verdict.failures.map(signatureOf))
  return newFailures(after.verdict).filter((failure) => old.has(signatureOf(failure)))
}

/** Faults of the work, such as conflict markers or a leaked key, belong to a step too, and come from no check. */
function isOfCheck(failure: Failure, { checks = [] }: OutlineStep, verdict: Verdict | undefined): boolean {
  const isTestFile = Object.hasOwn(verdict?.tests ?? {}, failure.test)
  return isTestFile || isTest(failure, verdict) || checks.some(({ name }) => isNameOf(failure.test, name))
}

function isTest({ test }: Failure, verdict: Verdict | undefined): boolean {
  return listIds(verdict?.tests ?? {}).some(({ id }) => id === test)
}

/**
 * `Replaces` retires only what a step that comes earlier in a plan's table checks. It cannot retire an `always` command,
 * and a backlog has no such cell. The suite needs none, since the agent may change those tests.
 */
function adviseReplaces(state: AttemptState, step: OutlineStep, failure: Failure): string | undefined {
  const { steps } = state.launch.outline
  const owner = steps.slice(0, steps.indexOf(step)).find(({ id }) => id === failure.step)
  const verdict = state.kept.find((kept) => kept.step === failure.step)?.verdict
  if (owner && kindOfCheck(failure, owner) === 'example') {
    const retire = state.started.detected ? 'remove it' : `write ${codeSpan(failure.test)} ${replacesCell(step)}`
    return `${failedAgain(failure)}. If the request outdates that answer of step ${owner.id}, ${retire}; ${regrading}`
  }
  if (!owner || state.started.detected || !isOfCheck(failure, owner, verdict)) return undefined
  const cell = replacesCell(step)
  // A command cannot be retired by its name, but only with the rest of its step's checks.
  const retire = isTest(failure, verdict)
    ? `that test of step ${owner.id}, write ${codeSpan(failure.test)} ${cell}`
    : `the checks of step ${owner.id}, write ${codeSpan(owner.id)} ${cell}`
  return `${failedAgain(failure)}. If the request outdates ${retire}; ${regrading}`
}

function failedAgain({ test }: Failure): string {
  return `${clip(oneLine(test), 60)} failed the same way after the repair`
}
