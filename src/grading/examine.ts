import { takeFrom } from '../store/files.js'
import { type Failure, type Probe, suiteOwner, type Verdict } from '../store/verdict.js'
import { type Assignment, emptyVerdict, type Grader } from './assignment.js'
import { blaming } from './blame.js'
import { compareResults } from './compare-results.js'
import { demandsOf, type Submission } from './demands.js'
import { examineChecks, type Found } from './examine-checks.js'
import { findFlaky, type Suspect } from './flaky.js'
import { groupIds } from './ids.js'
import { type Layout, layersBefore, layOut, sealedFiles, stepsInForce } from './layout.js'
import type { Ledger } from './ledger.js'
import { blameOutages, failureOf } from './outages.js'
import { ownFilesOf } from './own-files.js'
import { confirmProof } from './proof.js'
import { provingTests, requiredTests } from './required-tests.js'
import { type Results, runTests } from './run-tests.js'
import { scrubber } from './scrub.js'
import type { Stage } from './stage.js'
import { checkStage } from './stages.js'
import type { StepEdits } from './step-edits.js'
import { graderAfter } from './succession.js'

/** What the checks and the frozen suite found on a tree that could be installed, built and served. */
export interface Examined {
  ran: true
  verdict: Verdict
  grader: Grader
  layout: Layout
  ledger: Ledger
  results: Results
}

interface Examination {
  tree: string
  probe: Probe
  edits: StepEdits
  /** Whether to take the whole test surface as the agent left it, for a person to approve. */
  isReviewed: boolean
}

/** Runs the step's checks, those of earlier steps and the suite, under one version of the test surface. */
export async function examine(
  first: Grader,
  assignment: Assignment,
  { tree, probe, edits, isReviewed }: Examination,
): Promise<Examined | { ran: false; verdict: Verdict }> {
  const { step, kept, survey } = assignment
  const { snapshot, changed } = edits
  const adopted = isReviewed ? edits.unfrozen : edits.allowed
  const grader = await graderAfter(first, [...kept, { step: step.id, tree, verdict: { adopted, unpins: isReviewed } }])
  const submission = {
    snapshot,
    frozen: takeFrom(edits.frozen, snapshot, adopted),
    adopted,
    isReviewed,
    changed,
    probe,
  }
  const found = await blaming(first, assignment, () => runUnder(grader, assignment, submission))
  if ('verdict' in found) return found
  const tests = Object.fromEntries(ownFilesOf(grader, step, survey).map(({ file }) => [file, []]))
  const retired = step.ledger?.retired ?? []
  const failures = await reported(grader, assignment, 'blamed' in found ? [found.blamed] : found.failures)
  return { ran: false, verdict: { ...emptyVerdict(), adopted, tests, retired, failures } }
}

