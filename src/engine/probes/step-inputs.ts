import type { OwnedInput } from '../../grading/index.js'
import type { EventOf, OutlineStep } from '../../store/index.js'
import { reopen } from '../kept-steps.js'
import { type AttemptState, isKept, type StepState, stateOfStep } from '../state.js'

/** The probes of these steps, in their order: those of `tieoff ask`, and those that the plan's examiner added. */
export function listProbes(state: AttemptState, owners: string[]): OwnedInput[] {
  return owners.flatMap((owner) => [
    ...(findOutlined(state, owner)?.probes ?? []).map((probe) => ({ ...probe, owner })),
    ...stateOfStep(state, owner).addedProbes.map((probe) => ({ ...probe, owner, isAdded: true })),
  ])
}

/** Their probes, and the inputs of their open questions. Probes come first, so that a question like one cannot hide its change. */
export function listInputs(state: AttemptState, owners: string[]): OwnedInput[] {
  const asked = owners.flatMap((owner) =>
    (findOutlined(state, owner)?.questions ?? []).map(({ id, command }) => ({ command, owner, questionId: id })),
  )
  return [...listProbes(state, owners), ...asked]
}

/** Notes which steps a launch brings new inputs for, and takes back a step that must keep other probes than it did. */
export function applyLaunchedProbes(state: AttemptState, launch: EventOf<'launched'>): void {
  const namesOf = ({ probes = [], questions = [] }: Partial<OutlineStep> = {}) => [
    ...probes.map(({ command }) => command),
    ...questions.map(({ id }) => id),
  ]
  for (const step of launch.outline.steps) {
    const old = findOutlined(state, step.id)
    const known = new Set(namesOf(old))
    if (namesOf(step).some((name) => !known.has(name))) stateOfStep(state, step.id).inputsAddedAt = launch.sequence
    if (old?.keys.probes !== step.keys.probes && isKept(state, step.id)) reopen(state, step.id, 'checks')
  }
}

export function applyExamined(step: StepState, event: EventOf<'examined'>): void {
  step.examined = event
  if (step.work) step.work.isExamined = true
  // An examiner that gave nothing leaves the probes of the step's earlier work in place.
  if (event.probes.length === 0) return
  step.addedProbes = event.probes
  step.inputsAddedAt = event.sequence
  step.examinerUsage ??= {}
}

function findOutlined({ launch }: AttemptState, id: string): OutlineStep | undefined {
  return launch.outline.steps.find((step) => step.id === id)
}
