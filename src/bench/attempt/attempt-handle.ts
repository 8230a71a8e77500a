import {
  type Action,
  type Attempt,
  type AttemptState,
  conversationFolderName,
  fold,
  type ProgressOptions,
  pendingStep,
  Recorder,
  runLoop,
} from '../../engine/index.js'
import { LocalWorkspace } from '../../environment/index.js'
import { buildOutline, chooseLimits, collectSecrets, hashSealedFiles } from '../../project/index.js'
import { createWorkTree, type LaunchedEvent } from '../../run/index.js'
import {
  attemptFolder,
  createSecretMask,
  type Journal,
  type JournalEvent,
  rememberSecrets,
  type Store,
  stateFolder,
} from '../../store/index.js'
import { hashOf } from '../../support/index.js'
import { canFork } from '../config/arms.js'
import { createTaskParts } from '../harbor/task/open.js'
import type { AttemptSpec } from '../matrix.js'
import { type AttemptEnvironment, openAttemptEnvironment } from './attempt-environment.js'
import { builtInAgent } from './built-in-agents.js'
import { beginJournal, isAtFork, isOver, openAttemptJournal } from './fork.js'
import type { GradingCache } from './grading-cache.js'
import { AttemptWorkdir } from './workdir.js'

/** What all the attempts of a benchmark share on one machine. */
export interface BenchContext {
  out: string
  /** For workspaces, homes and the cache. */
  work: string
  store: Store
  cache: GradingCache
  hidden: string[]
}

export interface AttemptOptions extends ProgressOptions {
  /** Where a fork that has not begun parts from its parent. */
  parent?: Journal['parent']
  /** Whether forks of this attempt are waiting to be made. */
  hasForks: boolean
  /** Whether it goes straight on from another worker's step. That is no new launch, unless the conditions differ. */
  isOnward?: boolean
}

/** An attempt that has been taken up, to be advanced step by step. All its state is in its journal. */
export interface AttemptHandle {
  attempt: Attempt
  readonly state: AttemptState
  /** Goes on to the end of the present step, or to a call of the agent that `mayCall` refuses. */
  advance(mayCall: () => boolean): Promise<void>
  close(): void | Promise<void>
}

export async function openBenchAttempt(
  hall: BenchContext,
  cell: AttemptSpec,
  options: AttemptOptions,
): Promise<AttemptHandle> {
  const { planned, chain, agentConfig: entrant } = cell
  const roundLimitMs = limitsFor(cell).timeoutMs
  const seat = await openAttemptEnvironment(chain, entrant, { ...options, ...hall, roundLimitMs })
  const { grader } = seat
  try {
    const [desk, begun] = [new AttemptWorkdir(hall.work, planned), openAttemptJournal(hall.out, planned.id)]
    await desk.acquire(!begun)
    const recorder = new Recorder(await launch(hall, cell, seat, begun, options), options.onProgress)
    const ofTask =
      chain.task && createTaskParts(chain.task, entrant, hall.work, { grader, recorder, workdir: desk.folder })
    const attempt: Attempt = {
      folder: attemptFolder(hall.out, planned.id),
      workdir: desk.folder,
      project: chain.project,
      recorder,
      grader,
      ...(ofTask ?? {
        gradings: hall.cache.wrapGrader(grader, chain.key),
        workspace: new LocalWorkspace(seat.host, createWorkTree(desk.folder, hall.store, recorder.state)),
      }),
    }
    attempt.agent = entrant.agent ?? builtInAgent(entrant.design.agent ?? '', attempt)
    const close = () => {
      ofTask?.workspace.close()
      grader.installations.close()
      if (isOver(recorder.state)) desk.clear()
    }
    return {
      attempt,
      state: recorder.state,
      advance: (mayCall) => advance(attempt, desk, options.hasForks, mayCall),
      close,
    }
  } catch (error) {
    grader.installations.close()
    throw error
  }
}

async function advance(
  attempt: Attempt,
  desk: AttemptWorkdir,
  hasForks: boolean,
  mayCall: () => boolean,
): Promise<void> {
  const { state, journal } = attempt.recorder
  const step = pendingStep(state)?.id ?? ''
  const owesCopy = () => !journal.parent && canFork(state.launch.policy) && !desk.hasForkCopy && isAtFork(journal)
  const isOnward = () => (pendingStep(state)?.id ?? '') !== step
  const pausesBefore = ({ kind }: Action) =>
    owesCopy() || (isOnward() && !state.halted) || (kind === 'call' && !mayCall())
  await runLoop(attempt, pausesBefore)
  if (!owesCopy()) return
  await desk.saveForkCopy(conversationFolderName(state.launch.policy, step), hasForks)
  if (!state.isAtRest) await runLoop(attempt, pausesBefore)
}

/** A plan's own budget is for one run of it, and would cut some attempts short of others. */
function limitsFor({ agentConfig: { design }, chain }: AttemptSpec) {
  const limits = chooseLimits(design, chain.project.plan.chain.settings)
  return { ...limits, prices: design.prices ?? limits.prices, budget: undefined }
}

/** Records that this process has taken the attempt up, and gives its journal. */
async function launch(
  hall: BenchContext,
  cell: AttemptSpec,
  seat: AttemptEnvironment,
  begun: Journal | undefined,
  options: AttemptOptions,
) {
  const { parent, isOnward } = options
  const { planned, policy, agentConfig: entrant } = cell
  const { project, start } = cell.chain
  const { command: agentCmd, agent, args: agentArgs } = entrant.design
  const secrets = collectSecrets(project, { agentCmd, agent, agentArgs })
  // Not in the benchmark's folder, which is passed around.
  rememberSecrets(stateFolder(), secrets)
  const maskSecrets = createSecretMask(secrets)
  // The engine's advice is for a run.
  const mask = (text: string) => maskSecrets(text).replace('Run `tieoff resume`', 'Repeat the `tieoff bench` command')
  const outline = buildOutline(project, seat.grader.sealed, false)
  // A limit that the user gives wins over a step's own.
  if (entrant.design.timeoutMs) for (const step of outline.steps) step.timeoutMs = undefined
  const launched: LaunchedEvent = {
    type: 'launched',
    outline,
    policy,
    limits: limitsFor(cell),
    attended: false,
    copies: project.copies,
    agent: planned.agent,
    agentVersion: entrant.record.version ?? undefined,
    hosts: seat.hosts,
    isolation: seat.seal.isolation,
    sealedKey: hashSealedFiles(project),
    // The results are passed around, so they hold no command line.
    flags: await hall.store.add('{}'),
  }
  const started: JournalEvent = {
    type: 'started',
    run: planned.id,
    root: project.root,
    plan: project.plan.path,
    start,
    origin: { edits: [] },
  }
  const journal = begun ?? beginJournal(hall.out, planned.id, parent ? [launched] : [started, launched], mask, parent)
  journal.mask = mask
  if (begun && !(isOnward && standsFor(fold(begun.events), launched))) begun.append(launched, begun.events.length)
  return journal
}

function standsFor({ launch, halted }: AttemptState, launched: LaunchedEvent): boolean {
  // The key of the sealed files names their paths, and is only looked at without a sandbox.
  const conditionsOf = ({ isolation, agentVersion, hosts, sealedKey }: LaunchedEvent) =>
    hashOf([isolation, agentVersion, hosts, isolation === 'enforced' || sealedKey])
  return !halted && conditionsOf(launch) === conditionsOf(launched)
}
