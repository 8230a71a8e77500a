import type { PreflightReport, SealReport } from '../../engine/index.js'
import type { Preflight, StepPreview } from '../../grading/index.js'
import {
  isExpectedToPassAtStart,
  keepsBehaviour,
  type PlanProblem,
  personTasksOf,
  waitsForPerson,
} from '../../plan/index.js'
import { clip, oneLine, someOf } from '../../support/index.js'
import { listIds } from '../../test-environment/index.js'
import { failureGist } from '../../test-results/index.js'
import { capitalize, nameSteps } from '../model/step-names.js'

export function sealText({ isolation, sandbox, reason }: SealReport): string {
  if (isolation === 'enforced') return `enforced, by ${sandbox.name}`
  return `tamper-evident only, because ${reason}. A determined agent could read the checks.`
}

/** What the start tree shows, before any agent is called. */
export function preflightLines({ startResults, redCauses, previews, sealed, copies }: PreflightReport): string[] {
  const [passed, skipped] = [listIds(startResults.passed), listIds(startResults.skipped)]
  const red = listIds(startResults.failed).map(({ id }) => id)
  const broken = startResults.problems.map(({ file }) => file ?? 'the run')
  const notRequired = [...red, ...broken]
  const suite = `${startResults.suites.join(', ')}: ${passed.length} passing, ${red.length} failing, ${skipped.length} skipped`
  return [
    `Sealed: ${someOf(sealed, 6)}`,
    ...(copies.length > 0 ? [`Copied in, and never committed: ${someOf(copies, 6)}`] : []),
    `Suite: ${startResults.suites.length > 0 ? suite : 'none, so only the plan’s own checks guard against regressions'}`,
    ...(notRequired.length > 0 ? [`Already red, and so not required: ${someOf(notRequired, 10)}`] : []),
    ...redCauses.map((cause) => `  ${oneLine(cause)}`),
    ...previewLines(previews),
  ]
}

/** Steps that have no check share one line, since a backlog may have dozens. */
function previewLines(previews: StepPreview[]): string[] {
  const lineOf = (preview: StepPreview) => `Step ${preview.step.id}: ${previewText(preview)}`
  const steps = previews.map(({ step }) => step)
  const unchecked = steps.filter(({ checks }) => checks.length === 0)
  if (unchecked.length === 0) return previews.map(lineOf)
  const hint = 'To get checks, run `tieoff ask`: each answer becomes one'
  if (unchecked.length === 1) return [...previews.map(lineOf), hint]
  const shared = `${capitalize(nameSteps(unchecked, steps))} have no check of their own, so they can only show no regressions`
  return [...previews.filter(({ step }) => step.checks.length > 0).map(lineOf), shared, hint]
}

function previewText({ step, failing, ...preview }: StepPreview): string {
  // It compares two trees, so on the start tree it has shown nothing.
  const passing = preview.passing.filter((name) => name !== 'keeps: behaviour')
  const tasks = personTasksOf(step)
  const names = failing.map((name) => clip(name, 160))
  const parts = [
    failing.length > 0 && `${someOf(names, 3)} ${failing.length === 1 ? 'fails' : 'fail'} now`,
    passing.length > 0 && `${someOf(passing, 3)} already ${passing.length === 1 ? 'passes' : 'pass'}`,
    keepsBehaviour(step) && 'must leave the result of every probe as it is',
    tasks.length > 0 && `will wait for a person: ${clip(someOf(tasks, 2), 200)}`,
    step.checks.length === 0 && 'has no check of its own, so it can only show no regressions',
  ]
  return parts.filter(Boolean).join('; ')
}

/** What the start tree shows to be wrong with the plan. */
export function preflightWarnings({ startResults, always, previews }: Preflight): PlanProblem[] {
  const warning = (message: string, line = 1): PlanProblem => ({ severity: 'warning', line, message })
  const dead = `No test of the suite passes: ${startResults.whyDead}. If it lacks something, add "setup", "copy" or "services". Until a step mends it, a step that no check verifies will wait for you.`
  return [
    ...(startResults.whyDead && listIds(startResults.passed).length === 0 ? [warning(dead)] : []),
    ...(startResults.leftOut ?? []).map(({ suite, reason }) =>
      warning(
        `The tests of ${suite} guard nothing in this run, because none passes before any step: ${reason.replace(/\.?$/, '.')} What they lack can also come from "setup", "copy" or "services".`,
      ),
    ),
    ...always.map(({ test, message }) =>
      warning(
        `\`${test}\` fails already, so ${startResults.redAlways?.[test] ? 'until a step mends it, only new errors in it fail a step' : 'the first step will have to mend it'}: ${failureGist(message, 400)}`,
      ),
    ),
    ...previews.flatMap(({ step, failing, warnings }) => {
      const isExpected = step.checks.every(isExpectedToPassAtStart) || waitsForPerson(step)
      const idle = `No check of step ${step.id} fails now, so none may verify it. Add one that does, or write keeps: before them.`
      return [...(failing.length === 0 && !isExpected ? [idle] : []), ...warnings].map((message) =>
        warning(message, step.line),
      )
    }),
  ]
}
