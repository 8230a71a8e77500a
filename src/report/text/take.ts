import type { StepLeftBehind, TakeResult } from '../../run/index.js'
import { count, isWithin, oneLine, realPath, someOf } from '../../support/index.js'
import { nameSteps } from '../model/step-names.js'
import { tieoffCommand } from '../model/take-commands.js'
import { failureLines, type TextStyle } from './style.js'

/** What `tieoff take` did, or why it did nothing, and what to do next. */
export function takeText(result: TakeResult, style: TextStyle): string {
  const { outcome, tests, reverted, notes, leftBehind } = result
  const isRefused = outcome === 'conflict' || outcome === 'failed'
  const lines = [
    ...(isRefused ? refusalLines(result, style) : successLines(result)),
    ...notes.map(oneLine),
    reverted.length > 0 && `You reverted ${nameSteps(reverted)}, so that work was not brought back.`,
    tests.added.length > 0 && `The last commit adds the sealed tests: ${someOf(tests.added, 6)}`,
    !isRefused &&
      tests.offered.length > 0 &&
      `To commit the sealed tests too (${someOf(tests.offered, 6)}):\n  ${tieoffCommand('take', '--run', result.run, '--with-tests')}`,
    tests.leftOut.length > 0 &&
      `These tests stay sealed, since steps that were not accepted have tests there too: ${someOf(tests.leftOut, 6)}`,
    ...leftBehindLines(leftBehind, result.running),
  ]
  return lines.filter(Boolean).join('\n')
}

function successLines(result: TakeResult): (string | false)[] {
  const { outcome, steps, graded, branch, commit } = result
  if (outcome === 'up-to-date')
    return [`Nothing to take: the run has no accepted work that ${nameBranch(result)} lacks.`]
  const taken = steps.length > 0 ? nameSteps(steps) : 'the sealed tests'
  return [
    `Took ${taken} onto ${nameBranch(result)}, which is now at ${commit?.slice(0, 10)}.`,
    graded
      ? 'The combined tree was graded, and it shows no new failure.'
      : 'The run has graded this very tree, so it was not graded again.',
    branch === null && 'To keep it on a branch, run `git switch -c NAME`.',
  ]
}

function refusalLines(result: TakeResult, style: TextStyle): (string | false)[] {
  const { conflict, failures, steps, uncommitted } = result
  const listed = (paths: string[]) => [
    ...paths.slice(0, 20).map((path) => `  ${oneLine(path)}`),
    paths.length > 20 && `  and ${paths.length - 20} more`,
  ]
  const byHand = [
    steps.length > 0 &&
      `To settle it by hand:\n  git cherry-pick --keep-redundant-commits ${steps.map(({ commit }) => commit.slice(0, 10)).join(' ')}`,
    steps.length > 0 && 'Or start a new `tieoff run`, to have the agent do the work on your branch as it is now.',
  ]
  if (!conflict) {
    // A backlog or a note is often uncommitted, and no test needs one.
    const sources = uncommitted.filter((path) => !path.endsWith('.md'))
    return [
      `Nothing was changed. The work does not pass together with ${nameBranch(result)}:`,
      ...failureLines(failures, style, 20, 8),
      sources.length > 0 &&
        `The run had your uncommitted edits to ${someOf(sources, 6)}. If the work needs them, commit them and take again.`,
      ...byHand,
    ]
  }
  if (conflict.step === null)
    return [
      `Nothing was changed. The work conflicts with your uncommitted changes in ${count(conflict.paths.length, 'file')}:`,
      ...listed(conflict.paths),
      'Commit or stash them, or move them away, and take again.',
    ]
  const builtOn = conflict.paths.filter((path) => uncommitted.includes(path))
  if (builtOn.length > 0)
    return [
      `Nothing was changed. Step ${oneLine(conflict.step)} builds on edits that were uncommitted when the run began:`,
      ...listed(builtOn),
      'Commit those edits and take again. If you have dropped them, start a new `tieoff run`.',
    ]
  return [
    `Nothing was changed. Step ${oneLine(conflict.step)} conflicts with ${nameBranch(result)} in:`,
    ...listed(conflict.paths),
    ...byHand,
  ]
}

function leftBehindLines(steps: StepLeftBehind[], isRunning: boolean): string[] {
  if (steps.length === 0) return []
  const reasons = steps.map((step) => whyLeftBehind(step, isRunning))
  const idsWith = (reason: string) => steps.filter((_, index) => reasons[index] === reason).map(({ step }) => step)
  return ['Left behind:', ...[...new Set(reasons)].map((reason) => `  ${nameSteps(idsWith(reason))}: ${reason}`)]
}

function whyLeftBehind({ status, needsOnlyResume }: StepLeftBehind, isRunning: boolean): string {
  if (isRunning && status === 'pending') return 'not finished. The run is still going.'
  if (needsOnlyResume) return 'passed, with nothing left to approve. Run `tieoff resume`, and take again.'
  if (status === 'waiting') return 'waiting for you. `tieoff status` says for what.'
  if (status === 'provisional') return 'provisional, on top of a step that waits for you.'
  return status === 'pending' || status === 'error' ? 'not finished. Run `tieoff resume`.' : `${status}.`
}

function nameBranch({ branch, root }: TakeResult): string {
  const isHere = isWithin(realPath(process.cwd()), root)
  return oneLine(`${branch ?? 'the detached HEAD'}${isHere ? '' : ` in ${root}`}`)
}
