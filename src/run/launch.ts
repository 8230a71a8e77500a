import { type Agent, chooseAgent, describeBilling } from '../agents/index.js'
import {
  applyEvent,
  buildOutline,
  fold,
  hashSealedFiles,
  markMergedSteps,
  next,
  type ProgressOptions,
  runLoop,
} from '../engine/index.js'
import type { GradingContext } from '../grading/index.js'
import {
  agentCommandLine,
  chooseLimits,
  choosePolicy,
  collectSecrets,
  createRunMask,
  type Flags,
  type Project,
} from '../project/index.js'
import { requireSandbox, type SandboxChoice } from '../sandbox/index.js'
import type { Journal, JournalEvent, RecordedEvent, SecretMask, Start, Store } from '../store/index.js'
import { requiredSuites, suiteLabel } from '../test-environment/index.js'
import { loadExaminer } from './check-runners.js'
import { recordStoredDecisions } from './decisions/load-run.js'
import { listStoredDecisions } from './decisions/stored-decisions.js'
import { recordCheckoutEdits, recordHandEdits } from './hand-edits.js'
import { openAttempt } from './open-attempt.js'
import type { Run } from './run-folder.js'
import { listUnmergedSteps, requireProbes, withStoredProbes } from './stored-probes.js'

export type LaunchedEvent = Extract<JournalEvent, { type: 'launched' }>

export interface EndedRun extends Run {
  /** The command to tell someone with, if the plan or a flag gives one. */
  onFinish?: string
}

interface Launch extends ProgressOptions, SandboxChoice {
  folder: string
  project: Project
  store: Store
  start: Start
  flags: Flags
  agent: Agent | undefined
  /** The events so far, in a resume. */
  past?: readonly RecordedEvent[]
  /** Adds the event to the run's journal, and returns the journal. For a new run, it creates the journal too. */
  record(launched: LaunchedEvent, mask: SecretMask): Journal
}

/** What a start and a resume share: takes a run up under the plan as it stands, and goes as far as it can. */
export async function launchRun(launch: Launch): Promise<EndedRun> {
  const { folder, project, store, start, flags, agent, past, onProgress } = launch
  const { settings } = project.plan.chain
  const limits = chooseLimits(flags, settings)
  const sealedKey = hashSealedFiles(project)
  const attended = agent === undefined
  const secrets = collectSecrets(project, flags)
  const choice = { noSandbox: launch.noSandbox }
  using examiner = await loadExaminer(settings, choice)

  // `openAttempt` calls this once it has stored the sealed files and measured the seal, since the event names both.
  const openJournal = async ({ seal, sealed, suites, runtime }: GradingContext) => {
    const { sockets = [] } = runtime.sandboxPolicy
    if ((attended || agent.isOpaque) && limits.budget !== undefined)
      onProgress?.({ type: 'warning', message: 'This agent reports no cost, so the budget cannot stop it.' })
    const hasBudget = limits.budget !== undefined
    const billing = agent && describeBilling(agent.name, { root: project.root, env: settings.env, hasBudget })
    if (billing) onProgress?.({ type: 'note', message: billing })
    if (agent?.loginProblem) onProgress?.({ type: 'warning', message: agent.loginProblem })
    const outline = await markMergedSteps(buildOutline(project, sealed, attended), project.root, start.head)
    requireProbes(project, listUnmergedSteps(outline))
    const launched: LaunchedEvent = {
      type: 'launched',
      outline: withStoredProbes(outline, project),
      policy: choosePolicy(flags, settings),
      limits,
      attended,
      hasPerson: true,
      copies: project.copies,
      agent: agent?.name ?? 'attended',
      isolation: seal.isolation,
      ...(sockets.length > 0 && { sockets }),
      rules: 2,
      suites: requiredSuites({ suites }).map(suiteLabel),
      sealedKey,
      flags: await store.add(JSON.stringify(flags)),
    }
    if ((agent || examiner) && seal.isolation !== 'enforced' && (!past || mayCallAgent(past, launched)))
      requireSandbox(seal, choice)
    return launch.record(launched, createRunMask(folder, secrets))
  }

  using attempt = await openAttempt({
    ...launch,
    openJournal,
    examiner,
    roundLimitMs: limits.timeoutMs,
    agentCommand: agentCommandLine({ ...flags, agent: agent?.name }),
    secrets: project.plan.folder ? undefined : secrets,
    isAttended: attended,
    author: `${flags.model} ${agent?.name}`,
    noSandbox: agent?.noSandbox,
  })
  const { recorder } = attempt
  // What a person has changed by hand since the last launch counts as the step's work.
  const parts = { folder, store, project, recorder }
  await (attended ? recordCheckoutEdits : recordHandEdits)(parts)
  const recordDecisions = attended ? undefined : () => recordStoredDecisions(parts)
  // Whoever stored a decision just before the end was recorded counts on this process to act on it.
  do await runLoop({ ...attempt, recordDecisions })
  while (recordDecisions && listStoredDecisions(folder).length > 0)
  return { folder, state: recorder.state, isLive: false, onFinish: flags.onFinish ?? settings.onFinish }
}

/** The agent that the flags name, or else the plan's. An attended run has none. */
export function chooseRunAgent({ plan }: Project, flags: Flags, { noSandbox }: SandboxChoice): Agent | undefined {
  const { agent, agentCmd, model, agentArgs = [], attended } = flags
  if (attended) return undefined
  const { settings } = plan.chain
  const isPlanned = agentCmd === undefined && (agent ?? settings.agent) === (settings.agent ?? agent)
  return chooseAgent({
    name: agent ?? (isPlanned ? settings.agent : undefined),
    command: agentCmd,
    model: model ?? (isPlanned ? settings.model : undefined),
    args: agentArgs,
    noSandbox,
  })
}

/** Whether a resume may call its agent or its examiner. One that has only passed work to keep and compare will not. */
function mayCallAgent(past: readonly RecordedEvent[], launched: LaunchedEvent): boolean {
  const state = fold(past)
  const suppose = (event: JournalEvent) =>
    applyEvent(state, { ...event, sequence: state.sequence, at: new Date().toISOString() })
  suppose(launched)
  for (let [action] = next(state); action; [action] = next(state)) {
    if (action.kind === 'keep')
      suppose({ type: action.isProvisional ? 'kept-provisionally' : 'kept', step: action.step, tree: action.work.tree })
    else if (action.kind === 'audit') suppose({ type: 'advised', step: action.step, tree: action.tree, findings: [] })
    else if (action.kind === 'compare')
      suppose({ type: 'compared', step: action.step, base: action.base, tree: action.tree, results: [] })
    else return true
  }
  return false
}
