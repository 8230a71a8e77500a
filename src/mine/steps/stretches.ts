import { detectSettings } from '../../runners/detect/settings.js'
import { InputError } from '../../support/errors.js'
import { languageOf } from '../code/lexer.js'
import type { Library } from '../code/library.js'
import type { Dig } from '../dig.js'
import { chooseEnvironment } from '../environment/choose.js'
import { type Choice, runnersOf, type SuiteEntry } from '../environment/suite.js'
import { Paths } from '../environment/surface.js'
import type { Commit } from '../history/commits.js'
import type { Stretch } from './stretch.js'
import { reachFor } from './walk.js'

/** The newest part of `history` that has one runner, with an environment for it. Undefined if it changes no test. */
export async function openStretch(
  dig: Dig,
  library: Library,
  history: Commit[],
  steps: number,
): Promise<Stretch | undefined> {
  const { trees, options } = dig
  const projectAt = async (commit: Commit) => trees.project(await trees.of(commit))
  const head = history.at(-1) as Commit
  const choice = likeliest(await runnersOf(await projectAt(head)), history)
  const suite = await suiteFor(dig, head, choice)
  const paths = await Paths.of(dig, await projectAt(head), suite)
  const hasRunner = async (commit: Commit) =>
    (await runnersOf(await projectAt(commit))).some(({ family }) => family === choice?.family)

  let first = 0
  if (choice && options.suite === undefined) {
    // Halving is enough, since projects seldom go back to a runner that they left.
    for (let last = history.length - 1; first < last; ) {
      const middle = first === 0 && (await hasRunner(history[0] as Commit)) ? 0 : Math.floor((first + last) / 2)
      if (await hasRunner(history[middle] as Commit)) last = middle
      else first = middle + 1
    }
  }
  const commits = history.slice(first)
  const newest = commits.findLast((commit) => commit.paths.some(paths.isTest))
  const oldest = commits[reachFor(commits, paths, commits.length - 1, steps)]
  if (!newest || !oldest) return undefined
  const environment = await chooseEnvironment(dig, { newest, oldest, language: choice?.language, suite, paths })
  return { ...environment, dig, library, commits }
}

/** In a project of several languages, the one that the history changes most. */
function likeliest(choices: Choice[], history: Commit[]): Choice | undefined {
  const changes = ({ language }: Choice) =>
    history.slice(-200).filter(({ paths }) => paths.some((path) => languageOf(path) === language)).length
  return choices.toSorted((a, b) => changes(b) - changes(a))[0]
}

async function suiteFor(
  { trees, options, source }: Dig,
  head: Commit,
  choice: Choice | undefined,
): Promise<SuiteEntry[]> {
  if (options.suite !== undefined) return [{ command: options.suite, report: options.report }]
  if (choice) return [choice.suite]
  const { settings } = await detectSettings(trees.project(await trees.of(head)), [], () => true)
  if (settings.suite.length > 0) return settings.suite
  throw new InputError(
    `No test runner that tieoff knows was found in ${source.name}. Give the command with --suite, and its report's path with --report.`,
  )
}
