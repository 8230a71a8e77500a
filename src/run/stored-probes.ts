import type { StepExaminer } from '../engine/index.js'
import type { OwnedInput } from '../grading/index.js'
import { keepsBehaviour, type Step } from '../plan/index.js'
import {
  listUncheckedQuestions,
  type Project,
  readAddedProbes,
  readExamination,
  saveAddedProbes,
} from '../project/index.js'
import type { ChainOutline, OutlineStep } from '../store/index.js'
import { hashOf, InputError } from '../support/index.js'

/** An outline with the questions and probes that are stored for each step. Only a step that keeps behaviour has them in its keys. */
export function withStoredProbes(outline: ChainOutline, { root, plan }: Project): ChainOutline {
  const commandsSoFar: string[] = []
  const steps = outline.steps.map((outlined): OutlineStep => {
    const step = plan.chain.steps.find(({ id }) => id === outlined.id)
    const examination = step && readExamination(root, plan, step)
    // What the plan's examiner added was written for one piece of work, and a step that is done again gets another.
    const added = step && outlined.mergedAs ? readAddedProbes(root, plan, step) : []
    const probes = [...(examination?.probes ?? []), ...added]
    commandsSoFar.push(...probes.map(({ command }) => command))
    const isBound = keepsBehaviour(outlined) && !outlined.mergedAs
    const keys = isBound ? { ...outlined.keys, probes: hashOf(commandsSoFar.toSorted()) } : outlined.keys
    const questions = examination && listUncheckedQuestions(step, examination)
    return { ...outlined, keys, ...(probes.length > 0 && { probes }), ...(questions && { questions }) }
  })
  return { ...outline, steps, ...(plan.chain.settings.examiner && { examines: true }) }
}

/** The stored probes of a step and of those before it, for grading with no journal. */
export function readProbesInForce({ root, plan }: Project, step: Step): OwnedInput[] {
  const { steps } = plan.chain
  return [step, ...steps.slice(0, steps.indexOf(step))].flatMap((each) => {
    const added = each === step ? [] : readAddedProbes(root, plan, each)
    return [...(readExamination(root, plan, each)?.probes ?? []), ...added].map((probe) => ({
      ...probe,
      owner: each.id,
    }))
  })
}

/** An examiner whose probes outlast the run, for the runs that follow once their step is merged. */
export function storingProbes(examiner: StepExaminer, { root, plan }: Project): StepExaminer {
  return async (context, work, call) => {
    const found = await examiner(context, work, call)
    if (found.probes.length > 0) saveAddedProbes(root, plan, work.step, found.probes)
    return found
  }
}

/** Refuses steps that must keep behaviour and have nothing to show it by. Earlier steps' probes were written for other work. */
export function requireProbes({ root, plan }: Project, ids: string[]): void {
  const { steps, settings } = plan.chain
  if (settings.examiner) return
  let hasProbes = false
  for (const step of steps) {
    const examination = readExamination(root, plan, step)
    hasProbes ||= Boolean(examination?.probes.length)
    if (!keepsBehaviour(step) || !ids.includes(step.id) || (examination && hasProbes)) continue
    throw new InputError(
      `${plan.path}:${step.line}: Step ${step.id} has \`keeps: behaviour\`, but no probes to compare. Run \`tieoff ask\` to get them, or name an \`examiner:\` in the plan's settings.`,
    )
  }
}

export function listUnmergedSteps({ steps }: ChainOutline): string[] {
  return steps.flatMap(({ id, mergedAs }) => (mergedAs ? [] : id))
}
