import { setTimeout as sleep } from 'node:timers/promises'
import { briefDeadline } from '../grading/index.js'
import type { PreStepResults, TreeId } from '../store/index.js'
import { isOperationalError } from '../support/index.js'
import { type Attempt, assignmentOf } from './attempt.js'
import type { CallAction } from './next.js'
import { stateOfStep } from './state.js'

const headStartMs = 300
const graceMs = 3000

/** The grader's services may run beside the agent only where it cannot reach them, since sealed files lie in their tree. */
function mayRunBesideAgent({ agent, grader, recorder }: Attempt): boolean {
  const { services, network } = grader.chain.settings
  const isApart = !network && recorder.state.launch.isolation === 'enforced'
  return agent !== undefined && (Object.keys(services).length === 0 || isApart)
}

/** How a step's checks fare before its work. They are repeated now if that cannot be done while the agent works. */
export async function probeStep(attempt: Attempt, step: string, from: TreeId): Promise<PreStepResults> {
  const { gradings } = attempt
  const assignment = assignmentOf(attempt, step, from)
  const probe = await gradings.probe(assignment)
  const hasRoundAhead = stateOfStep(attempt.recorder.state, step).work === undefined
  if (!gradings.repeatProbe || (hasRoundAhead && mayRunBesideAgent(attempt))) return probe
  return gradings.repeatProbe(assignment, probe, briefDeadline())
}

/** Repeats the step's failing checks for as long as its first round lasts, so that a coin toss is rarely taken for proof. */
export async function whileRepeatingProbe<T>(
  attempt: Attempt,
  { step, from, key }: CallAction,
  round: Promise<T>,
): Promise<T> {
  const { gradings, recorder } = attempt
  const { probes, work } = stateOfStep(recorder.state, step)
  const probe = probes.get(key)
  if (!probe || work || !gradings.repeatProbe || !mayRunBesideAgent(attempt)) return round
  const ended = Promise.allSettled([round])
  // The grader looks its checkout over as the round begins, and nothing may write there meanwhile.
  if (await Promise.race([ended, sleep(headStartMs)])) return round
  const stop = new AbortController()
  // A run that is nearly done is worth a short wait.
  void ended.then(() => setTimeout(() => stop.abort(), graceMs).unref())
  const [repeated] = await Promise.allSettled([
    gradings.repeatProbe(assignmentOf(attempt, step, from), probe, stop.signal),
    ended,
  ])
  if (repeated.status === 'fulfilled' && repeated.value !== probe)
    recorder.record({ type: 'probed', step, key, probe: repeated.value })
  // The round's work must not be lost to trouble that the grading will meet again.
  if (repeated.status === 'rejected' && !isOperationalError(repeated.reason)) throw repeated.reason
  return round
}
