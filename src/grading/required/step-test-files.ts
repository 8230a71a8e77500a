import { type Step, testChecksOf } from '../../plan/index.js'
import type { Verdict } from '../../store/index.js'
import { emptyVerdict, type GradingContext, stepsBefore, type TestedContext, testsAtStart } from '../context.js'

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
  for (const check of testChecksOf(step)) {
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

/** Those, and any newer version of an earlier test file that the step brings. */
export function stepTestFiles(context: TestedContext, step: Step): StepTestFile[] {
  const named = namedTestFiles(context, step)
  const unnamed = step.files.map(({ to }) => to).filter((to) => !named.some(({ file }) => file === to))
  if (step.ledger || unnamed.length === 0) return named
  const ofSteps = stepsBefore(context, step).flatMap((other) => namedTestFiles(context, other).map(({ file }) => file))
  const older = new Set([...ofSteps, ...testsAtStart(context).flatMap(Object.keys)])
  return [...named, ...unnamed.filter((file) => older.has(file)).map((file) => ({ file, isNamed: false }))]
}

export function stepTestPaths(context: TestedContext, step: Step): string[] {
  return stepTestFiles(context, step).map(({ file }) => file)
}

/** The verdict of a step whose tests have not run: it names their files, so that later steps require all that is in them. */
export function verdictWithoutResults(context: TestedContext, step: Step): Verdict {
  return { ...emptyVerdict(), tests: Object.fromEntries(stepTestPaths(context, step).map((file) => [file, []])) }
}
