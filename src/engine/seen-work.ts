import { hashOf } from '../support/index.js'
import { type AttemptState, stateOfStep } from './state.js'

const halfLength = 6

/**
 * Names what a person is shown of a step, so that a decision can be refused once that has changed. The first half names the
 * work, on any base. The second names its tree and what is asked about it. No free text goes in, since reports mask that.
 */
export function seenWork(state: AttemptState, id: string): string {
  const { work, rounds, gradings } = stateOfStep(state, id)
  const keys = state.launch.outline.steps.find((step) => step.id === id)?.keys
  const halves = [
    [state.started.run, id, rounds.length, work?.at],
    [work?.base, work?.tree, gradings.at(-1)?.sequence, keys?.request, keys?.checks],
  ]
  return halves.map((half) => hashOf(half).slice(0, halfLength)).join('')
}

/** Whether two results of `seenWork` name the same work, which may have been moved or graded again between them. */
export function isSameWork(seen: string, other: string): boolean {
  return seen.slice(0, halfLength) === other.slice(0, halfLength)
}
