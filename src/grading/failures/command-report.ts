import { type ExecContext, splitIntoSuites } from '../../runners/index.js'
import { groupBy } from '../../support/index.js'
import { type PreparedTree, viewTree } from '../../test-environment/index.js'
import { relevantOutput } from '../../test-results/index.js'

/** A test that failed, or a file that did not load. */
interface ReportedFailure {
  /** Empty for a problem of the whole run. */
  id: string
  message: string
}

/**
 * Runs the tests of a command once more, for a report of what fails. It is empty if the command starts no known runner,
 * or the run gives no report. With no `execContext`, each runner gets the tree afresh.
 */
export async function reportedFailuresOf(
  prepared: PreparedTree,
  command: string,
  execContext?: ExecContext,
): Promise<ReportedFailure[]> {
  const failures: ReportedFailure[] = []
  for (const suite of await splitIntoSuites(command, viewTree(prepared.environment.runtime.store, prepared.files))) {
    const runWhole = (context: ExecContext) => suite.run(context, { all: true, files: [] })
    const run = await (execContext ? runWhole(execContext) : prepared.use(runWhole))
    if (run.kind !== 'ran') return []
    const { tests, problems } = run.report
    for (const { file = '', message, details } of problems) failures.push({ id: file, message: details ?? message })
    for (const { id, outcome, message = '' } of tests) if (outcome === 'failed') failures.push({ id, message })
  }
  return failures
}

/** How a command ended, with the failures of its report in place of its output. */
export function withReportedFailures(exitDescription: string, failures: ReportedFailure[]): string {
  // A problem of the whole run says no more than the command's own output does.
  if (failures.every(({ id }) => id === '')) return exitDescription
  const [ending] = exitDescription.split('\n')
  const entries = [...groupBy(failures, ({ message }) => message)].flatMap(([message, alike]) => {
    const [first, ...others] = alike.map(({ id }) => `FAILED ${id || 'the run'}`)
    return [first, ...(message ? [message.replace(/^/gm, '  ')] : []), ...others]
  })
  return `${ending}\n${relevantOutput(entries.join('\n'))}`
}
