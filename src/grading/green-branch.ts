import { type Files, layOver } from '../store/files.js'
import type { Failure, Verdict } from '../store/verdict.js'
import { runAlways } from './always.js'
import type { Assignment, Grader } from './assignment.js'
import { blaming } from './blame.js'
import { type Delivered, gradeDelivered } from './delivered.js'
import type { Examined } from './examine.js'
import type { StepEdits } from './step-edits.js'
import { requiredParts } from './test-command-parts.js'
import { unrunnable } from './unrunnable.js'

/** How the project's own tests and `always` fare on the tree that the branch will have. */
export interface BranchResult extends Pick<Delivered, 'failures' | 'lost' | 'flaky'> {
  files: Files
  /** Absent where the project's own tests did not run. */
  delivered?: Delivered
  changes: Pick<Verdict, 'suite' | 'delivers' | 'overwritten'>
  notes: string[]
  /** Why a person must decide. */
  doubt?: string
}

export async function gradeBranch(
  first: Grader,
  assignment: Assignment,
  edits: StepEdits,
  examined: Examined,
): Promise<BranchResult> {
  const { grader, layout } = examined
  const suite = grader.hiddenTestsOnly
    ? undefined
    : await blaming(first, assignment, () => gradeDelivered(assignment, edits, examined))
  const [delivered, blamed] = suite && 'blamed' in suite ? [undefined, suite.blamed] : [suite, undefined]
  const files = layOver(layout.left, delivered?.delivers ?? new Map())
  const parts = requiredParts(grader, assignment.survey).filter(({ isLinter }) => isLinter)
  const always = await runAlways(grader, { ...layout, left: files }, assignment.survey, { parts })
  // The frozen suite has just run, so a runner that is missing is one that only the agent's new tests need.
  const lacksRunner = blamed?.test === unrunnable.runner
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
    failures: [...failures, ...always.failures],
    lost: delivered?.lost ?? [],
    flaky: delivered?.flaky ?? [],
    changes: {
      suite: delivered?.suite,
      ...(overwritten.length > 0 && { overwritten }),
      ...(delivered?.delivers.size && { delivers: Object.fromEntries(delivered.delivers) }),
    },
    doubt: lacksRunner
      ? `The project's new tests cannot be run here, so try them yourself. ${blamed.message}`
      : undefined,
  }
}
