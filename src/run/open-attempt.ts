import type { Agent } from '../agents/index.js'
import { type Attempt, type ProgressOptions, Recorder, runLoop, stateOfStep } from '../engine/index.js'
import { LocalWorkspace } from '../environment/index.js'
import { createGrader, type GradingContext } from '../grading/index.js'
import {
  agentCommandLine,
  buildOutline,
  chooseLimits,
  choosePolicy,
  collectSecrets,
  createRunMask,
  type Flags,
  hashSealedFiles,
  maskEvent,
  openGradingContext,
  type Project,
} from '../project/index.js'
import { requireSandbox } from '../sandbox/index.js'
import {
  Commits,
  type Journal,
  type JournalEvent,
  type RecordedEvent,
  type SecretMask,
  type Start,
  type Store,
} from '../store/index.js'
import { createWorkTree, recordCheckoutEdits, recordHandEdits } from './hand-edits.js'
import { mayCallAgent } from './needs-agent.js'
import type { Run } from './run-folder.js'

export type LaunchedEvent = Extract<JournalEvent, { type: 'launched' }>

export interface EndedRun extends Run {
  /** The command to tell someone with, if the plan or a flag gives one. */
  onFinish?: string
}

interface Parts {
  folder: string
  project: Project
  store: Store
  start: Start
  chosen: Flags
  agent: Agent | undefined
  watcher: ProgressOptions
  /** The events so far, in a resume. */
  past?: readonly RecordedEvent[]
}

/** Takes a run up under the plan as it stands, and drives it. `begin` records that, and gives the journal. */
export async function launch(
  parts: Parts,
  begin: (launched: LaunchedEvent, mask: SecretMask) => Journal,
): Promise<EndedRun> {
  const { folder, project, store, start, chosen, agent, watcher, past } = parts
  const { chain } = project.plan
  const limits = chooseLimits(chosen, chain.settings)
  const sealedKey = hashSealedFiles(project)
  const attended = agent === undefined
  const secrets = collectSecrets(project, chosen)
  const options = {
    ...watcher,
    roundLimitMs: limits.timeoutMs,
    agentCommand: agentCommandLine({ ...chosen, agent: agent?.name }),
    secrets: project.plan.folder ? undefined : secrets,
    isAttended: attended,
    author: `${chosen.model} ${agent?.name}`,
  }
  const { grader, seal } = await openGradingContext(project, store, start, options)
  try {
    if ((attended || agent.isOpaque) && limits.budget !== undefined) {
      watcher.onProgress?.({ type: 'warning', message: 'This agent reports no cost, so the budget cannot stop it.' })
    }
    const launched: LaunchedEvent = {
      type: 'launched',
      outline: buildOutline(project, grader.sealed, attended),
      policy: choosePolicy(chosen, chain.settings),
      limits,
      attended,
      copies: project.copies,
      agent: agent?.name ?? 'attended',
      isolation: seal.isolation,
      rules: 2,
      sealedKey,
      flags: await store.add(JSON.stringify(chosen)),
    }
    if (agent && seal.isolation !== 'enforced' && (!past || mayCallAgent(past, launched))) requireSandbox(seal, agent)
    const mask = createRunMask(folder, secrets)
    const journal = begin(launched, mask)
    journal.mask = mask
    // A recorded event has the names of its tests whole.
    const recorder = new Recorder(journal, (progress) =>
      watcher.onProgress?.(
        progress.type === 'recorded' && progress.event.type === 'graded'
          ? { ...progress, event: maskEvent(progress.event, mask) }
          : progress,
      ),
    )
    const { state } = recorder
    const current = chain.steps.find(({ id }) => !state.kept.some(({ step }) => step === id))
    if (!attended) await recordHandEdits(folder, store, project, recorder)
    else if (current && !stateOfStep(state, current.id).unfinished)
      await recordCheckoutEdits(store, project, recorder, current.id)
    await runLoop({ ...attemptOf(folder, project, recorder, grader), agent })
    return { folder, state, isLive: false, onFinish: chosen.onFinish ?? chain.settings.onFinish }
  } finally {
    grader.installations.close()
  }
}

export function attemptOf(folder: string, project: Project, recorder: Recorder, grader: GradingContext): Attempt {
  const { store } = grader.runtime
  const workplace = new LocalWorkspace(grader.runtime, createWorkTree(folder, store, recorder.state))
  const [gradings, commits] = [createGrader(grader, project, recorder.onProgress), new Commits(project.root, store)]
  return { folder, workdir: folder, project, recorder, grader, workspace: workplace, gradings, commits }
}
