import { quote } from 'shell-quote'
import {
  flattenLaunches,
  type ProgramLaunch,
  type ProjectFiles,
  parsePackageJson,
  type Runner,
  resolveLaunches,
  runners,
  type SuiteSetting,
  stringEntries,
} from '../../runners/index.js'
import { ecosystems } from './recipes/ecosystems.js'

/** One entry of a plan's `suite`. */
export type MinedSuite = Partial<SuiteSetting>

export const withFolders = (suites: MinedSuite[]) => suites.map((suite) => ({ ...suite, dir: suite.dir ?? '' }))

/** A runner that a tree uses, and the command that starts it and nothing else. */
export interface RunnerChoice {
  /** A chain ends where this changes. */
  family: string
  language: Runner['language']
  suite: MinedSuite
}

/** Runners that tieoff does not drive, but that print TAP. */
const tapFlags: Record<string, string> = {
  ava: ' --tap',
  tap: ' --reporter=tap --no-coverage',
  'tap 18': ' --reporter=tap --disable-coverage --allow-empty-coverage',
  tape: '',
}
const tapReport = 'tieoff-report.tap'
/** Options that ask for more than tests. One whose value is the next word stays, or that word would be taken for a file. */
const extraOption = /^--(typecheck|coverage|experimental-test-coverage)((\.enabled)?$|[^=]*=)/

/** The runners at the top of a tree, at most one a language. */
export async function detectRunners(project: ProjectFiles): Promise<RunnerChoice[]> {
  const choices = project.files.includes('package.json') ? await readTestScript(project) : []
  // A mined chain must run on machines that have no browsers.
  for (const runner of runners.filter(({ endToEnd }) => !endToEnd)) {
    const { language, defaultCommand } = runner
    if (choices.some((choice) => choice.language === language) || !(await runner.detect(project))) continue
    const flags = (await ecosystems[language]?.readSuiteFlags?.(project)) ?? ''
    // A move to a runner that can run the old tests too ends no chain.
    choices.push({ family: (runner.alsoRunBy ?? runner).name, language, suite: { command: defaultCommand + flags } })
  }
  return choices
}

/** A test script often lints and checks types as well, and it changes from commit to commit. */
async function readTestScript(project: ProjectFiles): Promise<RunnerChoice[]> {
  const allLaunches = flattenLaunches(await resolveLaunches('npm test', project, ''))
  const launches = allLaunches.filter(({ inner, dir }) => !inner && dir === '')
  const familyOf = ({ words }: ProgramLaunch) =>
    runners.find((each) => each.recognise(words))?.name ?? Object.keys(tapFlags).find((name) => name === words[0])
  const family = launches.map(familyOf).find(Boolean)
  // A script may also run a few files again, in other time zones for instance. The whole suite takes the fewest operands.
  const operands = ({ words }: ProgramLaunch) => words.filter((word) => !word.startsWith('-')).length
  const [launch] = launches.filter((each) => familyOf(each) === family).sort((a, b) => operands(a) - operands(b))
  if (!family || !launch) return []
  const typed = launch.words
    .filter((word) => !extraOption.test(word))
    .map((word) => (launch.globs.includes(word) || /^[\w=./:@-]+$/.test(word) ? word : quote([word])))
  const variables = Object.entries(launch.env).map(([name, value]) => `${name}=${quote([value])}`)
  const command = [...variables, ...typed].join(' ')
  const runner = runners.find(({ name }) => name === family)
  if (runner) return [{ family, language: runner.language, suite: { command } }]
  const key = family === 'tap' && (await isNewTap(project)) ? 'tap 18' : family
  const suite = { command: `${command}${tapFlags[key]} > ${tapReport}`, report: tapReport }
  return [{ family: key, language: 'javascript', suite }]
}

/** From version 18 on, tap has other options, and refuses the earlier ones. */
async function isNewTap(project: ProjectFiles): Promise<boolean> {
  const range = stringEntries(parsePackageJson(await project.read('package.json'))?.devDependencies).get('tap') ?? ''
  return Number(/\d+/.exec(range)?.[0] ?? Number.POSITIVE_INFINITY) >= 18
}
