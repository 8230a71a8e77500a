import { setTimeout as sleep } from 'node:timers/promises'
import { type AttemptState, openRound, seenWork } from '../../engine/index.js'
import { collectSecrets, createRunMask, findStep, reopenProject } from '../../project/index.js'
import { tryLock } from '../../store/index.js'
import { CannotRunError, InputError } from '../../support/index.js'
import { busyMessage, type Run, readRun } from '../run-folder.js'
import { loadRun, recordLeftDecisions } from './load-run.js'
import { judgeDecision, type LoadedStep, loadSteps, type StepDecision, withWork } from './rules.js'
import { acceptsDecisionsWhileLive, readStateWithDecisions, storeDecision } from './stored-decisions.js'

/** Another decision, a hook or a run that is just ending holds the lock for less than this. */
const longestWaitMs = 5000

type Choose = (steps: LoadedStep[]) => StepDecision[]

/** Records all of the chosen decisions or none. If the run is live they are stored for it, and the result `isLive`. */
export async function submitDecisions(folder: string, choose: Choose): Promise<Run> {
  for (const deadline = Date.now() + longestWaitMs; ; await pause()) {
    using lock = tryLock(folder)
    if (lock) return await recordNow(folder, choose)
    const { state, isLive } = readRun(folder)
    const isWorking = isLive && !state.isAtRest && !state.launch.attended
    if (isWorking && acceptsDecisionsWhileLive(state)) return await storeForLiveRun(folder, state, choose)
    if (Date.now() > deadline) throw new CannotRunError(isWorking ? unsealedMessage : busyMessage)
  }
}

const unsealedMessage =
  'This run is under way without an enforced seal, so tieoff cannot tell your decision from one that the agent makes. Wait for it to end, or stop it with Ctrl-C.'

// Two that try for the lock at once both lose, so they must not wait equally long.
const pause = () => sleep(20 + Math.random() * 100)

async function recordNow(folder: string, choose: Choose): Promise<Run> {
  const { recorder, steps } = await loadRun(folder)
  const { state, journal } = recorder
  for (const { event } of judgeAll(state, steps, choose, journal.mask)) recorder.record(event)
  return { folder, state, isLive: false }
}

async function storeForLiveRun(folder: string, known: AttemptState, choose: Choose): Promise<Run> {
  const mask = createRunMask(folder, collectSecrets(await reopenProject(known), {}))
  const state = readStateWithDecisions(folder)
  const judged = judgeAll(state, loadSteps(state), choose, mask)
  // A round that waits for a rate limit is under way too, and its new work would void the decision hours later.
  const busy = judged.map(({ made }) => made.step).find((id) => openRound(state, id) || state.limited?.step === id)
  if (busy !== undefined)
    throw new InputError(`The agent is working on step ${busy} just now. Decide once that round has ended.`)
  for (const { made } of judged) storeDecision(folder, { ...made, seen: seenWork(state, made.step) })
  return handOver(folder)
}

/**
 * A run looks for decisions once more after it has recorded its end. So if it is not at rest now, it will find these.
 * Otherwise this process takes them in, unless the lock stays taken: then the next holder does.
 */
async function handOver(folder: string): Promise<Run> {
  for (const deadline = Date.now() + longestWaitMs; ; await pause()) {
    const run = readRun(folder)
    if ((run.isLive && !run.state.isAtRest) || Date.now() > deadline) return run
    using lock = tryLock(folder)
    if (!lock) continue
    await recordLeftDecisions(folder)
    return { ...readRun(folder), isLive: false }
  }
}

/** The decisions that are new, each with its event. */
function judgeAll(state: AttemptState, steps: LoadedStep[], choose: Choose, mask: (text: string) => string) {
  const chosen = choose(steps)
  return chosen.flatMap((decision) => {
    const step = withWork(findStep(steps, decision.step, ({ id }) => id))
    const made = { ...decision, step: step.id, text: mask(decision.text) }
    const { refusal, event } = judgeDecision(state, step, made)
    if (refusal) throw new InputError(chosen.length > 1 ? `${refusal} Nothing was ${made.decision}.` : refusal)
    return event ? { made, event } : []
  })
}
