import { keepsBehaviour } from '../../plan/index.js'
import type { OutlineStep, TreeId } from '../../store/index.js'
import { type AttemptState, isKept, stateOfStep } from '../state.js'
import { stepStatuses } from '../status.js'

/** `examine` has the plan's examiner add probes for a step's work. `compare` runs the inputs before and after that work. */
export interface ProbingAction {
  kind: 'examine' | 'compare'
  step: string
  base: TreeId
  tree: TreeId
}

/** What is still to be shown of graded work that is kept, waits for a person or has finally failed. It decides nothing. */
export function nextProbing(state: AttemptState): ProbingAction | undefined {
  const { steps, examines } = state.launch.outline
  const withInputs = new Set(steps.filter((step) => hasInputs(state, step)).map(({ id }) => id))
  if (!examines && withInputs.size === 0) return undefined
  for (const { step, status } of stepStatuses(state)) {
    const { work, grading, compared } = stateOfStep(state, step.id)
    if (!grading || !(isKept(state, step.id) || status === 'waiting' || status === 'failed')) continue
    const { base, tree } = work
    // Probes that came after the verdict of a step that keeps behaviour would show differences that it never judged.
    if (grading.verdict.failures.length === 0 && !keepsBehaviour(step) && isUnexamined(state, step))
      return { kind: 'examine', step: step.id, base, tree }

    const owners = [step.id, ...grading.kept].filter((id) => withInputs.has(id))
    const comparedAt = compared?.base === base && compared.tree === tree ? compared.sequence : 0
    if (owners.some((id) => stateOfStep(state, id).inputsAddedAt >= comparedAt))
      return { kind: 'compare', step: step.id, base, tree }
  }
  return undefined
}

/** A step that keeps behaviour is examined before it is graded. Its repairs are held to the same probes. */
export function isExaminedBeforeGrading(state: AttemptState, step: OutlineStep): boolean {
  return keepsBehaviour(step) && stateOfStep(state, step.id).addedProbes.length === 0 && isUnexamined(state, step)
}

function isUnexamined(state: AttemptState, { id }: OutlineStep): boolean {
  const { work, examined } = stateOfStep(state, id)
  if (!state.launch.outline.examines || !work) return false
  return work.tree !== work.base && !work.isExamined && examined?.tree !== work.tree
}

function hasInputs(state: AttemptState, { id, probes = [], questions = [] }: OutlineStep): boolean {
  return probes.length + questions.length + stateOfStep(state, id).addedProbes.length > 0
}
