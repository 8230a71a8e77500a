import type { SuitePart } from '../../runners/index.js'
import { type Failure, type Files, suiteOwner } from '../../store/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import type { GradingTrees } from '../trees/grading-trees.js'
import { prepareForAlways } from '../trees/prepare.js'
import { partsOfTestCommand, runParts } from './test-command-parts.js'

/** The linters and type checks of the test command that the start tree lacked or failed. */
export interface LaterLinters {
  passing: SuitePart[]
  failures: Failure[]
  /** Those that the step has taken out of the test command. */
  lost: Failure[]
}

/** A linter guards from the step that adds or mends it, as a test does. `delivered` has the suites of `files`. */
export async function runLaterLinters(
  first: GradingContext,
  delivered: GradingContext,
  { kept, startResults: survey }: GradeRequest,
  layout: GradingTrees,
  files: Files,
): Promise<LaterLinters> {
  const required = kept.at(-1)?.verdict.linters ?? []
  const all = await partsOfTestCommand(delivered)
  const linters = all.filter(({ isLinter, command }) => isLinter && !survey.parts?.includes(command))
  const lost = required
    .filter((command) => !linters.some((linter) => linter.command === command))
    .map((test) => ({ test, step: suiteOwner, message: 'is no longer part of the test command' }))
  if (linters.length === 0) return { passing: [], failures: [], lost }

  const failures = await runParts(await prepareForAlways(delivered, { ...layout, asLeft: files }, survey), linters)
  const atStart = first.suites.flatMap(({ parts = [] }) => parts.map(({ command }) => command))
  return {
    passing: linters.filter(({ command }) => !failures.some(({ test }) => test === command)),
    failures: failures.filter(({ test }) => required.includes(test) || !atStart.includes(test)),
    lost,
  }
}
