import { posix } from 'node:path'
import { type Failure, notRun, suiteOwner, type Verdict } from '../../store/index.js'

/** What is wrong with a tree, as far as its verdict tells. */
export interface TreeCondition {
  /** The names of all that fails, files included. */
  names: Set<string>
  /** The failures, without a file whose tests are among them. */
  tests: Failure[]
  /** The steps that they belong to, and the suite. */
  owners: Set<string>
  /** False when the tree could not be set up or built, so that no test ran. */
  hasRun: boolean
  /** Test files that have not loaded since their step brought them. */
  awaited: string[]
}

export const noFailures: TreeCondition = { names: new Set(), tests: [], owners: new Set(), hasRun: true, awaited: [] }

/** A check that names no tests goes by its step. */
export const failureName = ({ test, step }: Failure) => test || `the checks of ${step}`

/** `unloaded` are the step's test files that did not load before its work. */
export function treeCondition(verdict: Verdict, step: string, base: TreeCondition, unloaded: string[]): TreeCondition {
  const all = unapprovedFailures(verdict)
  if (all.length === 0) return noFailures
  const hasRun = didRun(verdict, all)
  const awaited = [...new Set([...base.awaited, ...unloaded])].filter(
    (file) => !hasRun || all.some(({ test }) => test === file),
  )
  const failures = withoutBlockedTests(all, awaited, (failure) => failure.step === step || failsIn(base, failure))
  const filesWithTests = new Set(failures.flatMap(({ test }) => (fileOf(test) === test ? [] : fileOf(test))))
  const tests = failures.filter(({ test }) => !filesWithTests.has(test))
  // A file stands for all its tests, which an awaited one must not do once it names those that are known to fail.
  const named = failures.filter(({ test }) => !(filesWithTests.has(test) && awaited.includes(test)))
  const owners = [...named, ...all.filter((failure) => failure.step === step)].map((failure) => failure.step)
  return {
    names: new Set(named.map(failureName)),
    tests,
    owners: new Set(hasRun ? owners : [...base.owners, ...owners, step]),
    hasRun,
    awaited,
  }
}

/** Nobody approves edits to the tests in a benchmark, so what fails without them has failed. */
const unapprovedFailures = ({ needsApproval, failures }: Verdict) => needsApproval?.failures ?? failures

/** What fails in a tree, with all that the step is not to blame for marked as inherited. */
export function assignBlame(verdict: Verdict, step: string, base: TreeCondition, now: TreeCondition): Failure[] {
  const [fresh, failing] = [new Set(failuresSince(base, now)), new Set(now.tests)]
  return unapprovedFailures(verdict).flatMap((failure): Failure | [] => {
    if (failure.step === step || !now.hasRun || fresh.has(failure)) return { ...failure, inherited: undefined }
    return failing.has(failure) ? { ...failure, inherited: true } : []
  })
}

/** A tree that does not build has one failure, the suite's, and says nothing of the step's own tests. */
function didRun({ proof, tests }: Verdict, failures: Failure[]): boolean {
  const namesTests = Object.values(tests).some((ids) => ids.length > 0)
  return proof.length > 0 || namesTests || failures.some(({ step }) => step !== suiteOwner)
}

export function failsIn({ names }: TreeCondition, failure: Failure): boolean {
  return names.has(failureName(failure)) || names.has(fileOf(failure.test))
}

/** What fails now and did not `before`. If nothing ran then, that cannot be told. */
export function failuresSince(before: TreeCondition, now: TreeCondition): Failure[] {
  return before.hasRun ? now.tests.filter((failure) => !failsIn(before, failure)) : []
}

export const fileOf = (name: string) => name.split(/::| > /, 1)[0] ?? ''

/** What is compiled with a test file, and so cannot run without it. */
function unitOf(file: string): string {
  if (file.endsWith('.go')) return posix.dirname(file)
  return /\.(java|kt)$/.test(file) ? 'the JVM tests' : file
}

/**
 * A step's new tests often do not load or compile until its work is done, and the older tests beside them cannot run
 * either. That is one miss, and says nothing of those tests. This leaves them out, so that they stand as they did.
 * `awaited` are the files that have not loaded since their step brought them.
 */
function withoutBlockedTests(
  failures: Failure[],
  awaited: string[],
  isKnownToFail: (failure: Failure) => boolean,
): Failure[] {
  if (awaited.length === 0) return failures
  const units = new Set(awaited.map(unitOf))
  const isFile = ({ test }: Failure) => test === fileOf(test)
  const isBlocked = (failure: Failure) =>
    units.has(unitOf(fileOf(failure.test))) &&
    !awaited.includes(failure.test) &&
    (isFile(failure) || failure.message === notRun)
  return failures.filter((failure) => !isBlocked(failure) || (!isFile(failure) && isKnownToFail(failure)))
}
