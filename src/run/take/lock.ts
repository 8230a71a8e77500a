import { join } from 'node:path'
import { weakestIsolation } from '../../engine/index.js'
import { tryLock } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'
import { lockRun, type Run } from '../run-folder.js'

/** With no sandbox, the agent can reach the checkout, and the run can still turn out to be void. */
export function whyTakeMustWait({ state, isLive }: Run): string | undefined {
  return isLive && weakestIsolation(state) !== 'enforced'
    ? 'The run is going without an enforced seal, so its work cannot be taken yet. Wait for it to end, or stop it with Ctrl-C.'
    : undefined
}

/** A take only reads a run, so a sealed run may go on beside it. */
export function lockForTake(run: Run): Disposable {
  const reason = whyTakeMustWait(run)
  if (reason) throw new CannotRunError(reason)
  if (weakestIsolation(run.state) !== 'enforced') return lockRun(run.folder)
  const lock = tryLock(join(run.folder, 'take'))
  if (!lock) throw new CannotRunError("Another tieoff process is taking this run's work. Wait for it to end.")
  return lock
}
