import { secretsIn } from '../../support/index.js'
import { runners as allRunners } from '../registry.js'
import type { CiCommand } from '../runner.js'
import { areNested, lineOf } from './commands.js'
import type { CiJob } from './read-ci.js'

/** A job that runs a suite. */
export interface TestJob extends CiJob {
  /** What it runs first, in the suite's folder, above it or below it. */
  before: CiCommand[]
  /** The variables that its tests get. */
  env: Record<string, string>
}

/** Ways to start tests that no runner knows as its own. */
const startsTests =
  /^(python3? -m )?(tox|nox)\b|^docker\b.* (run|exec) .*\b(py\.?test|test|rspec|phpunit)\b|^(\S*\/)?(make|just|task|turbo|nx|rake|composer|gotestsum|bundle exec rake|bin\/ci)\b.*\b(test|tests|spec)\b/
const drivesBrowser = /\b(playwright|cypress|e2e)\b/

/** A job that tests a running app sets variables which would turn those tests on, with no app to answer them. */
const waitsForApp = (command: CiCommand) =>
  /^(nc -z|wait-on|wait-for\S*) .*\b(3000|4200|5000|5173|8000|8080)\b/.test(lineOf(command))

/** The jobs that run the suite of a folder, the surest first. */
export function findTestJobs(jobs: CiJob[], dir: string, runnerNames: string[]): TestJob[] {
  // A test script that tieoff runs whole may start any of its language's runners.
  const isScript = runnerNames.includes('npm test')
  const runners = allRunners.filter(
    ({ name, usesTestScript }) => runnerNames.includes(name) || (isScript && usesTestScript),
  )
  const isOwn = ({ words }: CiCommand) => runners.some((runner) => runner.recognise(words) !== undefined)
  const isLikely = (command: CiCommand) => startsTests.test(lineOf(command)) && !drivesBrowser.test(lineOf(command))
  const jobsWith = (isTest: (command: CiCommand) => boolean) =>
    jobs.flatMap((job) => {
      const near = job.commands.filter((command) => areNested(command.dir, dir))
      const test = near.find(isTest)
      const before = test ? near.slice(0, near.indexOf(test)) : []
      return test && !before.some(waitsForApp) ? { ...job, before, env: test.env } : []
    })
  const own = jobsWith(isOwn)
  return own.length > 0 ? own : jobsWith(isLikely)
}

/** Variables that set up CI's own machine and tools, or that tieoff and the runners set themselves. */
const ofCiItself =
  /^(CI|HOME|\w*PATH|NODE_(ENV|OPTIONS)|TERM|COLUMNS|PY_COLORS|\w*_COLOR|\w*FLAGS|GO(PROXY|TOOLCHAIN|OS|ARCH)|RUBYOPT|\w*_OPT(ION)?S|TOXENV|REGISTRY|IMAGE\w*|\w*VERSION|\w*_CACHE(_\w+)?|\w*ADDOPTS|PYTHON\w*|\w*COVERAGE\w*)$|^(GITHUB_(?!CLIENT)|(GH|CI|GIT|ACTIONS|RUNNER|DOCKER|COMPOSE|UV|PIP|POETRY|NPM|YARN|PNPM|TURBO|NX|BUNDLE|CARGO|GRADLE|MAVEN|CODECOV|COVERALLS|CC|DD|PLAYWRIGHT|CYPRESS|HUSKY)(_|$))/i
const remoteAddress = /:\/\/(?![^/]*\b(localhost|127\.0\.0\.1|example\.\w+|\w+\.(test|invalid))(?![\w.@-]))[^/]/

/** The variables of a job that a plan may have: no expression, no real key, and no address of another machine. */
export function plainVariables(env: Record<string, string>): Record<string, string> {
  const isPlain = ([name, value]: [string, string]) =>
    /^[A-Za-z_]\w*$/.test(name) &&
    !ofCiItself.test(name) &&
    !/[$\n]|^\/(home|tmp|opt)\b/.test(value) &&
    !remoteAddress.test(value) &&
    secretsIn('', value).length === 0
  return Object.fromEntries(Object.entries(env).filter(isPlain))
}
