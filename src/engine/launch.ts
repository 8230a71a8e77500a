import type { Agent } from '../agents/agent.js'
import { Workplace } from '../environment/workplace.js'
import type { Grader } from '../grading/assignment.js'
import { requireSandbox } from '../sandbox/require-sandbox.js'
import { Commits } from '../store/branch.js'
import type { Event, RecordedEvent, Start } from '../store/events.js'
import type { Journal } from '../store/journal.js'
import type { Mask } from '../store/secrets.js'
import type { Store } from '../store/store.js'
import { type Attempt, Recorder } from './attempt.js'
import { commandLineOf, type Flags, limitsOf, policyOf } from './flags.js'
import { openGrader } from './grader.js'
import { gradingsBy } from './gradings.js'
import { sealedKeyOf } from './keys.js'
import { maskEvent, rememberingMask, secretsOf } from './mask.js'
import { collectCheckout, collectMends, workspaceOf } from './mending.js'
import { mayCallAgent } from './needs-agent.js'
import { outlineOf } from './outline.js'
import { drive } from './perform.js'
import type { Watcher } from './progress.js'
import type { Project } from './project.js'
import type { Run } from './runs.js'
import { stateOfStep } from './state.js'

export type Launched = Extract<Event, { type: 'launched' }>

export interface Ended extends Run {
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
  watcher: Watcher
  /** The events so far, in a resume. */
  past?: readonly RecordedEvent[]
}

/** Takes a run up under the plan as it stands, and drives it. `begin` records that, and gives the journal. */
export async function launch(parts: Parts, begin: (launched: Launched, mask: Mask) => Journal): Promise<Ended> {
  const { folder, project, store, start, chosen, agent, watcher, past } = parts
  const { chain } = project.plan
  const limits = limitsOf(chosen, chain.settings)
  const sealedKey = sealedKeyOf(project)
  const attended = agent === undefined
  const secrets = secretsOf(project, chosen)
  const options = {
    ...watcher,
    roundLimitMs: limits.timeoutMs,
    agentCommand: commandLineOf({ ...chosen, agent: agent?.name }),
    secrets: project.plan.folder ? undefined : secrets,
    isAttended: attended,
    author: `${chosen.model} ${agent?.name}`,
  }
  const { grader, seal } = await openGrader(project, store, start, options)
  try {
    if ((attended || agent.isOpaque) && limits.budget !== undefined) {
      watcher.onProgress?.({ type: 'warning', message: 'This agent reports no cost, so the budget cannot stop it.' })
    }
    const launched: Launched = {
      type: 'launched',
      outline: outlineOf(project, grader.sealed, attended),
      policy: policyOf(chosen, chain.settings),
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
    const mask = rememberingMask(folder, secrets)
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
    if (!attended) await collectMends(folder, store, project, recorder)
    else if (current && !stateOfStep(state, current.id).unfinished)
      await collectCheckout(store, project, recorder, current.id)
    await drive({ ...attemptOf(folder, project, recorder, grader), agent })
    return { folder, state, isLive: false, onFinish: chosen.onFinish ?? chain.settings.onFinish }
  } finally {
    grader.installations.close()
  }
}

export function attemptOf(folder: string, project: Project, recorder: Recorder, grader: Grader): Attempt {
  const { store } = grader.host
  const workplace = new Workplace(grader.host, workspaceOf(folder, store, recorder.state))
  const [gradings, commits] = [gradingsBy(grader, project, recorder.tell), new Commits(project.root, store)]
  return { folder, desk: folder, project, recorder, grader, workplace, gradings, commits }
}
