import { setTimeout as sleep } from 'node:timers/promises'
import { briefDeadline } from '../grading/index.js'
import type { PreStepResults, TreeId } from '../store/index.js'
import { isOperationalError } from '../support/index.js'
import { type Attempt, gradeRequest } from './attempt.js'
import type { CallAction } from './next.js'
import { stateOfStep } from './state.js'

const headStartMs = 300
const graceMs = 3000

/** The grader's services may run beside the agent only where it cannot reach them, since sealed files lie in their tree. */
function mayRunBesideAgent({ agent, context, recorder }: Attempt): boolean {
  const { services, network } = context.chain.settings
  const isApart = !network && recorder.state.launch.isolation === 'enforced'
  return agent !== undefined && (Object.keys(services).length === 0 || isApart)
}

/** How a step's checks fare before its work. They are repeated now if that cannot be done while the agent works. */
export async function precheckStep(attempt: Attempt, step: string, prepared: TreeId): Promise<PreStepResults> {
  const { grader } = attempt
  const request = gradeRequest(attempt, step, prepared)
  const precheck = await grader.precheck(request)
  const hasRoundAhead = stateOfStep(attempt.recorder.state, step).work === undefined
  if (!grader.repeatPrecheck || (hasRoundAhead && mayRunBesideAgent(attempt))) return precheck
  return grader.repeatPrecheck(request, precheck, briefDeadline())
}

/** Repeats the step's failing checks for as long as its first round lasts, so that a flaky one is rarely taken for proof. */
export async function whileRepeatingPrecheck<T>(
  attempt: Attempt,
  { step, prepared, key }: CallAction,
  round: Promise<T>,
): Promise<T> {
  const { grader, recorder } = attempt
  const { prechecks, work } = stateOfStep(recorder.state, step)
  const precheck = prechecks.get(key)
  if (!precheck || work || !grader.repeatPrecheck || !mayRunBesideAgent(attempt)) return round
  const ended = Promise.allSettled([round])
  // The grader's checkout is scanned as the round begins, and nothing may write there meanwhile.
  if (await Promise.race([ended, sleep(headStartMs)])) return round
  const stop = new AbortController()
  // A run that is nearly done is worth a short wait.
  void ended.then(() => setTimeout(() => stop.abort(), graceMs).unref())
  const [repeated] = await Promise.allSettled([
    grader.repeatPrecheck(gradeRequest(attempt, step, prepared), precheck, stop.signal),
    ended,
  ])
  if (repeated.status === 'fulfilled' && repeated.value !== precheck)
    recorder.record({ type: 'probed', step, key, probe: repeated.value })
  // The round's work must not be lost to an error that the grading will meet again.
  if (repeated.status === 'rejected' && !isOperationalError(repeated.reason)) throw repeated.reason
  return round
}
