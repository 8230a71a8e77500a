import type { Files } from '../../store/index.js'
import { firstLimitMs, PreparedTree, prepareTree, usesGit } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { composeTrees, type GradingTrees, type TreeLayers } from './grading-trees.js'

interface CheckTreeOptions {
  /** A quick run only informs, so it does not wait long for a hang. */
  isQuick?: boolean
  afterBuild?: Files
}

/** The trees that `always` needs. */
export type AlwaysTrees = Pick<GradingTrees, 'asLeft' | 'forSetup'>

/** The time limit of one check: the plan's, or one that leaves room for ten times what the start tree took. */
export function checkTimeLimit(context: GradingContext, slowestMs = context.startResults?.slowestMs): number {
  const least = Math.min(120_000, Math.max(context.roundLimitMs, 20_000))
  return context.settings.checkTimeoutMs ?? (slowestMs === undefined ? firstLimitMs : Math.max(least, 10 * slowestMs))
}

/** The tree for the sealed checks and the suite, in which nothing may write to a test. */
export function prepareForChecks(
  context: GradingContext,
  { graded, forSetup, sealed }: GradingTrees,
  { isQuick, afterBuild }: CheckTreeOptions = {},
): Promise<PreparedTree> {
  const { startResults, surface, hiddenTestsOnly } = context
  const hasPassed = (path: string) => startResults !== undefined && Object.hasOwn(startResults.passed, path)
  // What the build or the suite rewrites on the start tree is their output. The first run watches all, to learn that.
  const rewritten = startResults ? startResults.rewritten : []
  const isData = (path: string) => !hiddenTestsOnly && rewritten?.includes(path) === false
  const isGuarded = (path: string) => surface.has(path) && (hasPassed(path) || isData(path))
  const quickLimitMs = isQuick && startResults ? Math.max(15_000, 3 * startResults.slowestMs) : Number.POSITIVE_INFINITY
  const limitMs = Math.min(checkTimeLimit(context), quickLimitMs)
  return prepareTree(context, graded, { sealed, forSetup, limitMs, isGuarded, startResults, afterBuild })
}

export async function prepareLayers(context: GradingContext, layers: TreeLayers, options?: CheckTreeOptions) {
  return prepareForChecks(context, await composeTrees(context, layers), options)
}

/** The tree for `always`, which has no sealed files and is only asked for exit codes. */
export async function prepareForAlways(context: GradingContext, { asLeft, forSetup }: AlwaysTrees, afterBuild?: Files) {
  const withGit = await usesGit(context, context.settings.always, asLeft)
  return new PreparedTree(context, forSetup, asLeft, checkTimeLimit(context), { withGit, afterBuild })
}
