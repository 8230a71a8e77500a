import type { Files, StartResults } from '../../store/index.js'
import { firstLimitMs, PreparedTree, prepareTree, usesGit } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import type { GradingTrees } from './grading-trees.js'

/** The time limit of one check: the plan's, or one that leaves room for ten times what the start tree took. */
function checkTimeLimit({ settings, roundLimitMs }: GradingContext, startResults: StartResults | undefined): number {
  const least = Math.min(120_000, Math.max(roundLimitMs, 20_000))
  return settings.checkTimeoutMs ?? (startResults ? Math.max(least, 10 * startResults.slowestMs) : firstLimitMs)
}

/** The tree for the sealed checks and the suite. A quick one only informs, so it does not wait long for a hang. */
export async function prepareForChecks(
  context: GradingContext,
  { graded, forSetup, sealed }: GradingTrees,
  startResults: StartResults | undefined,
  { isQuick = false, afterBuild }: { isQuick?: boolean; afterBuild?: Files } = {},
): Promise<PreparedTree> {
  const hasPassed = (path: string) => startResults !== undefined && Object.hasOwn(startResults.passed, path)
  // What the build or the suite rewrites on the start tree is their output. The first run watches all, to learn that.
  const rewritten = startResults ? startResults.rewritten : []
  const isData = (path: string) => !context.hiddenTestsOnly && rewritten?.includes(path) === false
  const quickLimitMs = isQuick && startResults ? Math.max(15_000, 3 * startResults.slowestMs) : Number.POSITIVE_INFINITY
  const prepared = await prepareTree(context, graded, {
    sealed,
    forSetup,
    limitMs: Math.min(checkTimeLimit(context, startResults), quickLimitMs),
    isGuarded: (path) => context.surface.has(path) && (hasPassed(path) || isData(path)),
    startResults,
    afterBuild,
  })
  prepared.options.survey = startResults
  return prepared
}

/** The tree for `always`, which has no sealed files and is only asked for exit codes. */
export async function prepareForAlways(
  context: GradingContext,
  { asLeft, forSetup }: Pick<GradingTrees, 'asLeft' | 'forSetup'>,
  startResults: StartResults | undefined,
  afterBuild?: Files,
): Promise<PreparedTree> {
  const withGit = await usesGit(context, context.settings.always, asLeft)
  return new PreparedTree(context, forSetup, asLeft, checkTimeLimit(context, startResults), { withGit, afterBuild })
}
