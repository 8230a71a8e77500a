import { detectSettings, type ProjectFiles } from '../../runners/index.js'
import { CannotRunError, InputError, languageOf } from '../../support/index.js'
import type { MineContext } from '../context.js'
import { chooseEnvironment, NoEnvironment } from '../environment/choose.js'
import { PathKinds } from '../environment/path-kinds.js'
import { detectRunners, type RunnerChoice } from '../environment/suite-command.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from './commit-range.js'
import { findFirstIndex, findSpans, isLikelyStep, startIndexFor } from './find-spans.js'

const mostRanges = 3

/** A few more steps than are needed, to choose a window from and to replace any that fail their proof. */
export const stepsToFind = (steps: number, chains: number) => steps * chains + Math.ceil(steps / 4)

/** Looks for steps in one range after another, the newest first. Says how many chains to take from each. */
export async function chooseRanges(context: MineContext, history: Commit[]): Promise<[CommitRange, number][]> {
  const { steps, chains } = context.options
  const ranges: CommitRange[] = []
  const possibleChains: { range: CommitRange; length: number }[] = []
  const chainsMissing = () => chains - possibleChains.filter(({ length }) => length === steps).length
  for (let rest = history; rest.length > 1 && chainsMissing() > 0 && ranges.length < mostRanges; ) {
    const wanted = stepsToFind(steps, chainsMissing())
    const range = await openNewestRange(context, rest, wanted).catch((error) => {
      if (ranges.length === 0 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      context.warn(`The history up to ${rest.at(-1)?.id.slice(0, 10)} was not mined. ${error.message}`)
    })
    if (!range) break
    ranges.push(range)
    const likely = range.commits.filter((commit) => isLikelyStep(commit, range.paths)).length
    context.progress.setTotals(Math.min(likely, wanted), Math.min(likely, steps * chains))
    const finding = findSpans(range, wanted, steps * chainsMissing())
    const { spans, newestBroken } = await finding.finally(() => range.testRunner.pool.close())
    for (let left = spans.length; left > 0; left -= steps) possibleChains.push({ range, length: Math.min(left, steps) })
    if (chainsMissing() > 0) rest = await cutOlderHistory(range, rest, newestBroken)
  }
  const longest = possibleChains.sort((a, b) => b.length - a.length).slice(0, chains)
  const chainsFrom = (range: CommitRange) => longest.filter((chain) => chain.range === range).length
  return ranges.filter(chainsFrom).map((range) => [range, chainsFrom(range)])
}

/** The commits before those that ran in a range's environment. Warns that no chain can span the two parts. */
async function cutOlderHistory(range: CommitRange, history: Commit[], newestBroken?: number): Promise<Commit[]> {
  const { commits, trees, paths, dropLog, warn } = range
  const changesRunner = newestBroken === undefined
  const boundary = commits[changesRunner ? 0 : Math.min(newestBroken + 1, commits.length - 1)] as Commit
  const older = history.slice(0, history.indexOf(boundary))
  if (older.length === 0 || (changesRunner && !paths.hasTests(await trees.of(boundary)))) return []
  const cause = changesRunner ? 'changes the test runner' : 'is the oldest that runs in this environment'
  warn(`No chain reaches across commit ${boundary.id.slice(0, 10)}, which ${cause}.`)
  if (changesRunner) dropLog.dropCandidate(boundary.id, { kind: 'it changes the test runner' })
  return older
}

/** Where the newest commits need tools that this machine lacks, it tries those of one year before, then of three. */
async function openNewestRange(context: MineContext, history: Commit[], steps: number) {
  try {
    return await openRange(context, history, steps)
  } catch (error) {
    if (!(error instanceof NoEnvironment) || context.options.setup !== undefined) throw error
    for (const years of [1, 3]) {
      const limit = Date.parse(history.at(-1)?.date ?? '') - years * 365 * 86_400_000
      const older = history.slice(0, history.findLastIndex(({ date }) => Date.parse(date) < limit) + 1)
      const range = older.length > 1 && (await openRange(context, older, steps).catch(ignoreNoEnvironment))
      if (!range) continue
      const warning = `The commits after ${older.at(-1)?.id.slice(0, 10)} were not mined. ${error.message}`
      range.environment.warnings.unshift(warning)
      return range
    }
    throw error
  }
}

function ignoreNoEnvironment(error: unknown): undefined {
  if (!(error instanceof NoEnvironment || error instanceof InputError)) throw error
}

/** The newest part of `history` that has one runner, with an environment for it. Undefined if it changes no test. */
async function openRange(context: MineContext, history: Commit[], steps: number): Promise<CommitRange | undefined> {
  const { trees, options } = context
  const head = await trees.view(history.at(-1) as Commit)
  const choice = mostChanged(await detectRunners(head), history)
  const suite = await chooseSuite(context, head, choice)
  const paths = await PathKinds.detect(context, head, suite)
  const hasRunner = async (index: number) =>
    (await detectRunners(await trees.view(history[index] as Commit))).some(({ family }) => family === choice?.family)

  const isOneRunner = !choice || options.suite !== undefined || (await hasRunner(0))
  // A binary search is enough, since projects seldom go back to a runner that they left.
  const first = isOneRunner ? 0 : await findFirstIndex(1, history.length - 1, hasRunner)
  const before = history[first - 1]
  // A project's first tests change no runner, and the commit that brings them may be a step.
  const bringsFirstTests = before && !paths.hasTests(await trees.of(before))
  const commits = history.slice(bringsFirstTests ? first - 1 : first)
  const newest = commits.slice(1).findLast((commit) => commit.paths.some(paths.isTest))
  // No test has changed since the runner did, so the steps lie further back.
  if (!newest && first > 1) return openRange(context, history.slice(0, first), steps)
  const oldest = commits[startIndexFor(commits, paths, commits.length - 1, steps)]
  if (!newest || !oldest) return undefined
  const needs = { newest, oldest, language: choice?.language, suite, paths }
  return { ...context, ...(await chooseEnvironment(context, needs)), paths, commits }
}

/** In a project of several languages, the runner of the one that recent commits change most. */
function mostChanged(choices: RunnerChoice[], history: Commit[]): RunnerChoice | undefined {
  const changes = ({ language }: RunnerChoice) =>
    history.slice(-200).filter(({ paths }) => paths.some((path) => languageOf(path) === language)).length
  return choices.toSorted((a, b) => changes(b) - changes(a))[0]
}

async function chooseSuite({ options, repo }: MineContext, head: ProjectFiles, choice?: RunnerChoice) {
  if (options.suite !== undefined) return [{ command: options.suite, report: options.report }]
  if (choice) return [choice.suite]
  const { settings } = await detectSettings(head, [], () => true)
  if (settings.suite.length > 0) return settings.suite
  throw new InputError(
    `No test runner that tieoff knows was found in ${repo.name}. Give the command with --suite, and its report's path with --report.`,
  )
}
