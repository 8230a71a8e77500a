import { setTimeout as sleep } from 'node:timers/promises'
import {
  type AttemptState,
  isAgentDue,
  next,
  openRound,
  plannedStep,
  Recorder,
  readRoundMessage,
  runLoop,
  startRound,
  stateOfStep,
  tamperingMessage,
  voidIfTampered,
} from '../engine/index.js'
import { collectSecrets, createRunMask, reopenProject } from '../project/index.js'
import { projectFolder, Store, tryLock } from '../store/index.js'
import { InputError } from '../support/index.js'
import { loadExaminer } from './check-runners.js'
import { snapshotCheckout, snapshotCheckoutWork } from './hand-edits.js'
import { type OpenAttempt, openAttempt } from './open-attempt.js'
import { listRuns, openJournal, type Run, readRun, storePath } from './run-folder.js'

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
  isHandedOut: boolean
  /** Whether the step has a check that could show unasked-for work to be right. */
  isChecked: boolean
  /** Whether the checkout differs from the tree that the round starts from. */
  hasChanges: boolean
}

/** Lets a hook or an MCP tool do part of a round. Nothing here ever writes to the checkout. */
export async function withAttendedRun<T>(folder: string, act: (run: AttendedRun) => Promise<T>): Promise<T> {
  using _lock = await waitForLock(folder)
  const recorder = new Recorder(openJournal(folder))
  using attempt = next(recorder.state).length > 0 ? await reopenAttempt(folder, recorder) : undefined
  // What an earlier call was killed in the middle of, such as a grading, is finished first.
  if (attempt) await runLoop(attempt)
  return await act(new AttendedRun((attempt?.recorder ?? recorder).state, attempt))
}

/** What a hook or an MCP tool may do during one call. A run that can go no further has no attempt. */
export class AttendedRun {
  constructor(
    readonly state: AttemptState,
    private readonly attempt: OpenAttempt | undefined,
  ) {}

  async dueRound(): Promise<DueRound | undefined> {
    if (!isAgentDue(this.state)) return undefined
    const { attempt, action } = this.#dueCall()
    const { step, round, tree } = action
    const hasChanges = (await snapshotCheckout(attempt.context.runtime.store, attempt.project)) !== tree
    const isChecked = plannedStep(attempt, step).checks.some(({ kind }) => kind !== 'behaviour')
    return { step, round, hasChanges, isChecked, isHandedOut: openRound(this.state, step) !== undefined }
  }

  /** The due round has begun once this is given. Whoever asks may be a new sub-agent, so it always has the request. */
  handOutPrompt(): string {
    const { attempt, action } = this.#dueCall()
    return openRound(this.state, action.step)?.prompt ?? startRound(attempt, action)
  }

  /**
   * Whether the agent has stopped to ask something. A person is at hand and answers in the conversation, so that ends no
   * round and nothing is recorded.
   */
  isAsking(message: string, { hasChanges }: DueRound): boolean {
    const { attempt, action } = this.#dueCall()
    const turn = { message, ending: 'finished' as const, hasChanged: hasChanges }
    return readRoundMessage(attempt, action, turn).question !== undefined
  }

  /** Ends the due round with the checkout as it stands, grades that, and goes on as far as it can. */
  async submit(message: string): Promise<void> {
    this.handOutPrompt()
    const { attempt, action } = this.#dueCall()
    const { context, project, recorder } = attempt
    const { step, base, round } = action
    const work = await snapshotCheckoutWork(context.runtime.store, project, stateOfStep(this.state, step), base)
    const turn = { message, ending: 'finished' as const, hasChanged: work.tree !== action.tree }
    const said = readRoundMessage(attempt, action, turn)
    recorder.record({ type: 'round-ended', step, round, ...work, ...said, question: undefined })
    await runLoop(attempt)
  }

  #dueCall() {
    const [action] = next(this.state)
    if (!this.attempt || action?.kind !== 'call') throw new InputError('No step is waiting for the agent.')
    return { attempt: this.attempt, action }
  }
}

/** Sub-agents may stop at the same moment, and none may slip through ungraded. */
async function waitForLock(folder: string): Promise<Disposable> {
  for (;;) {
    const lock = tryLock(folder)
    if (lock) return lock
    await sleep(100 + Math.random() * 200)
  }
}

/** Unlike a resume, this never takes up a changed plan: the agent may be the one who changed it. */
async function reopenAttempt(folder: string, recorder: Recorder): Promise<OpenAttempt | undefined> {
  const { state, journal } = recorder
  const project = await reopenProject(state).catch((error) => {
    if (!(error instanceof InputError)) throw error
    recorder.record({ type: 'voided', message: tamperingMessage })
  })
  if (project) voidIfTampered({ recorder, project })
  if (!project || state.voided) return undefined
  journal.mask = createRunMask(folder, collectSecrets(project, {}))
  return openAttempt({
    folder,
    project,
    store: new Store(storePath(folder)),
    start: state.started.start,
    roundLimitMs: state.launch.limits.timeoutMs,
    isAttended: true,
    // It is looked for only when it is due, so an examiner that has gone since the launch stops no grading.
    examiner: async (...call) => {
      using examiner = await loadExaminer(project.plan.chain.settings, {})
      return (await examiner?.(...call)) ?? { probes: [] }
    },
    openJournal: () => journal,
  })
}
