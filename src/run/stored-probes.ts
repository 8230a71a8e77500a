import type { OwnedInput } from '../grading/index.js'
import { keepsBehaviour, type Step } from '../plan/index.js'
import { listUncheckedQuestions, type Project, readExamination } from '../project/index.js'
import type { ChainOutline, OutlineStep } from '../store/index.js'
import { hashOf, InputError } from '../support/index.js'

/** An outline with what `tieoff ask` has stored for each step. Only a step that keeps behaviour has them in its keys. */
export function withStoredProbes(outline: ChainOutline, { root, plan }: Project): ChainOutline {
  const commandsSoFar: string[] = []
  const steps = outline.steps.map((outlined): OutlineStep => {
    const step = plan.chain.steps.find(({ id }) => id === outlined.id)
    const examination = step && readExamination(root, plan, step)
    const isAnswered = (command: string) =>
      step?.answers?.some((answer) => answer.command === command && answer.outcomes.length > 0)
    const probes = examination?.probes.filter(({ command }) => !isAnswered(command))
    commandsSoFar.push(...(probes ?? []).map(({ command }) => command))
    const isBound = keepsBehaviour(outlined) && !outlined.mergedAs
    const keys = isBound ? { ...outlined.keys, probes: hashOf(commandsSoFar.toSorted()) } : outlined.keys
    return { ...outlined, keys, ...(examination && { probes, questions: listUncheckedQuestions(step, examination) }) }
  })
  return { ...outline, steps, ...(plan.chain.settings.examiner && { examines: true }) }
}

/** The stored probes of a step and of those before it, for grading with no journal. */
export function readProbesInForce({ root, plan }: Project, step: Step): OwnedInput[] {
  const { steps } = plan.chain
  return [step, ...steps.slice(0, steps.indexOf(step))].flatMap((each) =>
    (readExamination(root, plan, each)?.probes ?? []).map((probe) => ({ ...probe, owner: each.id })),
  )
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
