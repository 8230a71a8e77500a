import { detectSettings } from '../../runners/index.js'
import { InputError, languageOf } from '../../support/index.js'
import type { SourceIndex } from '../code/source-index.js'
import type { MineContext } from '../context.js'
import { chooseEnvironment, NoEnvironment } from '../environment/choose.js'
import { PathKinds } from '../environment/path-kinds.js'
import { detectRunners, type MinedSuite, type RunnerChoice } from '../environment/suite-command.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from './commit-range.js'
import { startIndexFor } from './find-spans.js'

/** The newest part of `history` that has one runner, with an environment for it. Undefined if it changes no test. */
async function openRange(
  context: MineContext,
  sourceIndex: SourceIndex,
  history: Commit[],
  steps: number,
): Promise<CommitRange | undefined> {
  const { trees, options } = context
  const projectAt = async (commit: Commit) => trees.project(await trees.of(commit))
  const head = history.at(-1) as Commit
  const choice = likeliest(await detectRunners(await projectAt(head)), history)
  const suite = await chooseSuite(context, head, choice)
  const paths = await PathKinds.of(context, await projectAt(head), suite)
  const hasRunner = async (commit: Commit) =>
    (await detectRunners(await projectAt(commit))).some(({ family }) => family === choice?.family)

  let first = 0
  if (choice && options.suite === undefined) {
    // Halving is enough, since projects seldom go back to a runner that they left.
    for (let last = history.length - 1; first < last; ) {
      const middle = first === 0 && (await hasRunner(history[0] as Commit)) ? 0 : Math.floor((first + last) / 2)
      if (await hasRunner(history[middle] as Commit)) last = middle
      else first = middle + 1
    }
  }
  const before = history[first - 1]
  // A project's first tests change no runner, and the commit that brings them may be a step.
  const isFirst = before && ![...(await trees.of(before)).keys()].some(paths.isTest)
  const commits = history.slice(isFirst ? first - 1 : first)
  const newest = commits.slice(1).findLast((commit) => commit.paths.some(paths.isTest))
  // No test has changed since the runner did, so the steps lie further back.
  if (!newest && first > 1) return openRange(context, sourceIndex, history.slice(0, first), steps)
  const oldest = commits[startIndexFor(commits, paths, commits.length - 1, steps)]
  if (!newest || !oldest) return undefined
  const environment = await chooseEnvironment(context, { newest, oldest, language: choice?.language, suite, paths })
  return { ...environment, context, sourceIndex, commits }
}

/** Where the newest commits need tools that this machine lacks, those of a year or more before may not. */
export async function openNewestRange(
  context: MineContext,
  sourceIndex: SourceIndex,
  history: Commit[],
  steps: number,
): Promise<CommitRange | undefined> {
  try {
    return await openRange(context, sourceIndex, history, steps)
  } catch (error) {
    if (!(error instanceof NoEnvironment) || context.options.setup !== undefined) throw error
    for (const years of [1, 3]) {
      const limit = Date.parse(history.at(-1)?.date ?? '') - years * 365 * 86_400_000
      const older = history.slice(0, history.findLastIndex(({ date }) => Date.parse(date) < limit) + 1)
      const range = older.length > 1 && (await openRange(context, sourceIndex, older, steps).catch(unlessUnbuilt))
      const warning = `The commits after ${older.at(-1)?.id.slice(0, 10)} were not mined. ${error.message}`
      if (range) return { ...range, warnings: [warning, ...range.warnings] }
    }
    throw error
  }
}

function unlessUnbuilt(error: unknown): undefined {
  if (!(error instanceof NoEnvironment || error instanceof InputError)) throw error
}

/** In a project of several languages, the one that the history changes most. */
function likeliest(choices: RunnerChoice[], history: Commit[]): RunnerChoice | undefined {
  const changes = ({ language }: RunnerChoice) =>
    history.slice(-200).filter(({ paths }) => paths.some((path) => languageOf(path) === language)).length
  return choices.toSorted((a, b) => changes(b) - changes(a))[0]
}

async function chooseSuite(
  { trees, options, repo }: MineContext,
  head: Commit,
  choice: RunnerChoice | undefined,
): Promise<MinedSuite[]> {
  if (options.suite !== undefined) return [{ command: options.suite, report: options.report }]
  if (choice) return [choice.suite]
  const { settings } = await detectSettings(trees.project(await trees.of(head)), [], () => true)
  if (settings.suite.length > 0) return settings.suite
  throw new InputError(
    `No test runner that tieoff knows was found in ${repo.name}. Give the command with --suite, and its report's path with --report.`,
  )
}
