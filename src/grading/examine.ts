import type { ServiceFailure } from '../environment/services/service.js'
import { type Failure, suiteOwner, type Verdict } from '../store/verdict.js'
import { runAlways } from './always.js'
import { type Assignment, emptyVerdict, type Grader } from './assignment.js'
import { demandsOf, type Submission } from './demands.js'
import { examineChecks, type Found } from './examine-checks.js'
import { findFlaky, type Suspect } from './flaky.js'
import { groupIds } from './ids.js'
import { judgeTests } from './judge-tests.js'
import { layOut, stepsInForce } from './layout.js'
import { blameOutages, failureOf } from './outages.js'
import { runTests } from './run-tests.js'
import { scrubber } from './scrub.js'
import type { Stage } from './stage.js'
import { checkStage } from './stages.js'

/** Runs everything that a snapshot must pass, under one version of the test surface. */
export async function examine(grader: Grader, assignment: Assignment, submission: Submission): Promise<Verdict> {
  const { step, kept, survey } = assignment
  const layout = await layOut(grader, { ...submission, steps: stepsInForce(grader, kept, step), held: survey.held })
  const demands = await demandsOf(grader, assignment, submission, layout)
  const stage = await checkStage(grader, layout, survey)
  const { ledger, ownFiles } = demands
  const verdict: Verdict = { ...emptyVerdict(), adopted: submission.adopted }
  const scrub = await scrubber(grader, layout.sealed)

  await stage.enter(async () => {})
  if (stage.buildFailure) {
    const failure = {
      test: `build: ${grader.chain.settings.build}`,
      step: suiteOwner,
      message: scrub(stage.buildFailure),
    }
    return { ...verdict, tests: Object.fromEntries(ownFiles.map(({ file }) => [file, []])), failures: [failure] }
  }

  const { broken, unwritten } = await blameOutages(grader, assignment, stage)
  const told = (outages: ServiceFailure[]) =>
    outages.map((each) => failureOf({ ...each, message: scrub(each.message) }))
  if (broken.length > 0) {
    return { ...verdict, tests: Object.fromEntries(ownFiles.map(({ file }) => [file, []])), failures: told(broken) }
  }

  const known = [...new Set([...ledger.required.values(), ...ledger.unnamed].map(({ file }) => file))]
  const isFoundAnyway = (file: string) => Object.hasOwn(survey.passed, file) && !layout.sealed.has(file)
  const results = await runTests(grader, stage, {
    whole: grader.suites.filter(({ required }) => required),
    files: [...ownFiles.map(({ file }) => file), ...known.filter((file) => !isFoundAnyway(file))],
    known,
  })
  const tests = judgeTests(results, demands)
  const found: Found[] = tests.findings.map(({ subject, ...failure }) => {
    const mayRerun = subject && failure.step !== step.id && !results.timedOut
    return mayRerun ? { ...failure, suspect: { test: subject, isMissing: !results.tests.has(subject.id) } } : failure
  })
  const { found: more, ...checks } = await examineChecks(grader, assignment, {
    stage,
    layout,
    probe: submission.probe,
    earlier: ledger.steps,
  })
  found.push(...more)

  const isInherited = inheritedTest(assignment)
  const suspects = found.flatMap((failure) => (failure.suspect && !isInherited(failure) ? failure.suspect : []))
  const flaky = new Set<Suspect | undefined>(await findFlaky(grader, assignment, stage, suspects))
  const failures = [
    ...tampering(stage, step.id),
    ...found.filter(({ suspect }) => !flaky.has(suspect)),
    ...(await runAlways(grader, layout, survey)).failures,
  ]
  // Where checks fail, the log of a service that was not there for them is likely to say why.
  if (failures.length > 0) failures.push(...told([...stage.down.values(), ...stage.crashed.values()]))
  const rank = ({ step: owner }: Failure) => (owner === step.id ? 0 : owner === suiteOwner ? 2 : 1)
  return {
    ...verdict,
    ...checks,
    proof: [...tests.proof, ...checks.proof],
    notes: [...checks.notes, ...unwritten.map(({ name }) => `The service ${name} does not start yet.`)],
    failures: failures
      .toSorted((a, b) => rank(a) - rank(b))
      .map((failure, index) => ({
        test: failure.test,
        step: failure.step,
        message: scrub(failure.message, index),
        ...(isInherited(failure) && { inherited: true }),
      })),
    flaky: found.filter(({ suspect }) => flaky.has(suspect)).map(({ test }) => test),
    tests: { ...Object.fromEntries(tests.unnamed.map((file) => [file, []])), ...groupIds(tests.own) },
    joined: groupIds(tests.joined),
    retired: tests.retired,
  }
}

/** Under a policy that carries on, the tree that a step starts from may have failures of its own. */
function inheritedTest({ step, base, kept }: Assignment): (failure: Failure) => boolean {
  const last = kept.at(-1)
  const older = new Set(last?.tree === base ? last.verdict.failures.map(({ test }) => test) : [])
  return ({ test, step: owner }) => owner !== step.id && (older.has(test) || older.has(test.split(/::| > /)[0] ?? ''))
}

function tampering(stage: Stage, step: string): Failure[] {
  const message = 'was rewritten or removed while the checks ran. Nothing may change a test or a sealed file.'
  return [...stage.tampered].map((test) => ({ test, step, message }))
}
