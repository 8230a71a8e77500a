import { setTimeout as sleep } from 'node:timers/promises'
import { type Lock, tryLock } from '../store/lock.js'
import { projectFolder } from '../store/state-folder.js'
import { Store } from '../store/store.js'
import { InputError } from '../support/errors.js'
import { type Attempt, Recorder, stepOf } from './attempt.js'
import { claimsDone } from './conduct.js'
import { openGrader } from './grader.js'
import { attemptOf } from './launch.js'
import { rememberingMask, secretsOf } from './mask.js'
import { snapshotCheckout, workInCheckout } from './mending.js'
import { type CallAction, next } from './next.js'
import { drive } from './perform.js'
import { claimOf, startRound } from './round.js'
import { reopenProject } from './run.js'
import { journalOf, type Run, readRun, runsIn, storeIn } from './runs.js'
import { stateOfStep } from './state.js'
import { tamperingMessage, voidIfTampered } from './tampering.js'

/** The latest run of a repository, if it is an attended one. */
export function attendedRun(root: string): Run | undefined {
  const folder = runsIn(projectFolder(root)).at(-1)
  const run = folder === undefined ? undefined : readRun(folder)
  return run?.state.launch.attended ? run : undefined
}

/** The round that an attended run is waiting for. */
export interface Due {
  step: string
  round: number
  /** Whether an agent has been given its prompt. */
  isHanded: boolean
  /** Whether the step has a check that could show unasked-for work to be right. */
  isChecked: boolean
  /** Whether the checkout differs from the tree that the round starts from. */
  hasChanges: boolean
}

/** What a caller may do during one visit to an attended run. */
export interface Visit {
  due(): Promise<Due | undefined>
  /** The due round's prompt. The round has begun once it is given. */
  hand(): string
  /** Ends the due round with the checkout as it stands, grades that, and goes on as far as it can. */
  submit(message: string): Promise<void>
  run(): Run
}

/** Lets a hook or an MCP tool play part of a round. Nothing here ever writes to the checkout. */
export async function visit<T>(folder: string, act: (visit: Visit) => Promise<T>): Promise<T> {
  const lock = await waitForLock(folder)
  let attempt: Attempt | undefined
  try {
    const recorder = new Recorder(journalOf(folder))
    if (next(recorder.state).kind !== 'finish') attempt = await reopen(folder, recorder)
    // What an earlier visit was killed in the middle of, such as a grading, is finished first.
    if (attempt) await drive(attempt)
    return await act(visitOf(folder, recorder, attempt))
  } finally {
    attempt?.grader.installations.close()
    lock.release()
  }
}

/** Sub-agents may stop at the same moment, and none may slip through ungraded. */
async function waitForLock(folder: string): Promise<Lock> {
  for (;;) {
    const lock = tryLock(folder)
    if (lock) return lock
    await sleep(100 + Math.random() * 200)
  }
}

/** Unlike a resume, a visit never takes up a changed plan: the agent may be the one who changed it. */
async function reopen(folder: string, recorder: Recorder): Promise<Attempt | undefined> {
  const { state, journal } = recorder
  const project = await reopenProject(state).catch((error) => {
    if (!(error instanceof InputError)) throw error
    recorder.record({ type: 'voided', message: tamperingMessage })
  })
  if (project) voidIfTampered({ recorder, project })
  if (!project || state.voided) return undefined
  journal.mask = rememberingMask(folder, secretsOf(project, {}))
  const options = { roundLimitMs: state.launch.limits.timeoutMs, isAttended: true }
  const { grader } = await openGrader(project, new Store(storeIn(folder)), state.started.start, options)
  return attemptOf(folder, project, recorder, grader)
}

function visitOf(folder: string, recorder: Recorder, attempt: Attempt | undefined): Visit {
  const { state } = recorder
  const callOf = (): [Attempt, CallAction] => {
    const action = next(state)
    if (!attempt || action.kind !== 'call') throw new InputError('No step is waiting for the agent.')
    return [attempt, action]
  }
  const hand = () => {
    const [open, action] = callOf()
    // Whoever asks may be a new sub-agent, so the request goes with every prompt.
    return stateOfStep(state, action.step).unfinished?.prompt ?? startRound(open, action, false)
  }
  return {
    hand,
    run: () => ({ folder, state, isLive: false }),
    async due() {
      if (next(state).kind !== 'call') return undefined
      const [{ grader, project }, { step, round, tree }] = callOf()
      const hasChanges = (await snapshotCheckout(grader.host.store, project)) !== tree
      const isChecked = stepOf({ grader }, step).checks.length > 0
      return { step, round, hasChanges, isChecked, isHanded: stateOfStep(state, step).unfinished !== undefined }
    },
    async submit(message) {
      hand()
      const [open, { step, base, round }] = callOf()
      const work = await workInCheckout(open.grader.host.store, open.project, stateOfStep(state, step), base)
      const claim = claimOf(open, message)
      recorder.record({
        type: 'round-ended',
        step,
        ...work,
        round,
        claim,
        claimedDone: claimsDone(claim),
        ending: 'finished',
      })
      await drive(open)
    },
  }
}
