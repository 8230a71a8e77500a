import { reopen } from './kept-steps.js'
import { type AttemptState, enterPhase } from './state.js'

/**
 * A later release may name each test of a command that an earlier one judged as a whole. The journal's ids then match
 * no report, so the start tree is tested again and the work is graded again. The work itself and its approvals stand.
 */
export function applySuiteChanges(state: AttemptState): void {
  const { surveyed, launch } = state
  // With other settings the start tree is tested again anyway.
  if (!launch.suites || surveyed?.key !== launch.outline.settingsKey) return
  const { suites, leftOut = [] } = surveyed.survey
  const measured = [...suites, ...leftOut.map(({ suite }) => suite)]
  if (measured.toSorted().join('\n') === launch.suites.toSorted().join('\n')) return

  state.surveyed = { ...surveyed, key: 'outdated' }
  const [first] = state.kept
  if (first) reopen(state, first.step, 'checks')
  for (const step of state.steps.values()) {
    step.prechecks.clear()
    if (step.phase === 'graded' && step.grading.verdict.failures.length === 0)
      enterPhase(step, { phase: 'ungraded', work: step.work, grading: undefined })
  }
}
