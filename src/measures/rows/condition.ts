import { type Failure, suiteOwner, type Verdict } from '../../store/verdict.js'

/** What is wrong with a tree, as far as its verdict tells. */
export interface Condition {
  /** The names of all that fails, files included. */
  names: Set<string>
  /** The failures, without a file whose tests are among them. */
  tests: Failure[]
  /** The steps that they belong to, and the suite. */
  owners: Set<string>
  /** False when the tree could not be set up or built, so that no test ran. */
  hasRun: boolean
}

export const sound: Condition = { names: new Set(), tests: [], owners: new Set(), hasRun: true }

/** A check that names no tests goes by its step. */
export const nameOf = ({ test, step }: Failure) => test || `the checks of ${step}`

export const fileOf = (name: string) => name.split(/::| > /, 1)[0] ?? ''

export function conditionOf(verdict: Verdict, step: string, base: Condition): Condition {
  // Nobody approves edits to the tests in a benchmark, so what fails without them has failed.
  const failures = verdict.needsApproval?.failures ?? verdict.failures
  if (failures.length === 0) return sound
  const hasRun = didRun(verdict, failures)
  const names = failures.map(nameOf)
  const files = new Set(names.filter((name) => fileOf(name) !== name).map(fileOf))
  const owners = failures.map((failure) => failure.step)
  return {
    names: new Set(names),
    tests: failures.filter((failure) => !files.has(nameOf(failure))),
    owners: new Set(hasRun ? owners : [...base.owners, ...owners, step]),
    hasRun,
  }
}

/** A tree that does not build has one failure, the suite's, and says nothing of the step's own tests. */
function didRun({ proof, tests }: Verdict, failures: Failure[]): boolean {
  const namesTests = Object.values(tests).some((ids) => ids.length > 0)
  return proof.length > 0 || namesTests || failures.some(({ step }) => step !== suiteOwner)
}

/** Whether something that passed on `base` fails now. */
export function regresses(condition: Condition, step: string, base: Condition): boolean {
  const failedBefore = (name: string) => base.names.has(name) || base.names.has(fileOf(name))
  return base.hasRun && condition.tests.some((failure) => failure.step !== step && !failedBefore(nameOf(failure)))
}
