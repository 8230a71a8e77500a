import type { SuitePart } from '../../runners/index.js'
import { type Failure, type Files, filterFiles, overlayFiles, type Verdict } from '../../store/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { runOrBlame } from '../failures/blame.js'
import { unrunnableTests } from '../failures/unrunnable.js'
import type { StepEdits } from '../protection/step-edits.js'
import type { RequiredRun } from '../required/run-required.js'
import { testFilesOf } from '../trees/grading-trees.js'
import { runAlways } from './always.js'
import { type DeliveredSuite, runDeliveredSuite } from './delivered-suite.js'
import { runLaterLinters } from './linters.js'
import { requiredParts } from './test-command-parts.js'

/** How the project's own tests and `always` fare on the tree that the branch will have. */
export interface BranchResult extends Pick<DeliveredSuite, 'failures' | 'lost' | 'flaky'> {
  files: Files
  /** Absent where the project's own tests did not run. */
  delivered?: DeliveredSuite
  /** The linters that an earlier step added or mended. */
  linters: SuitePart[]
  changes: Pick<Verdict, 'suite' | 'linters' | 'delivers' | 'overwritten'>
  notes: string[]
  /** Why a person must decide. */
  doubt?: string
}

export async function runBranch(
  first: GradingContext,
  assignment: GradeRequest,
  edits: StepEdits,
  examined: RequiredRun,
): Promise<BranchResult> {
  const { context: grader, trees: layout } = examined
  const suite = grader.hiddenTestsOnly
    ? undefined
    : await runOrBlame(first, assignment, () => runDeliveredSuite(assignment, edits, examined))
  const [delivered, blamed] = suite && 'blamed' in suite ? [undefined, suite.blamed] : [suite, undefined]
  const files = delivered ? withCommittedChecks(assignment, examined, delivered) : layout.asLeft
  const parts = requiredParts(grader, assignment.startResults).filter(({ isLinter }) => isLinter)
  const always = await runAlways(grader, { ...layout, asLeft: files }, assignment.startResults, { parts })
  const later = delivered && (await runLaterLinters(first, delivered.grader, assignment, layout, files))
  const { passing = [], failures: unlinted = [], lost = [] } = later ?? {}
  // The frozen suite has just run, so a runner that is missing is one that only the agent's new tests need.
  const lacksRunner = blamed?.test === unrunnableTests.runner
  const failures: Failure[] = delivered?.failures ?? (blamed && !lacksRunner ? [blamed] : [])
  const overwritten = edits.changed.filter((path) => delivered?.delivers.has(path))
  const { revealed = [] } = delivered ?? {}
  const notes = [
    ...overwritten.map(
      (path) => `The branch gets the sealed version of ${path}. The agent's own is saved under a ref.`,
    ),
    ...(revealed.length > 0
      ? [
          `Of the tests that could not run at the start, these run now and fail, so they are not required: ${revealed.slice(0, 10).join(', ')}`,
        ]
      : []),
  ]
  return {
    notes,
    files,
    delivered,
    failures: [...failures, ...always.failures, ...unlinted],
    lost: [...(delivered?.lost ?? []), ...lost],
    linters: passing.filter(({ command }) => assignment.kept.at(-1)?.verdict.linters?.includes(command)),
    flaky: delivered?.flaky ?? [],
    changes: {
      suite: delivered?.suite,
      ...(passing.length > 0 && { linters: passing.map(({ command }) => command) }),
      ...(overwritten.length > 0 && { overwritten }),
      ...(delivered?.delivers.size && { delivers: Object.fromEntries(delivered.delivers) }),
    },
    doubt: lacksRunner
      ? `The project's new tests cannot be run here, so try them yourself. ${blamed.message}`
      : undefined,
  }
}

/** A check that is committed is on the branch too, so linters see it once every step that names it is done. */
function withCommittedChecks(
  { step }: GradeRequest,
  examined: RequiredRun,
  { delivers, onBranch }: DeliveredSuite,
): Files {
  const { context: grader, earlier: ledger, trees: layout, results } = examined
  const done = [step, ...ledger.steps]
  const others = grader.chain.steps.filter((other) => !done.includes(other))
  const red = [...results.tests.values()].flatMap(({ file, outcome }) => (outcome === 'failed' ? file : []))
  const [due, notYet] = [new Set(done.flatMap(testFilesOf)), new Set([...others.flatMap(testFilesOf), ...red])]
  const checks = filterFiles(onBranch, (path) => due.has(path) && !notYet.has(path))
  return overlayFiles(overlayFiles(layout.asLeft, checks), delivers)
}
