import { testFilesOf } from '../../plan/index.js'
import type { SuitePart } from '../../runners/index.js'
import { type Files, filterFiles, overlayFiles, type Verdict } from '../../store/index.js'
import { listIds, testsWith } from '../../test-environment/index.js'
import { runOrBlame } from '../failures/blame.js'
import { unrunnableTests } from '../failures/unrunnable.js'
import type { RequiredRun } from '../required/run-required.js'
import { requiredParts, runAlways, runLaterLinters } from './always.js'
import { type DeliveredSuite, runDeliveredSuite } from './delivered-suite.js'
import { whyOutsidePackage } from './outside-package.js'
import { redAlwaysBefore } from './red-always.js'

/** How the project's own tests and `always` fare on the tree that the branch will have. */
export interface BranchRun extends Pick<DeliveredSuite, 'failures' | 'lost' | 'flaky'> {
  /** The tree that `always` ran on. */
  files: Files
  /** Absent where the project's own tests did not run. */
  delivered?: DeliveredSuite
  /** The linters that an earlier step added or mended. */
  linters: SuitePart[]
  changes: Pick<Verdict, 'suite' | 'linters' | 'redAlways' | 'delivers' | 'overwritten'>
  notes: string[]
  needsPerson?: string
}

export async function runBranch(run: RequiredRun): Promise<BranchRun> {
  const { grading, edits } = run
  const suite = grading.hiddenTestsOnly ? undefined : await runOrBlame(grading, () => runDeliveredSuite(run))
  const [delivered, blamed] = suite && 'blamed' in suite ? [undefined, suite.blamed] : [suite, undefined]
  const files = delivered ? withCommittedChecks(run, delivered) : run.trees.asLeft
  const trees = { ...run.trees, asLeft: files }
  const parts = requiredParts(grading).filter(({ isLinter }) => isLinter)
  const always = await runAlways(grading, trees, { parts, red: redAlwaysBefore(grading) })
  const changes = grading.startResults.redAlways ? { redAlways: always.stillRed } : {}
  const notes = Object.keys(always.stillRed).map(
    (command) => `\`${command}\` still fails, as it did at the start, so only new errors in it count.`,
  )
  const branch = { files, failures: always.failures, lost: [], flaky: [], linters: [], changes, notes }
  // The frozen suite has just run, so a runner that is missing is one that only the agent's new tests need.
  if (blamed?.test === unrunnableTests.runner) {
    const needsPerson = `The project's new tests cannot be run here, so try them yourself. ${blamed.message}`
    return { ...branch, needsPerson }
  }
  if (!delivered) return { ...branch, failures: [...(blamed ? [blamed] : []), ...always.failures] }

  const linters = await runLaterLinters(delivered.grading, trees)
  const { delivers, revealed } = delivered
  const overwritten = edits.changed.filter((path) => delivers.has(path))
  for (const path of overwritten)
    notes.push(`The branch gets the sealed version of ${path}. The agent's own is saved under a ref.`)
  if (revealed.length > 0) {
    const names = revealed.slice(0, 10).join(', ')
    notes.push(
      `Of the tests that could not run at the start, these run now and fail, so they are not required: ${names}`,
    )
  }
  return {
    notes,
    needsPerson: whyOutsidePackage(run),
    files,
    delivered,
    failures: [...delivered.failures, ...always.failures, ...linters.failures],
    lost: [...delivered.lost, ...linters.lost],
    linters: linters.stillPassing,
    flaky: delivered.flaky,
    changes: {
      ...changes,
      suite: delivered.suite,
      ...(linters.passing.length > 0 && { linters: linters.passing }),
      ...(overwritten.length > 0 && { overwritten }),
      ...(delivers.size > 0 && { delivers: Object.fromEntries(delivers) }),
    },
  }
}

/** Why a step cannot be called free of regressions: the project has tests, and none of them has ever passed. */
export function whyUnguarded({ grading, earlier, verdict }: RequiredRun, { changes }: BranchRun): string | undefined {
  const { whyDead } = grading.startResults
  if (!whyDead || !changes.suite || verdict.proof.length > 0 || earlier.delivered.size > 0) return undefined
  // A new test of the agent's says nothing of what the old ones were there to guard.
  if (listIds(changes.suite.added).some(({ file }) => file === '' || grading.startFiles.has(file))) return undefined
  return `No test of the project passes, so nothing shows that this step broke nothing. At the start, ${whyDead}`
}

/** A check that is committed is on the branch too, so linters see it once every step that names it is done. */
function withCommittedChecks(run: RequiredRun, { delivers, onBranch }: DeliveredSuite): Files {
  const { grading, earlier, trees, results } = run
  const done = [grading.step, ...earlier.steps]
  const others = grading.chain.steps.filter((other) => !done.includes(other))
  const due = new Set(done.flatMap(testFilesOf))
  const notYet = new Set([...others.flatMap(testFilesOf), ...testsWith(results, 'failed').map(({ file }) => file)])
  const checks = filterFiles(onBranch, (path) => due.has(path) && !notYet.has(path))
  return overlayFiles(overlayFiles(trees.asLeft, checks), delivers)
}
