import { buildOutline, markMergedSteps, type ProgressOptions } from '../engine/index.js'
import { chooseExaminer, keyOfExaminer } from '../examiner/index.js'
import { type Plan, placeholderRequest } from '../plan/index.js'
import { listUncheckedQuestions, type Project, readExamination } from '../project/index.js'
import { requireSandbox } from '../sandbox/index.js'
import { resolveCommit, type Usage } from '../store/index.js'
import { count, InputError } from '../support/index.js'
import { examineStep, refreshToday } from './examine/examine-step.js'
import { type AskFlags, createAgentFor, openPlanToExamine, withSession } from './examine/session.js'
import { forEachStep } from './examine/side-by-side.js'

export type { AskFlags }

export interface PlanExamination {
  /** The steps that were examined this time. */
  examined: string[]
  /** The steps whose work an earlier run has brought into the checkout. Nothing is asked about them. */
  merged: string[]
  /** Questions and probes that were of no use. `reason` completes "discarded, because …". */
  discarded: { step: string; command: string; reason: string }[]
  /** The steps that could not be examined, each with a sentence that says why and what to do. */
  unexamined: { step: string; message: string }[]
  usage: Usage
}

/** Has the examiner write questions and probes for each step whose request is new or has changed, and stores them. */
export async function examinePlan(
  root: string,
  plan: Plan,
  flags: AskFlags,
  progress: ProgressOptions,
): Promise<PlanExamination> {
  const project = await openPlanToExamine(root, plan)
  const unwritten = plan.chain.steps.find(({ request }) => request.startsWith(placeholderRequest))
  if (unwritten)
    throw new InputError(
      `${plan.path}:${unwritten.line}: Step ${unwritten.id} is still the placeholder. Say what the agent should do.`,
    )
  const merged = await findMergedSteps(project)
  const chosen = chooseExaminer(flags, plan.chain.settings)
  const examiner = keyOfExaminer(chosen)
  const isNamed = (flags.agent ?? flags.agentCmd ?? flags.model) !== undefined
  const steps = plan.chain.steps.filter(({ id }) => !merged.includes(id))
  const due = steps.filter((step) => {
    const stored = readExamination(root, plan, step)
    return !stored || (isNamed && stored.examiner !== examiner)
  })
  const open = steps.filter((step) => listUncheckedQuestions(step, readExamination(root, plan, step)).length > 0)
  const result: PlanExamination = { examined: [], merged, discarded: [], unexamined: [], usage: {} }
  if (due.length + open.length === 0) return result

  const agent = due.length > 0 ? createAgentFor(project, flags, 'examiner') : undefined
  return withSession(project, { agent, flags, progress }, async (session) => {
    if (agent) {
      const by = chosen.command === undefined ? ` with ${session.mask(agent.name)}` : ''
      progress.onProgress?.({ type: 'note', message: `Examining ${count(due.length, 'step')}${by}.` })
      const discarded = new Map<string, PlanExamination['discarded']>()
      const { failures, usage } = await forEachStep(session, agent, due, async (step, withAgent) => {
        const items = await examineStep(project, session, { step, examiner }, withAgent)
        discarded.set(
          step.id,
          items.map((item) => ({ step: step.id, ...item })),
        )
      })
      result.examined = due.map(({ id }) => id).filter((id) => discarded.has(id))
      result.discarded = result.examined.flatMap((id) => discarded.get(id) ?? [])
      result.unexamined = failures
      result.usage = usage
    }
    for (const step of open) {
      const stored = readExamination(root, plan, step)
      if (!stored || stored.tree === session.context.start.tree) continue
      // A model wrote these inputs.
      requireSandbox(session.context.seal, flags)
      await refreshToday(project, session, step, stored)
    }
    return result
  })
}

export async function findMergedSteps(project: Project): Promise<string[]> {
  const head = await resolveCommit(project.root, 'HEAD')
  const { steps } = await markMergedSteps(buildOutline(project, new Map(), false), project.root, head)
  return steps.filter(({ mergedAs }) => mergedAs).map(({ id }) => id)
}
