import { type Attempt, Recorder } from '../engine/attempt.js'
import { conversationOf } from '../engine/call-agent.js'
import { limitsOf } from '../engine/flags.js'
import { fold } from '../engine/fold.js'
import { sealedKeyOf } from '../engine/keys.js'
import type { Launched } from '../engine/launch.js'
import { secretsOf } from '../engine/mask.js'
import { workspaceOf } from '../engine/mending.js'
import type { Action } from '../engine/next.js'
import { outlineOf } from '../engine/outline.js'
import { drive } from '../engine/perform.js'
import type { Watcher } from '../engine/progress.js'
import type { State } from '../engine/state.js'
import { pendingStep } from '../engine/status.js'
import { Workplace } from '../environment/workplace.js'
import { attemptIn } from '../store/benchmark.js'
import type { Event } from '../store/events.js'
import type { Journal } from '../store/journal.js'
import { rememberSecrets } from '../store/secret-hashes.js'
import { maskOf } from '../store/secrets.js'
import { stateFolder } from '../store/state-folder.js'
import type { Store } from '../store/store.js'
import { hashOf } from '../support/hash.js'
import { canFork } from './arms.js'
import { builtInAgent } from './built-in.js'
import type { GradingCache } from './cache.js'
import { Desk } from './desk.js'
import { beginJournal, isAtFork, isOver, journalOf } from './fork.js'
import type { Cell } from './matrix.js'
import { openSeat, type Seat } from './seat.js'
import { taskParts } from './task/seat.js'

/** What all the attempts of a benchmark share on one machine. */
export interface Hall {
  out: string
  /** For workspaces, homes and the cache. */
  work: string
  store: Store
  cache: GradingCache
  hidden: string[]
}

export interface SittingOptions extends Watcher {
  /** Where a fork that has not begun parts from its parent. */
  parent?: Journal['parent']
  /** Whether forks of this attempt are waiting to be made. */
  hasForks: boolean
  /** Whether it goes straight on from another worker's step. That is no new launch, unless the conditions differ. */
  isOnward?: boolean
}

/** An attempt that has been taken up, to be advanced step by step. All its state is in its journal. */
export interface Sitting {
  attempt: Attempt
  readonly state: State
  /** Goes on to the end of the present step, or to a call of the agent that `mayCall` refuses. */
  advance(mayCall: () => boolean): Promise<void>
  close(): void | Promise<void>
}

export async function takeUp(hall: Hall, cell: Cell, options: SittingOptions): Promise<Sitting> {
  const { planned, chain, entrant } = cell
  const roundLimitMs = limitsFor(cell).timeoutMs
  const seat = await openSeat(chain, entrant, { ...options, ...hall, roundLimitMs })
  const { grader } = seat
  try {
    const [desk, begun] = [new Desk(hall.work, planned), journalOf(hall.out, planned.id)]
    await desk.take(!begun)
    const recorder = new Recorder(await launch(hall, cell, seat, begun, options), options.onProgress)
    const ofTask = chain.task && taskParts(chain.task, entrant, hall.work, { grader, recorder, desk: desk.folder })
    const attempt: Attempt = {
      folder: attemptIn(hall.out, planned.id),
      desk: desk.folder,
      project: chain.project,
      recorder,
      grader,
      ...(ofTask ?? {
        gradings: hall.cache.gradingsBy(grader, chain.key),
        workplace: new Workplace(seat.host, workspaceOf(desk.folder, hall.store, recorder.state)),
      }),
    }
    attempt.agent = entrant.agent ?? builtInAgent(entrant.design.agent ?? '', attempt)
    const close = () => {
      ofTask?.workplace.close()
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

async function advance(attempt: Attempt, desk: Desk, hasForks: boolean, mayCall: () => boolean): Promise<void> {
  const { state, journal } = attempt.recorder
  const step = pendingStep(state)?.id ?? ''
  const owesCopy = () => !journal.parent && canFork(state.launch.policy) && !desk.hasCopy && isAtFork(journal)
  const isOnward = () => (pendingStep(state)?.id ?? '') !== step
  const pausesBefore = ({ kind }: Action) =>
    owesCopy() || (isOnward() && !state.halted) || (kind === 'call' && !mayCall())
  await drive(attempt, pausesBefore)
  if (!owesCopy()) return
  await desk.keepCopy(conversationOf(state.launch.policy, step), hasForks)
  if (!state.isAtRest) await drive(attempt, pausesBefore)
}

/** A plan's own budget is for one run of it, and would cut some attempts short of others. */
function limitsFor({ entrant: { design }, chain }: Cell) {
  const limits = limitsOf(design, chain.project.plan.chain.settings)
  return { ...limits, prices: design.prices ?? limits.prices, budget: undefined }
}

/** Records that this process has taken the attempt up, and gives its journal. */
async function launch(hall: Hall, cell: Cell, seat: Seat, begun: Journal | undefined, options: SittingOptions) {
  const { parent, isOnward } = options
  const { planned, policy, entrant } = cell
  const { project, start } = cell.chain
  const { command: agentCmd, agent, args: agentArgs } = entrant.design
  const secrets = secretsOf(project, { agentCmd, agent, agentArgs })
  // Not in the benchmark's folder, which is passed around.
  rememberSecrets(stateFolder(), secrets)
  const maskSecrets = maskOf(secrets)
  // The engine's advice is for a run.
  const mask = (text: string) => maskSecrets(text).replace('Run `tieoff resume`', 'Repeat the `tieoff bench` command')
  const outline = outlineOf(project, seat.grader.sealed, false)
  // A limit that the user gives wins over a step's own.
  if (entrant.design.timeoutMs) for (const step of outline.steps) step.timeoutMs = undefined
  const launched: Launched = {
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
    sealedKey: sealedKeyOf(project),
    // The results are passed around, so they hold no command line.
    flags: await hall.store.add('{}'),
  }
  const started: Event = {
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

function standsFor({ launch, halted }: State, launched: Launched): boolean {
  // The key of the sealed files names their paths, and is only looked at without a sandbox.
  const conditionsOf = ({ isolation, agentVersion, hosts, sealedKey }: Launched) =>
    hashOf([isolation, agentVersion, hosts, isolation === 'enforced' || sealedKey])
  return !halted && conditionsOf(launch) === conditionsOf(launched)
}
