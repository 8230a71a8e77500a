import { listRuns, type Run, readRun } from '../run/index.js'
import { projectFolder } from '../store/index.js'
import { CannotRunError, tryOrUndefined } from '../support/index.js'

/** The repository's latest run, or its latest of one plan. */
export function latestRunOf(root: string, planPath?: string): Run | undefined {
  for (const folder of listRuns(projectFolder(root)).reverse()) {
    // A damaged journal must not keep anyone from answering a question.
    const run = tryOrUndefined(() => readRun(folder))
    if (run && (planPath === undefined || run.state.started.plan === planPath)) return run
  }
  return undefined
}

/** A run with no sandbox can't tell a person's edit of its plan from the agent's, and would be void. */
export function refuseIfEditVoids(run: Run | undefined): void {
  if (run?.isLive && run.state.launch.isolation !== 'enforced')
    throw new CannotRunError(
      'A run of this plan is under way without an enforced seal, and a change to the plan would void it. Wait for it to end, or stop it with Ctrl-C.',
    )
}

/** The run's id, if it has work on the step to grade again, or soon may. Hooks and MCP too take up a changed plan only on a resume. */
export function runToResume(run: Run | undefined, step: string): string | null {
  if (!run || run.state.voided) return null
  const { launch, steps, started } = run.state
  return run.isLive || launch.attended || steps.get(step)?.work ? started.run : null
}
