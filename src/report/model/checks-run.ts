import type { AttemptState } from '../../engine/index.js'
import { collectOwnedTests } from '../../grading/index.js'
import { hasCheckRunner, namesCommand } from '../../plan/index.js'
import { type CheckSource, type EventOf, type Failure, type OutlineStep, suiteOwner } from '../../store/index.js'
import { oneLine } from '../../support/index.js'
import { listIds } from '../../test-environment/index.js'

/** A test or another check, named as a failure would name it. */
export type NamedCheck = Pick<Failure, 'test' | 'step'>

/** The checks that one grading ran. It is empty when the tree could not even be installed, built or served. */
export type ChecksRun = NamedCheck[]

/** A verdict lists only failures, so what passed is worked out as the grader did. That is put off until it is asked for. */
export function deferChecksRun(state: AttemptState, { step: id, verdict }: EventOf<'graded'>): () => ChecksRun {
  const kept = [...state.kept]
  const startResults = state.surveyed?.survey
  const { outline } = state.launch
  return () => {
    if (!startResults || verdict.failures.some(stopsEverything)) return []
    const ids = new Set([id, ...kept.map(({ step }) => step)])
    const inForce = outline.steps.filter((step) => ids.has(step.id))
    const replacesNothing = { steps: [], patterns: [] }
    const steps = inForce.map((step) => ({
      ...step,
      checks: [],
      files: [],
      replaces: step.replaces ?? replacesNothing,
    }))
    const required = collectOwnedTests(startResults, kept, steps)
    for (const test of verdict.retired) required.tests.delete(test)
    for (const test of listIds(verdict.tests)) required.tests.set(test.id, { ...test, owner: id })
    const live = new Set([id, ...required.steps.map((step) => step.id)])
    const scope = [
      ...[...required.tests.values()].map(({ id: test, owner: step }) => ({ test, step })),
      ...inForce.flatMap((step, place) =>
        live.has(step.id) ? runnerCheckNames(step, id, inForce.slice(place + 1)) : [],
      ),
    ]
    return wasUnserved(verdict.failures, scope) ? [] : scope
  }
}

function stopsEverything({ test, step }: Failure): boolean {
  return step === suiteOwner && /^(setup$|the test runner$|build: )/.test(test)
}

/** A service that does not start ends a grading before any check. Beside a failed check, it only says why that failed. */
function wasUnserved(failures: Failure[], scope: ChecksRun): boolean {
  return (
    failures.some(({ test, step }) => step === suiteOwner && test.startsWith('service: ')) &&
    !failures.some(({ test }) => scope.some((check) => isNameOf(test, check.test)))
  )
}

/** The step's checks that are neither test files nor a person, and that run when `graded` is graded with `later` in force. */
function runnerCheckNames({ id, checks = [] }: OutlineStep, graded: string, later: OutlineStep[]): NamedCheck[] {
  const isRetired = (command: string) =>
    later.some(
      (step) =>
        step.replaces?.patterns.some((pattern) => namesCommand(pattern, command)) ||
        step.checks?.some(({ kind, name }) => kind === 'example' && name === command),
    )
  const runs = ({ kind, name }: CheckSource) =>
    kind === 'behaviour' ? id === graded : hasCheckRunner({ kind }) && !(kind === 'example' && isRetired(name))
  return checks.filter(runs).map(({ name }) => ({ test: name, step: id }))
}

/** Whether a failure's name is that of a check, or of one of its cases. Browser QA shortens a long task. */
export function isNameOf(test: string, check: string): boolean {
  const isShortened = check.startsWith('qa: ') && check.length > 60 && test.startsWith(oneLine(check).slice(0, 60))
  return test === check || test.startsWith(`${check} > `) || isShortened
}
