import {
  nameSteps,
  type PullOptions,
  publishPullRequest,
  readReportModel,
  ungradedNote,
} from '../../../report/index.js'
import { findRun } from '../../../run/index.js'
import { oneLine, someOf } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'

export async function pr(id: string | undefined, options: OutputOptions & PullOptions): Promise<void> {
  const model = readReportModel(await findRun(process.cwd(), id))
  const published = await publishPullRequest(model, options)
  const { url, action, remote, branch, tests, ungraded } = published
  const { uncommitted, steps } = model.summary
  const unaccepted = steps.filter(({ pendingCommit }) => pendingCommit !== null)
  const lines = [
    `Pushed ${branch} to ${remote}.`,
    unaccepted.length > 0 && `Not accepted yet, and so not pushed: ${nameSteps(unaccepted, steps)}.`,
    uncommitted.length > 0 && `Its first commit holds the edits that you had not committed: ${someOf(uncommitted, 6)}`,
    ungraded > 0 && ungradedNote(ungraded),
    tests.added.length > 0 && `Its last commit adds the sealed tests: ${someOf(tests.added, 6)}`,
    options.withTests && tests.added.length === 0 && 'There was no sealed test to add that the branch lacks.',
    tests.leftOut.length > 0 &&
      `Left out, since steps that were not accepted have tests there too: ${someOf(tests.leftOut, 6)}`,
    `${action === 'created' ? 'Opened' : 'Updated'} ${oneLine(url)}`,
  ]
  printResult(options, published, () => lines.filter(Boolean).join('\n'))
}
