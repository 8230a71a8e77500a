import {
  type Action,
  type Attempt,
  type AttemptState,
  buildOutline,
  conversationFolderName,
  fold,
  hashSealedFiles,
  type ProgressOptions,
  pendingStep,
  type Recorder,
  runLoop,
} from '../../engine/index.js'
import { LocalWorkspace } from '../../environment/index.js'
import { chooseLimits, collectSecrets } from '../../project/index.js'
import { type AttemptParts, createJournal, createWorkTree, type LaunchedEvent, openAttempt } from '../../run/index.js'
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
import { agentFlags } from '../config/agents.js'
import { canFork } from '../config/arms.js'
import { openTaskAttempt } from '../harbor/task/open.js'
import type { AttemptSpec } from '../matrix.js'
import { type AttemptEnvironment, openAttemptEnvironment } from './attempt-environment.js'
import { builtInAgent } from './built-in-agents.js'
import { isAtFork, isOver, openAttemptJournal } from './fork.js'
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
  /** Where a fork that has not begun leaves its lead's journal. */
  parent?: Journal['parent']
  /** Whether forks of this attempt are waiting to be made. */
  hasForks: boolean
  /** Whether it goes straight on from another worker's step. That is no new launch, unless the conditions differ. */
  isContinuation?: boolean
}

/** An open attempt, to be advanced step by step. All its state is in its journal. */
export interface AttemptHandle {
  attempt: Attempt
  readonly state: AttemptState
  /** Goes on to the end of the present step, or to a call of the agent that `mayCall` refuses. */
  advance(mayCall: () => boolean): Promise<void>
  close(): void | Promise<void>
}

export async function openBenchAttempt(
  bench: BenchContext,
  spec: AttemptSpec,
  options: AttemptOptions,
): Promise<AttemptHandle> {
  const { planned, chain, agentConfig } = spec
  const { store, work } = bench
  const roundLimitMs = attemptLimits(spec).timeoutMs
  const environment = await openAttemptEnvironment(chain, agentConfig, { ...options, ...bench, roundLimitMs })
  const { grading, monitor, agentRuntime } = environment
  const workdir = new AttemptWorkdir(work, planned)

  const openJournal = async () => {
    const begun = openAttemptJournal(bench.out, planned.id)
    await workdir.acquire(!begun)
    return recordLaunch(bench, spec, environment, begun, options)
  }
  const createParts = (recorder: Recorder): AttemptParts => {
    const { folder } = workdir
    if (chain.task) return openTaskAttempt(chain.task, { agentConfig, grading, recorder, work, workdir: folder })
    const workspace = new LocalWorkspace(agentRuntime, createWorkTree(folder, store, recorder.state))
    return { workdir: folder, workspace, grader: bench.cache.wrapGrader(grading, chain.key, monitor) }
  }
  const folder = attemptFolder(bench.out, planned.id)
  const { onProgress } = options
  const { project } = chain
  const attempt = await openAttempt({ folder, project, onProgress, context: grading, openJournal, createParts })
  attempt.agent = agentConfig.agent ?? builtInAgent(agentConfig.design.agent ?? '', attempt)
  const { state } = attempt.recorder
  return {
    attempt,
    state,
    advance: (mayCall) => advance(attempt, workdir, options.hasForks, mayCall),
    close() {
      attempt[Symbol.dispose]()
      if (isOver(state)) workdir.clear()
    },
  }
}

async function advance(attempt: Attempt, workdir: AttemptWorkdir, hasForks: boolean, mayCall: () => boolean) {
  const { state, journal } = attempt.recorder
  const step = pendingStep(state)?.id ?? ''
  const needsForkCopy = () =>
    !journal.parent && canFork(state.launch.policy) && !workdir.hasForkCopy && isAtFork(journal)
  const isPastStep = () => (pendingStep(state)?.id ?? '') !== step
  const pausesBefore = ({ kind }: Action) =>
    needsForkCopy() || (isPastStep() && !state.halted) || (kind === 'call' && !mayCall())
  await runLoop(attempt, pausesBefore)
  if (!needsForkCopy()) return
  await workdir.saveForkCopy(conversationFolderName(state.launch.policy, step), hasForks)
  if (!state.isAtRest) await runLoop(attempt, pausesBefore)
}

/** A plan's own budget is for one run of it, and would cut some attempts short of others. */
function attemptLimits({ agentConfig: { design }, chain }: AttemptSpec) {
  const limits = chooseLimits(design, chain.project.plan.chain.settings)
  return { ...limits, prices: design.prices ?? limits.prices, budget: undefined }
}

/** Records that this process has opened the attempt, and gives its journal. */
async function recordLaunch(
  bench: BenchContext,
  spec: AttemptSpec,
  environment: AttemptEnvironment,
  begun: Journal | undefined,
  { parent, isContinuation }: AttemptOptions,
) {
  const { planned, policy, agentConfig } = spec
  const { project, start } = spec.chain
  const secrets = collectSecrets(project, agentFlags(agentConfig.design))
  // Not in the benchmark's folder, which may be shared.
  rememberSecrets(stateFolder(), secrets)
  const maskSecrets = createSecretMask(secrets)
  // The engine's advice is for a run.
  const mask = (text: string) => maskSecrets(text).replace('Run `tieoff resume`', 'Repeat the `tieoff bench` command')
  const outline = buildOutline(project, environment.grading.sealed, false)
  // A limit that the user gives wins over a step's own.
  if (agentConfig.design.timeoutMs) for (const step of outline.steps) step.timeoutMs = undefined
  const launched: LaunchedEvent = {
    type: 'launched',
    outline,
    policy,
    limits: attemptLimits(spec),
    attended: false,
    copies: project.copies,
    agent: planned.agent,
    agentVersion: agentConfig.record.version ?? undefined,
    hosts: environment.hosts,
    isolation: environment.grading.seal.isolation,
    sealedKey: hashSealedFiles(project),
    // The results may be shared, so they hold no command line.
    flags: await bench.store.add('{}'),
  }
  const started: JournalEvent = {
    type: 'started',
    run: planned.id,
    root: project.root,
    plan: project.plan.path,
    start,
    origin: { edits: [] },
  }
  if (!begun)
    return createJournal(attemptFolder(bench.out, planned.id), parent ? [launched] : [started, launched], mask, parent)
  begun.mask = mask
  if (!(isContinuation && hasSameConditions(fold(begun.events), launched))) begun.append(launched, begun.events.length)
  return begun
}

function hasSameConditions({ launch, halted }: AttemptState, launched: LaunchedEvent): boolean {
  // The key of the sealed files names their paths, and is only looked at without a sandbox.
  const conditionsOf = ({ isolation, agentVersion, hosts, sealedKey }: LaunchedEvent) =>
    hashOf([isolation, agentVersion, hosts, isolation === 'enforced' || sealedKey])
  return !halted && conditionsOf(launch) === conditionsOf(launched)
}
