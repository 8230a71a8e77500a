import { notRun, suiteOwner } from '../store/verdict.js'
import { idSet, listIds, type TestRef } from './ids.js'
import type { RequiredTest } from './ledger.js'
import { type Demands, namesAny, ownerOfNewcomer, ownTest, requiredByName } from './ownership.js'
import type { Results, SuiteProblem, Tested } from './run-tests.js'

export interface Finding {
  test: string
  step: string
  message: string
  /** Set when it is one test's failure, which could be run again. */
  subject?: TestRef
}

export interface TestFindings {
  findings: Finding[]
  proof: string[]
  own: TestRef[]
  /** Files of the step that named none of their tests. */
  unnamed: string[]
  joined: TestRef[]
  retired: string[]
}

/** Holds a report against what is required. Only a test that the report names as passed has passed. */
export function judgeTests(results: Results, demands: Demands): TestFindings {
  const { step, ledger, probe, ownFiles, adopted } = demands
  if (step.ledger) return judgeListed(results, demands)
  const tests = [...results.tests.values()]
  const isBroken = (file: string) =>
    results.problems.some((problem) => problem.file === undefined || problem.file === file)
  const [passedBefore, failedBefore] = [idSet(probe.passed), idSet(probe.failed, probe.skipped)]
  const isOwn = ownTest(results, demands)
  const expected = [
    ...listIds(probe.passed),
    ...listIds(probe.failed),
    ...demands.displaced,
    ...requiredByName(demands),
  ]
  const own = new Map([...expected.filter(isOwn), ...tests.filter(isOwn)].map(({ id, file }) => [id, { id, file }]))

  const required = new Map<string, RequiredTest>()
  const retired: string[] = []
  for (const test of ledger.required.values()) {
    const outcome = results.tests.get(test.id)?.outcome
    const isGone = outcome === undefined && !isBroken(test.file)
    // The step's newer version of a file speaks for the tests that it no longer has.
    const isDropped = isGone && !own.has(test.id) && ownFiles.some(({ file }) => file === test.file)
    const isEditedAway = adopted.has(test.file) ? isGone || outcome === 'skipped' : demands.isReviewed && isGone
    if (isDropped || (isEditedAway && test.owner === suiteOwner)) retired.push(test.id)
    else required.set(test.id, test)
  }
  for (const test of own.values()) {
    const isHeld = required.get(test.id)?.owner === suiteOwner && Object.hasOwn(demands.survey.held, test.file)
    if (!required.has(test.id) || failedBefore.has(test.id) || isHeld)
      required.set(test.id, { ...test, owner: step.id })
  }
  for (const test of tests.filter(({ id }) => !required.has(id))) {
    const owner = ownerOfNewcomer(test, demands)
    if (owner) required.set(test.id, { id: test.id, file: test.file, owner })
  }

  const unnamed = ownFiles.filter(
    (file) => file.isNamed && !step.required && !namesAny(file, [...own.values()], tests, demands),
  )
  const findings = [
    ...results.problems.flatMap((problem) => problemFinding(problem, [...required.values()], demands)),
    ...[
      ...unnamed.map((entry) => ({ ...entry, step })),
      ...ledger.unnamed.filter(({ file }) => !tests.some((test) => test.file === file)),
    ]
      .filter(({ file }) => !results.problems.some((problem) => problem.file === file))
      .map(({ file, step: { id } }) => ({
        test: file,
        step: id,
        message: 'none of the tests that the plan names ran in this file',
      })),
    ...[...required.values()].flatMap((test) => testFinding(test, results.tests.get(test.id), isBroken(test.file))),
  ]
  const failedToLoad = (test: TestRef) =>
    probe.broken.includes(test.file) || (!demands.isInTree(test.file) && probe.broken.length > 0)
  const isProof = (test: TestRef) =>
    results.tests.get(test.id)?.outcome === 'passed' &&
    !passedBefore.has(test.id) &&
    (failedBefore.has(test.id) || failedToLoad(test))
  return {
    findings,
    proof: [...own.values()].filter(isProof).map(({ id }) => id),
    own: [...own.values()].filter(({ id }) => required.get(id)?.owner === step.id),
    unnamed: unnamed.map(({ file }) => file),
    joined: tests.filter(
      ({ id, file, outcome }) => adopted.has(file) && outcome === 'passed' && !ledger.required.has(id) && !own.has(id),
    ),
    retired,
  }
}

/** Where steps list their tests, those alone decide, and no edit of the agent's retires one. */
function judgeListed(results: Results, demands: Demands): TestFindings {
  const { step, ledger, probe } = demands
  const required = [...ledger.required.values()]
  const unmet = required.filter(({ id }) => results.tests.get(id)?.outcome !== 'passed')
  const concerns = ({ file }: SuiteProblem, test: TestRef) =>
    file === undefined || test.file === '' || file === test.file
  const causes = results.problems.flatMap((problem) => {
    const owners = unmet.filter((test) => concerns(problem, test)).map(({ owner }) => owner)
    const owner = owners.includes(step.id) ? step.id : owners[0]
    return owner === undefined
      ? []
      : { test: problem.file ?? problem.suite.name, step: owner, message: problem.message }
  })
  const isBroken = (test: TestRef) => results.problems.some((problem) => concerns(problem, test))
  const own = requiredByName(demands).map(({ id, file }) => ({ id, file }))
  const passedBefore = idSet(probe.passed)
  return {
    findings: [...causes, ...unmet.flatMap((test) => testFinding(test, results.tests.get(test.id), isBroken(test)))],
    proof: own.map(({ id }) => id).filter((id) => results.tests.get(id)?.outcome === 'passed' && !passedBefore.has(id)),
    own,
    unnamed: [],
    joined: [],
    retired: [],
  }
}

function problemFinding({ file, message, suite }: SuiteProblem, required: RequiredTest[], demands: Demands): Finding[] {
  const { step, survey, ownFiles, ledger, adopted } = demands
  const test = file ?? suite.name
  if (ownFiles.some((own) => own.file === file)) return [{ test, step: step.id, message }]
  if (survey.problems.some((old) => old.file === file && old.message === message)) return []
  if (file === undefined) return [{ test, step: suite.required ? suiteOwner : step.id, message }]
  const owner =
    required.find((other) => other.file === file)?.owner ??
    ledger.unnamed.find((other) => other.file === file)?.step.id ??
    (adopted.has(file) ? suiteOwner : undefined)
  return owner === undefined ? [] : [{ test, step: owner, message }]
}

function testFinding({ id, file, owner }: RequiredTest, result: Tested | undefined, isBroken: boolean): Finding[] {
  if (result?.outcome === 'passed') return []
  const lead = {
    failed: result?.message ? '' : 'failed',
    flaky: 'passed only on a retry',
    skipped: 'was skipped, which is not a pass',
    missing: isBroken ? notRun : 'is missing from the report',
  }[result?.outcome ?? 'missing']
  return [{ test: id, step: owner, message: [lead, result?.message].filter(Boolean).join('\n'), subject: { id, file } }]
}
