import { clip, oneLine } from '../support/index.js'
import type { AttemptState } from './state.js'

/** The message of a step's commit. It must come out the same each time, so that making the commit again gives the same one. */
export function writeCommitMessage(state: AttemptState, id: string): string {
  const [subject, request] = [commitSubject(state, id), requestOf(state, id)]
  return subject.endsWith(request) ? subject : `${subject}\n\n${request}`
}

export function commitSubject(state: AttemptState, id: string): string {
  return clip(`Step ${id}: ${oneLine(requestOf(state, id).split('\n')[0] ?? '')}`, 72)
}

function requestOf({ launch }: AttemptState, id: string): string {
  return launch.outline.steps.find((step) => step.id === id)?.request ?? ''
}
