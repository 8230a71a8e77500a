import type { StartResults, Verdict } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import { listIds } from '../../test-environment/index.js'
import type { GradeRequest } from '../context.js'
import type { RequiredRun } from '../required/run-required.js'

/** Why a step cannot be called free of regressions: the project has tests, and none of them has ever passed. */
export async function whyUnguarded(
  { context: grader, earlier: ledger }: RequiredRun,
  { startResults: survey }: GradeRequest,
  { proof, suite }: Verdict,
): Promise<string | undefined> {
  if (!survey.whyDead || !suite || proof.length > 0 || ledger.delivered.size > 0) return undefined
  const start = await grader.runtime.store.files(grader.start.tree)
  // A new test of the agent's says nothing of what the old ones were there to guard.
  if (listIds(suite.added).some(({ file }) => file === '' || start.has(file))) return undefined
  return `No test of the project passes, so nothing shows that this step broke nothing. At the start, ${survey.whyDead}`
}

/** What the start tree shows of a suite in which no test passes. `messages` are those of its failed or skipped tests. */
export function describeDeadSuite(
  { problems }: Pick<StartResults, 'problems'>,
  messages: string[],
): string | undefined {
  const [cause] = [...problems.map(({ file, message }) => `${file ?? 'the runner'}: ${message}`), ...messages]
  return cause && clip(oneLine(cause), 500)
}