async function runUnder(
  grader: Grader,
  assignment: Assignment,
  submission: Submission,
): Promise<Examined | { failures: Failure[] }> {
  const { step, kept, survey } = assignment
  const layout = await layOut(grader, { ...submission, steps: stepsInForce(grader, kept, step), held: survey.held })
  const demands = await demandsOf(grader, assignment, submission, layout)
  const stage = await checkStage(grader, layout, survey)
  const { ledger, ownFiles, adopted } = demands
  await stage.enter(async () => {})
  if (stage.buildFailure) return { failures: buildFailure(grader, stage) }
  const { broken, unwritten } = await blameOutages(grader, assignment, stage)
  if (broken.length > 0) return { failures: broken.map(failureOf) }

  const known = [...new Set([...ledger.required.values(), ...ledger.unnamed].map(({ file }) => file))]
  const isFoundAnyway = (file: string) => Object.hasOwn(survey.passed, file) && !layout.sealed.has(file)
  const wanted = {
    whole: grader.suites.filter(({ required }) => required),
    files: [...ownFiles.map(({ file }) => file), ...known.filter((file) => !isFoundAnyway(file))],
    known,
  }
  const results = await runTests(grader, stage, wanted)
  const required = requiredTests(demands, results)
  const found: Found[] = compareResults(required, results, step.id).map(({ subject, ...failure }) => {
    const mayRerun = subject && failure.step !== step.id && !results.timedOut
    return mayRerun ? { ...failure, suspect: { test: subject, isMissing: !results.tests.has(subject.id) } } : failure
  })
  const { found: more, ...checks } = await examineChecks(grader, assignment, {
    stage,
    probe: submission.probe,
    earlier: ledger.steps,
  })
  found.push(...more)

  const isInherited = inheritedTest(assignment)
  const suspects = found.flatMap((failure) => (failure.suspect && !isInherited(failure) ? failure.suspect : []))
  const accepted = await layersBefore(grader, assignment)
  const flaky = new Set<Suspect | undefined>(await findFlaky(grader, assignment, stage, suspects, accepted))
  const failures: Failure[] = found.filter(({ suspect }) => !flaky.has(suspect))
  const proof = provingTests(demands, required.own, results)
  // A mined step's tests were shown to be steady when it was mined.
  if (failures.length === 0 && proof.length + checks.proof.length > 0 && !step.ledger)
    failures.push(...(await confirmProof(grader, assignment, { layout, wanted, proof })))
  failures.unshift(...tampering(stage, step.id))
  // Where checks fail, the log of a service that was not there for them is likely to say why.
  const outages = failures.length > 0 ? [...stage.down.values(), ...stage.crashed.values()] : []

  const own = new Set(required.own.map(({ id }) => id))
  const joined = [...results.tests.values()].filter(
    ({ id, file, outcome }) =>
      !step.ledger && adopted.has(file) && outcome === 'passed' && !ledger.required.has(id) && !own.has(id),
  )
  const silent = required.files.filter(({ owner }) => owner === step.id).map(({ file }) => [file, []])
  const verdict: Verdict = {
    ...emptyVerdict(),
    ...checks,
    adopted: submission.adopted,
    proof: [...proof, ...checks.proof].filter((name) => !failures.some(({ test }) => test === name)),
    notes: [...checks.notes, ...unwritten.map(({ name }) => `The service ${name} does not start yet.`)],
    failures: await reported(grader, assignment, [...failures, ...outages.map(failureOf)]),
    flaky: found.filter(({ suspect }) => flaky.has(suspect)).map(({ test }) => test),
    tests: { ...Object.fromEntries(silent), ...groupIds(required.own) },
    joined: groupIds(joined),
    retired: required.retired,
  }
  return { ran: true, verdict, grader, layout, ledger, results }
}

/** Failures as a verdict has them: the step's own first, and with no line of a sealed file. */
export async function reported(grader: Grader, assignment: Assignment, failures: Failure[]): Promise<Failure[]> {
  if (failures.length === 0) return []
  const { step, kept, survey } = assignment
  const scrub = await scrubber(grader, sealedFiles(grader, stepsInForce(grader, kept, step), survey.held))
  const isInherited = inheritedTest(assignment)
  const rank = ({ step: owner }: Failure) => (owner === step.id ? 0 : owner === suiteOwner ? 2 : 1)
  const seen = new Set<string>()
  const isFirst = ({ test, step: owner, message }: Failure) =>
    seen.size < seen.add([test, owner, message].join('\n')).size
  return failures
    .filter(isFirst)
    .toSorted((a, b) => rank(a) - rank(b))
    .map((failure, index) => ({
      test: failure.test,
      step: failure.step,
      message: scrub(failure.message, index),
      ...(isInherited(failure) && { inherited: true }),
    }))
}

export function buildFailure({ chain }: Grader, stage: Stage): Failure[] {
  return stage.buildFailure
    ? [{ test: `build: ${chain.settings.build}`, step: suiteOwner, message: stage.buildFailure }]
    : []
}

/** Under a policy that carries on, the tree that a step starts from may have failures of its own. */
function inheritedTest({ step, base, kept }: Assignment): (failure: Failure) => boolean {
  const last = kept.at(-1)
  const older = new Set(last?.tree === base ? last.verdict.failures.map(({ test }) => test) : [])
  return ({ test, step: owner }) => owner !== step.id && (older.has(test) || older.has(test.split(/::| > /)[0] ?? ''))
}

export function tampering(stage: Stage, step: string): Failure[] {
  const message = 'was rewritten or removed while the checks ran. Nothing may change a test, its data or a sealed file.'
  return [...stage.tampered].map((test) => ({ test, step, message }))
}
