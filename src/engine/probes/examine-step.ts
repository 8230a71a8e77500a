import type { JournalEvent, Probe, Usage } from '../../store/index.js'
import { Interrupted } from '../../support/index.js'
import { type Attempt, plannedStep } from '../attempt.js'
import { isBudgetSpent, whyExaminerIsOverBudget } from '../budget.js'
import { roundTimeLimit } from '../state.js'
import { describeProblem } from './compare-work.js'
import type { ProbingAction } from './next-probing.js'
import { listInputs } from './step-inputs.js'

/** A stop hook has an hour, for the grading too. */
const longestCallMs = 15 * 60_000

/** Has the plan's examiner add probes for a step's work, and records what it spends. Only the user's own stop is thrown. */
export async function examineStep(attempt: Attempt, action: ProbingAction): Promise<JournalEvent> {
  const { step, tree } = action
  const overBudget = whyExaminerIsOverBudget(attempt.recorder.state)
  if (overBudget) return { type: 'examined', step, tree, probes: [], problem: overBudget }
  try {
    return { type: 'examined', step, tree, ...(await callExaminer(attempt, action)) }
  } catch (error) {
    const problem = describeProblem(attempt, 'The examiner added no probes', error)
    return { type: 'examined', step, tree, probes: [], problem }
  }
}

async function callExaminer(attempt: Attempt, { step, base, tree }: ProbingAction) {
  const { context, recorder, examiner } = attempt
  const { state } = recorder
  if (!examiner) throw new Error('The plan no longer names one.')
  // What it added for the step's earlier work gives way to what it adds now.
  const known: Probe[] = listInputs(state, [step]).flatMap(({ command, expects, isAdded }) =>
    isAdded ? [] : { command, expects },
  )
  const onUsage = (usage: Usage) => {
    recorder.record({ type: 'examiner-used', step, usage })
    return !isBudgetSpent(state)
  }
  context.runtime.onActivity(`the examiner is writing probes for step ${step}`)
  const timeoutMs = Math.min(roundTimeLimit(state, step), longestCallMs)
  const work = { step: plannedStep(attempt, step), base, tree, known }
  const { probes, problem } = await examiner(context, work, { timeoutMs, onUsage })
  if (context.runtime.signal.aborted) throw new Interrupted()
  return { probes, problem }
}
