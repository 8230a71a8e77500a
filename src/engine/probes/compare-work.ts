import { checkTimeLimit, compareTrees, selectInputs, showComparison, unrunnableTests } from '../../grading/index.js'
import type { JournalEvent, ProbeComparison } from '../../store/index.js'
import { clip, count, Interrupted, messageOf, plainText } from '../../support/index.js'
import type { Attempt } from '../attempt.js'
import { stateOfStep } from '../state.js'
import type { ProbingAction } from './next-probing.js'
import { listInputs } from './step-inputs.js'

/** Runs a step's inputs, and those of the steps below it, before and after its work. Only the user's own stop is thrown. */
export async function compareWork(attempt: Attempt, action: ProbingAction): Promise<JournalEvent> {
  const { step, base, tree } = action
  try {
    return { type: 'compared', step, base, tree, results: await findResults(attempt, action) }
  } catch (error) {
    const problem = describeProblem(attempt, 'The probes could not run', error)
    return { type: 'compared', step, base, tree, results: [], problem }
  }
}

/** An error as an event's `problem`. If the user has stopped the run, that is thrown, so that a resume tries again. */
export function describeProblem({ context, recorder }: Attempt, lead: string, error: unknown): string {
  if (error instanceof Interrupted || context.runtime.signal.aborted) throw new Interrupted()
  return clip(recorder.journal.mask(plainText(`${lead}. ${messageOf(error)}`)), 2000)
}

async function findResults(
  { context, recorder }: Attempt,
  { step, base, tree }: ProbingAction,
): Promise<ProbeComparison[]> {
  const { state, journal } = recorder
  const { grading } = stateOfStep(state, step)
  const owners = [step, ...(grading?.kept ?? [])]
  // An earlier step's example holds its result still. The step's own example may well be a change.
  const inForce = context.chain.steps
    .filter(({ id }) => owners.includes(id))
    .map((each) => (each.id === step ? { ...each, checks: [] } : each))
  const all = listInputs(state, owners)
  const own = new Set(listInputs(state, [step]).map(({ command }) => command))
  const unguarded = selectInputs(all, inForce)
  const inputs = selectInputs(all, []).filter((input) => own.has(input.command) || unguarded.includes(input))
  if (inputs.length === 0) return []
  const unrunnable = [unrunnableTests.setup, `build: ${context.settings.build}`]
  if (grading?.verdict.failures.some(({ test }) => unrunnable.includes(test)))
    throw new Error('The work cannot be installed and built.')

  context.runtime.onActivity(`running ${count(inputs.length, 'probe')} before and after step ${step}`)
  const limitMs = checkTimeLimit(context, state.surveyed?.survey.slowestMs)
  const results = await compareTrees(context, inputs, { base, tree, limitMs })
  // An input that the stop cut short would be recorded as a change.
  if (context.runtime.signal.aborted) throw new Interrupted()
  return results
    .filter(({ command, isChanged }) => own.has(command) || isChanged)
    .map((result) => showComparison(result, journal.mask))
}
