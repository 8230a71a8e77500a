import type { Agent } from '../agents/agent.js'
import { Workplace } from '../environment/workplace.js'
import type { Grader } from '../grading/assignment.js'
import { Commits } from '../store/branch.js'
import type { Event, Start } from '../store/events.js'
import type { Journal } from '../store/journal.js'
import type { Store } from '../store/store.js'
import { type Attempt, Recorder } from './attempt.js'
import { type Flags, limitsOf, policyOf } from './flags.js'
import { openGrader } from './grader.js'
import { gradingsBy } from './gradings.js'
import { sealedKeyOf } from './keys.js'
import { maskFor } from './mask.js'
import { collectCheckout, collectMends, workspaceOf } from './mending.js'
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
}

/** Takes a run up under the plan as it stands, and drives it. `begin` records that, and gives the journal. */
export async function launch(parts: Parts, begin: (launched: Launched) => Journal): Promise<Ended> {
  const { folder, project, store, start, chosen, agent, watcher } = parts
  const { chain } = project.plan
  const limits = limitsOf(chosen, chain.settings)
  const sealedKey = sealedKeyOf(project)
  const attended = agent === undefined
  const options = {
    ...watcher,
    roundLimitMs: limits.timeoutMs,
    agentCommand: chosen.agentCmd,
    isAttended: attended,
    author: `${chosen.model} ${agent?.name}`,
  }
  const { grader, seal } = await openGrader(project, store, start, options)
  try {
    if ((attended || agent.isOpaque) && limits.budget !== undefined) {
      watcher.onProgress?.({ type: 'warning', message: 'This agent reports no cost, so the budget cannot stop it.' })
    }
    const journal = begin({
      type: 'launched',
      outline: outlineOf(project, grader.sealed, attended),
      policy: policyOf(chosen, chain.settings),
      limits,
      attended,
      copies: project.copies,
      agent: agent?.name ?? 'attended',
      isolation: seal.isolation,
      sealedKey,
      flags: await store.add(JSON.stringify(chosen)),
    })
    journal.mask = maskFor(project, chosen)
    const recorder = new Recorder(journal, watcher.onProgress)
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
