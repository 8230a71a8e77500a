import { traceCommand } from '../../runners/index.js'
import type { Files, StartResults } from '../../store/index.js'
import { PreparedTree, viewTree } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { checkCommandsOf, type GradingTrees } from './grading-trees.js'

const firstLimitMs = 30 * 60_000

/** The time limit of one check: the plan's, or one that leaves room for ten times what the start tree took. */
function checkTimeLimit({ chain, roundLimitMs }: GradingContext, survey: StartResults | undefined): number {
  const least = Math.min(120_000, Math.max(roundLimitMs, 20_000))
  return chain.settings.checkTimeoutMs ?? (survey ? Math.max(least, 10 * survey.slowestMs) : firstLimitMs)
}

/** The stage for the sealed checks and the suite. A quick one only informs, so it does not wait long for a hang. */
export async function prepareForChecks(
  grader: GradingContext,
  layout: GradingTrees,
  survey: StartResults | undefined,
  { isQuick = false, afterBuild }: { isQuick?: boolean; afterBuild?: Files } = {},
): Promise<PreparedTree> {
  const { surface, chain } = grader
  const commands = checkCommandsOf(chain)
  // Making a script executable cannot be told from rewriting it and putting it back.
  const madeExecutable = commands.flatMap((command) => /\bchmod [^;&|]*/.exec(command)?.[0].split(/\s+(?:\.\/)?/) ?? [])
  const isTest = (path: string) => survey && Object.hasOwn(survey.passed, path) && surface.has(path)
  // What the build or the suite rewrites on the start tree is their output. The survey itself watches all, to learn that.
  const rewritten = survey ? survey.rewritten : []
  const isData = (path: string) => !grader.hiddenTestsOnly && rewritten?.includes(path) === false && surface.has(path)
  const isGuarded = (path: string) =>
    (layout.sealed.has(path) || surface.isSetting(path) || isTest(path) || isData(path)) &&
    !madeExecutable.includes(path)
  const limitMs = Math.min(
    checkTimeLimit(grader, survey),
    isQuick && survey ? Math.max(15_000, 3 * survey.slowestMs) : Number.POSITIVE_INFINITY,
  )
  const start = await grader.runtime.store.files(grader.start.tree)
  const isAgents = (path: string) =>
    layout.graded.has(path) &&
    layout.graded.get(path) !== start.get(path) &&
    !layout.sealed.has(path) &&
    !surface.has(path)
  return new PreparedTree(grader, layout.forSetup, layout.graded, limitMs, {
    guarded: [...layout.graded.keys()].filter(isGuarded),
    withGit: await usesGit(grader, commands, layout.graded),
    sealed: [...layout.sealed.keys()],
    survey,
    isAgents,
    afterBuild,
  })
}

/** The stage for `always`. */
export async function prepareForAlways(
  grader: GradingContext,
  layout: GradingTrees,
  survey: StartResults | undefined,
  afterBuild?: Files,
): Promise<PreparedTree> {
  const withGit = await usesGit(grader, grader.chain.settings.always, layout.asLeft)
  return new PreparedTree(grader, layout.forSetup, layout.asLeft, checkTimeLimit(grader, survey), {
    guarded: [],
    withGit,
    afterBuild,
  })
}

/** A repository costs a pass over the whole tree, so only commands that seem to need one get it. */
async function usesGit({ runtime: host, chain }: GradingContext, commands: string[], files: Files): Promise<boolean> {
  const script = [chain.settings.build ?? '', ...commands].join('\n')
  const project = viewTree(host.store, files)
  const found = await traceCommand(script, project)
  const sources = await Promise.all([...found.files].map(async (path) => (await project.read(path)) ?? ''))
  return [...found.texts, ...sources].some((text) => /(^|[\s"'`(@])(git|pre-commit|lint-staged)[\s"']/.test(text))
}
