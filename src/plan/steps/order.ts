import type { Step } from '../chain.js'
import type { PlanProblems } from '../problems.js'

/** Puts each step after those that it builds on, and otherwise keeps the rows' order. Reports and cuts each cycle. */
export function orderSteps(steps: Step[], problems: PlanProblems): Step[] {
  const waiting = new Map(steps.map((step) => [step.id, step]))
  const ordered: Step[] = []
  while (waiting.size > 0) {
    const ready = [...waiting.values()].find((step) => !step.buildsOn.some((id) => waiting.has(id)))
    if (!ready) break
    ordered.push(ready)
    waiting.delete(ready.id)
  }
  if (waiting.size === 0) return ordered
  cutCycle(waiting, problems)
  return orderSteps(steps, problems)
}

/** Every waiting step builds on another, so following the links must lead to a cycle. */
function cutCycle(waiting: Map<string, Step>, problems: PlanProblems): void {
  const path: Step[] = []
  let [step] = waiting.values()
  while (step && !path.includes(step)) {
    path.push(step)
    step = waiting.get(step.buildsOn.find((id) => waiting.has(id)) ?? '')
  }
  if (!step) return
  const cycle = [...path.slice(path.indexOf(step)), step].map(({ id }) => id)
  step.buildsOn = step.buildsOn.filter((id) => id !== cycle[1])
  problems
    .at(step.line ?? 1)
    .error(
      cycle.length === 2
        ? `Step ${step.id} builds on itself, which is a cycle. Name only other steps, or write - for none.`
        : `These steps build on each other in a cycle: ${cycle.join(' → ')}. Remove one link; an empty "Builds on" means the row above, and - means none.`,
    )
}
