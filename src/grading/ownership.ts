import type { Step } from '../chain/chain.js'
import { type Probe, type Survey, suiteOwner } from '../store/verdict.js'
import { idSet, namesTest, type TestRef } from './ids.js'
import type { Ledger } from './ledger.js'
import type { OwnFile } from './own-files.js'
import type { Results, Tested } from './run-tests.js'

/** All that decides which tests a snapshot must pass. */
export interface Demands {
  step: Step
  survey: Survey
  ledger: Ledger
  ownFiles: OwnFile[]
  probe: Probe
  /** Whether a test in one of the step's files belongs to a step that is not in force. */
  isForeign(test: TestRef): boolean
  /** Tests of the step's own version of a file, where a later step's version is the one laid. */
  displaced: TestRef[]
  /** Files of the test surface that are graded in the agent's version. */
  adopted: Set<string>
  /** Whether a person will review the agent's edits, so that suite tests may disappear. */
  isReviewed: boolean
  /** Whether the agent cannot have written a file. */
  isFrozen(file: string): boolean
  isInTree(file: string): boolean
}

export function requiredByName({ step, ownFiles }: Demands): TestRef[] {
  if (step.ledger) return step.ledger.added.filter(({ owner }) => owner === step.id)
  return (step.required ?? []).map((id) => ({ id, file: ownFiles.find(({ file }) => id.startsWith(file))?.file ?? '' }))
}

export function ownTest(results: Results, demands: Demands): (test: TestRef) => boolean {
  const { step, survey, ledger, probe, ownFiles } = demands
  const named = step.required && new Set(step.required)
  const [redAtStart, skippedAtStart, failedBefore] = [idSet(survey.failed), idSet(survey.skipped), idSet(probe.failed)]
  const withNewTests = new Set(
    [...results.tests.values()].filter(({ id }) => !ledger.known.has(id)).map(({ file }) => file),
  )
  return (test) => {
    if (named) return named.has(test.id)
    const result = results.tests.get(test.id)
    const own = ownFiles.find(({ file }) => file === test.file)
    // A report that names no files leaves only novelty to tell the step's tests by.
    const isNovel =
      !demands.isInTree(test.file) &&
      !ledger.known.has(test.id) &&
      ownFiles.some(({ file }) => result?.suite.canRun(file) ?? true)
    if (!own) return isNovel
    if (own.only ? !own.only.some((name) => namesTest(name, test.id)) : demands.isForeign(test)) return false
    if (own.only || result?.outcome === 'passed') return true
    if (result?.outcome === 'skipped') {
      return !(skippedAtStart.has(test.id) && !failedBefore.has(test.id)) && !ledger.isRetiredTest(test.id)
    }
    // A suite test that was red at the start stays excused, unless the file has nothing else to ask for.
    return !(redAtStart.has(test.id) && !ledger.required.has(test.id) && withNewTests.has(test.file))
  }
}

export function namesAny({ file, only }: OwnFile, own: TestRef[], tests: Tested[], demands: Demands): boolean {
  const namesFiles = tests.some((test) => test.file === file) || own.every((test) => demands.isInTree(test.file))
  const ids = own.filter((test) => (namesFiles ? test.file === file : !demands.isInTree(test.file))).map(({ id }) => id)
  return only ? only.every((name) => ids.some((id) => namesTest(name, id))) : ids.length > 0
}

/** A test that nobody has seen before is still required where the agent cannot have added it, or was asked to. */
export function ownerOfNewcomer(test: Tested, demands: Demands): string | undefined {
  const { ledger, survey, ownFiles, adopted } = demands
  const waiting = ledger.unnamed.find(({ file }) => file === test.file)
  if (waiting && !ledger.known.has(test.id) && !demands.isForeign(test)) return waiting.step.id
  if (test.outcome !== 'failed' || ownFiles.some(({ file }) => file === test.file)) return undefined
  if (adopted.has(test.file)) return survey.failed[test.file]?.includes(test.id) ? undefined : suiteOwner
  const wasSkipped = survey.skipped[test.file]?.includes(test.id)
  const isRetired =
    (ledger.known.has(test.id) && !wasSkipped) || ledger.isRetiredFile(test.file) || ledger.isRetiredTest(test.id)
  const isInSuite = (wasSkipped || Object.hasOwn(survey.passed, test.file)) && demands.isFrozen(test.file)
  return isInSuite && !isRetired && !demands.isForeign(test) ? suiteOwner : undefined
}
