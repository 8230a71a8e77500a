import type { Step } from '../chain.js'
import type { PlanProblems } from '../problems.js'
import { predecessorsOf } from './links.js'

/** Puts each step after its predecessors, and otherwise keeps the rows' order. Reports and cuts each cycle. */
export function orderSteps(steps: Step[], problems: PlanProblems): Step[] {
  const waiting = new Map(steps.map((step) => [step.id, step]))
  const ordered: Step[] = []
  while (waiting.size > 0) {
    const ready = [...waiting.values()].find((step) => !predecessorsOf(step).some((id) => waiting.has(id)))
    if (!ready) break
    ordered.push(ready)
    waiting.delete(ready.id)
  }
  if (waiting.size === 0) return ordered
  cutCycle(waiting, problems)
  return orderSteps(steps, problems)
}

/** Every waiting step follows another, so following the links must lead to a cycle. */
function cutCycle(waiting: Map<string, Step>, problems: PlanProblems): void {
  const path: Step[] = []
  let [step] = waiting.values()
  while (step && !path.includes(step)) {
    path.push(step)
    step = waiting.get(predecessorsOf(step).find((id) => waiting.has(id)) ?? '')
  }
  if (!step) return
  const cycle = [...path.slice(path.indexOf(step)), step].map(({ id }) => id)
  const isOrder = !step.buildsOn.includes(cycle[1] ?? '')
  step.buildsOn = step.buildsOn.filter((id) => id !== cycle[1])
  if (step.after) step.after = step.after.filter((id) => id !== cycle[1])
  const report = problems.at(step.line ?? 1)
  report.error(
    cycle.length === 2
      ? `Step ${step.id} ${isOrder ? 'comes after' : 'builds on'} itself, which is a cycle. Name only other steps, or write - for none.`
      : `These steps ${isOrder ? 'come after' : 'build on'} each other in a cycle: ${cycle.join(' → ')}. Remove one link; an empty "Builds on" means the row above, and - means none.`,
  )
}
