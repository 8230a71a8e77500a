import { quote } from 'shell-quote'
import {
  flattenLaunches,
  type ProgramLaunch,
  type ProjectFiles,
  parsePackageJson,
  type Runner,
  resolveLaunches,
  runners,
  stringEntries,
} from '../../runners/index.js'

/** One entry of a plan's `suite`. */
export interface MinedSuite {
  dir?: string
  command?: string
  report?: string
}

/** A runner that a tree uses, and the command that starts it and nothing else. */
export interface RunnerChoice {
  /** A chain ends where this changes. */
  family: string
  language: Runner['language']
  suite: MinedSuite
}

/** Plugins that judge style, licences or coverage, and no behaviour. */
const mavenSkips = [
  'rat',
  'enforcer',
  'checkstyle',
  'jacoco',
  'animal.sniffer',
  'spotless.check',
  'license',
  'maven.buildNumber',
].map((name) => `-D${name}.skip`)

// Java takes its home from the user's account and not from HOME, which is where the sandbox keeps downloads.
export const mavenFlags = ['-Dmaven.repo.local="$HOME/.m2/repository"', ...mavenSkips].join(' ')

/** Old Mavens compile for Java 5 unless told, which today's JDKs refuse. Code for Java 8 or less also compiles as 8. */
export async function readJavaLevelFlags(project: ProjectFiles): Promise<string> {
  const files = project.files.filter((file) => /(^|\/)pom\.xml$/.test(file))
  const poms = (await Promise.all(files.map((file) => project.read(file)))).join('\n')
  const levels = [...poms.matchAll(/<(?:maven\.compiler\.)?(?:source|target|release)>([^<]*)</g)]
  // A parent may set any level.
  const isOld =
    !/<parent>(?![\s\S]{0,200}oss-parent)/.test(poms) && levels.every(([, level = '']) => /^(1\.)?[5-8]$/.test(level))
  return isOld ? ' -Dmaven.compiler.source=8 -Dmaven.compiler.target=8' : ''
}

const commands: Record<string, string> = {
  Vitest: 'vitest run',
  Jest: 'jest',
  Mocha: 'mocha',
  'node:test': 'node --test',
  pytest: 'python -m pytest',
  unittest: 'python -m unittest discover',
  Django: 'python manage.py test',
  'go test': 'go test ./...',
  'cargo test': 'cargo test --workspace',
  Maven: `mvn test ${mavenFlags}`,
}
/** Runners that tieoff does not drive, but that print TAP. */
const tapFlags: Record<string, string> = {
  ava: ' --tap',
  tap: ' --reporter=tap --no-coverage',
  'tap 18': ' --reporter=tap --disable-coverage --allow-empty-coverage',
  tape: '',
}
const tapReport = 'tieoff-report.tap'
/** An option whose value is the next word stays, or that word would be taken for a file. */
const besideTests = /^--(typecheck|coverage|experimental-test-coverage)((\.enabled)?$|[^=]*=)/

/** The runners at the top of a tree, at most one a language. */
export async function detectRunners(project: ProjectFiles): Promise<RunnerChoice[]> {
  const choices = project.files.includes('package.json') ? await fromTestScript(project) : []
  for (const runner of runners) {
    const { language, name } = runner
    if (choices.some((choice) => choice.language === language) || !(await runner.detect(project))) continue
    const command = name === 'Maven' ? `${commands[name]}${await readJavaLevelFlags(project)}` : commands[name]
    // pytest runs unittest's tests too, so a move from one to the other ends nothing.
    choices.push({ family: name === 'unittest' ? 'pytest' : name, language, suite: { command } })
  }
  return choices
}

/** A test script often lints and checks types as well, and it changes from commit to commit. */
async function fromTestScript(project: ProjectFiles): Promise<RunnerChoice[]> {
  const launches = flattenLaunches(await resolveLaunches('npm test', project, '')).filter(
    ({ inner, dir }) => !inner && dir === '',
  )
  const familyOf = ({ words }: ProgramLaunch) =>
    runners.find((each) => each.recognise(words))?.name ?? Object.keys(tapFlags).find((name) => name === words[0])
  const family = launches.map(familyOf).find(Boolean)
  // A script may also run a few files again, in other time zones for instance. The whole suite takes the fewest operands.
  const operands = ({ words }: ProgramLaunch) => words.filter((word) => !word.startsWith('-')).length
  const [launch] = launches.filter((each) => familyOf(each) === family).sort((a, b) => operands(a) - operands(b))
  if (!family || !launch) return []
  const typed = launch.words
    .filter((word) => !besideTests.test(word))
    .map((word) => (launch.globs.includes(word) || /^[\w=./:@-]+$/.test(word) ? word : quote([word])))
  const command = [...Object.entries(launch.env).map(([name, value]) => `${name}=${quote([value])}`), ...typed].join(
    ' ',
  )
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
