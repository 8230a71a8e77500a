import { applyEvent, fold, next } from '../engine/index.js'
import type { JournalEvent, RecordedEvent } from '../store/index.js'

/** Whether a run that is taken up by `launched` may call its agent. One that has only passed work to keep will not. */
export function mayCallAgent(past: readonly RecordedEvent[], launched: JournalEvent): boolean {
  const state = fold(past)
  const suppose = (event: JournalEvent) =>
    applyEvent(state, { ...event, sequence: state.sequence, at: new Date().toISOString() })
  suppose(launched)
  for (let action = next(state); action.kind !== 'finish'; action = next(state)) {
    if (action.kind === 'keep') suppose({ type: 'kept', step: action.step, tree: action.work.tree })
    else if (action.kind === 'advise') suppose({ type: 'advised', step: action.step, tree: action.tree, findings: [] })
    else return true
  }
  return false
}
