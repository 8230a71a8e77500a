import { quote } from 'shell-quote'
import { type AttemptState, acceptedSteps } from '../../engine/index.js'

export function takeCommands(state: AttemptState): string[] {
  const {
    started: { origin, start },
    launch,
    branch,
    voided,
  } = state
  if (!branch || acceptedSteps(state).length === 0 || voided || launch.attended) return []
  if (origin.edits.length === 0 || !origin.commit)
    return [`git merge ${start.head ? '--autostash ' : ''}${quote([branch])}`]
  // The uncommitted edits become the commit that they already are on the branch. It refuses if HEAD has moved since.
  const adopt = `git update-ref HEAD ${origin.commit.slice(0, 10)} ${start.head?.slice(0, 10) ?? "''"} && git reset -q`
  return [adopt, `git merge --autostash ${quote([branch])}`]
}
