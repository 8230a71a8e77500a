import { count, oneLine } from '../../support/index.js'
import { groupAdjacent } from './group-adjacent.js'

interface HasId {
  id: string
}

const mostRanges = 8
const mostIds = 20

/** Some of a plan's steps in few words: `step 2`, `steps 2, 4–9`, or `31 steps`. */
export function nameSteps(some: (HasId | string)[], plan: HasId[] = []): string {
  const ids = some.map((step) => (typeof step === 'string' ? step : step.id))
  if (ids.length === 1) return `step ${oneLine(ids[0] ?? '')}`
  const places = new Map(plan.map(({ id }, place) => [id, place]))
  let index = 0
  // Neighbours in the plan are the same distance from their places in the list.
  const runs = groupAdjacent(ids, (id) => (places.get(id) ?? Number.NaN) - index++)
  const ranges = runs.flatMap((run) => (run.length > 2 ? `${run[0]}–${run.at(-1)}` : run))
  // Without the plan there are no ranges, and a list may be longer.
  return ranges.length > (plan.length > 0 ? mostRanges : mostIds)
    ? count(ids.length, 'step')
    : `steps ${oneLine(ranges.join(', '))}`
}

export function capitalize(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase())
}
