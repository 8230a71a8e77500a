import { tokensOf } from '../../masks/index.js'
import type { LearntOutcome } from '../learn-outcome.js'

const isUnsteady = ({ result }: LearntOutcome) => result.trouble?.kind === 'unsteady'
const isUnbuilt = ({ runs }: LearntOutcome) => runs.some((run) => run.isUnbuilt)
const wasStopped = ({ result }: LearntOutcome) => result.exitCode === undefined

/** Whether the outcomes of one input on two trees differ by more than noise. */
export function isChanged(before: LearntOutcome, after: LearntOutcome): boolean {
  if (isUnbuilt(before) || isUnbuilt(after)) return isUnbuilt(before) !== isUnbuilt(after)
  if (wasStopped(before) || wasStopped(after)) return wasStopped(before) !== wasStopped(after)
  const isDestructive = ({ result }: LearntOutcome) => result.trouble?.kind === 'destructive'
  // Such an input runs only once, which does not tell noise from change.
  if (isDestructive(before) || isDestructive(after))
    return isDestructive(before) !== isDestructive(after) || before.result.exitCode !== after.result.exitCode
  if (isUnsteady(before)) return !isUnsteady(after) && isUnlikeAnyRun(before, after)
  if (after.runs.every(before.fits)) return false
  return isUnsteady(after) || !differsOnlyInKindOfId(before, after)
}

/** Noise that could be masked on one side only, or one of the orders that it came in before, is no change. */
function isUnlikeAnyRun(before: LearntOutcome, after: LearntOutcome): boolean {
  if (before.runs.every(({ exitCode }) => exitCode !== after.result.exitCode)) return true
  const sorted = (outcome: string) => tokensOf(outcome).sort().join('')
  const isReordered = before.runs.some(({ outcome }) => sorted(outcome) === sorted(after.result.outcome))
  return !after.varies && !isReordered && !before.runs.some(after.fits)
}

/** A few random ids may hold no letter past `f`, or no dash, by chance. */
function differsOnlyInKindOfId({ result: before }: LearntOutcome, { result: after }: LearntOutcome): boolean {
  const general = (outcome: string) => outcome.replace(/<(hex|id|token)>/g, '<id>')
  const isAsLong = before.unmasked?.length === after.unmasked?.length
  return isAsLong && before.outcome !== after.outcome && general(before.outcome) === general(after.outcome)
}
