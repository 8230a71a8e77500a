import type { Step } from '../../plan/index.js'
import type { StartResults } from '../../store/index.js'
import { namesTest } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'

/** A file that holds tests of a step. */
export interface StepTestFile {
  file: string
  /** The names of the step's tests in it, when the others are not the step's. */
  only?: string[]
  /** False for a newer version of an earlier test file that no check of the step names. */
  isNamed: boolean
}

/** The test files that a step's checks name. */
export function namedTestFiles({ suites }: Pick<GradingContext, 'suites'>, step: Step): StepTestFile[] {
  const named = new Map<string, StepTestFile>()
  for (const check of step.checks) {
    if (check.kind !== 'tests') continue
    // A folder or a glob also brings helpers and data.
    const recognised = check.files.filter((file) =>
      suites.some((suite) => suite.canRun(file) && suite.isTestFile(file)),
    )
    const runnable = check.files.filter((file) => suites.some((suite) => suite.canRun(file)))
    for (const file of [recognised, runnable].find(({ length }) => length > 0) ?? check.files) {
      const earlier = named.get(file)
      const isWhole = check.only === undefined || (earlier && !earlier.only)
      named.set(file, { file, only: isWhole ? undefined : [...(earlier?.only ?? []), check.only ?? ''], isNamed: true })
    }
  }
  return [...named.values()]
}

export function stepTestFiles(grader: GradingContext, step: Step, survey: StartResults): StepTestFile[] {
  const { steps } = grader.chain
  const named = namedTestFiles(grader, step)
  if (step.ledger) return named
  const earlier = steps
    .slice(0, steps.indexOf(step))
    .flatMap((other) => namedTestFiles(grader, other).map(({ file }) => file))
  const older = new Set([...earlier, ...[survey.passed, survey.failed, survey.skipped].flatMap(Object.keys)])
  const renewed = step.files.map(({ to }) => to).filter((to) => older.has(to) && !named.some(({ file }) => file === to))
  return [...named, ...renewed.map((file) => ({ file, isNamed: false }))]
}

/** Whether a step's checks pick a test out by name, rather than by its file. */
export function picksOut(step: Step, file: string, id: string): boolean {
  if (step.required) return step.required.includes(id)
  return step.checks.some(
    (check) => check.kind === 'tests' && check.only && check.files.includes(file) && namesTest(check.only, id),
  )
}
