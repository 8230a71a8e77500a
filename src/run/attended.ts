import { setTimeout as sleep } from 'node:timers/promises'
import {
  type Attempt,
  type CallAction,
  claimOf,
  claimsDone,
  next,
  plannedStep,
  Recorder,
  runLoop,
  startRound,
  stateOfStep,
  tamperingMessage,
  voidIfTampered,
} from '../engine/index.js'
import { collectSecrets, createRunMask, openGradingContext } from '../project/index.js'
import { type Lock, projectFolder, Store, tryLock } from '../store/index.js'
import { InputError } from '../support/index.js'
import { snapshotCheckout, snapshotCheckoutWork } from './hand-edits.js'
import { attemptOf } from './open-attempt.js'
import { listRuns, openJournal, type Run, readRun, storePath } from './run-folder.js'
import { reopenProject } from './start.js'

/** The latest run of a repository, if it is an attended one. */
export function findAttendedRun(root: string): Run | undefined {
  const folder = listRuns(projectFolder(root)).at(-1)
  const run = folder === undefined ? undefined : readRun(folder)
  return run?.state.launch.attended ? run : undefined
}

/** The round that an attended run is waiting for. */
export interface DueRound {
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
export interface AttendedRun {
  dueRound(): Promise<DueRound | undefined>
  /** The due round's prompt. The round has begun once it is given. */
  handOutPrompt(): string
  /** Ends the due round with the checkout as it stands, grades that, and goes on as far as it can. */
  submit(message: string): Promise<void>
  run(): Run
}

/** Lets a hook or an MCP tool play part of a round. Nothing here ever writes to the checkout. */
export async function withAttendedRun<T>(folder: string, act: (visit: AttendedRun) => Promise<T>): Promise<T> {
  const lock = await waitForLock(folder)
  let attempt: Attempt | undefined
  try {
    const recorder = new Recorder(openJournal(folder))
    if (next(recorder.state).kind !== 'finish') attempt = await reopen(folder, recorder)
    // What an earlier visit was killed in the middle of, such as a grading, is finished first.
    if (attempt) await runLoop(attempt)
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
  journal.mask = createRunMask(folder, collectSecrets(project, {}))
  const options = { roundLimitMs: state.launch.limits.timeoutMs, isAttended: true }
  const { grader } = await openGradingContext(project, new Store(storePath(folder)), state.started.start, options)
  return attemptOf(folder, project, recorder, grader)
}

function visitOf(folder: string, recorder: Recorder, attempt: Attempt | undefined): AttendedRun {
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
    handOutPrompt: hand,
    run: () => ({ folder, state, isLive: false }),
    async dueRound() {
      if (next(state).kind !== 'call') return undefined
      const [{ grader, project }, { step, round, tree }] = callOf()
      const hasChanges = (await snapshotCheckout(grader.runtime.store, project)) !== tree
      const isChecked = plannedStep({ grader }, step).checks.length > 0
      return { step, round, hasChanges, isChecked, isHanded: stateOfStep(state, step).unfinished !== undefined }
    },
    async submit(message) {
      hand()
      const [open, { step, base, round }] = callOf()
      const work = await snapshotCheckoutWork(open.grader.runtime.store, open.project, stateOfStep(state, step), base)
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
      await runLoop(open)
    },
  }
}
