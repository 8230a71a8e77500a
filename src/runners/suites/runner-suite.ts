import { quote } from 'shell-quote'
import { fillVariables, parseInlineScript } from '../../support/index.js'
import { joinReports, numberRepeats, type Report } from '../../test-results/index.js'
import type { ProgramLaunch } from '../commands/launches.js'
import { packageScriptPath, runInFolder } from '../common/exec.js'
import { commandProblem, emptyRun, reportInFolder } from '../common/reports.js'
import { expandGlob, isUnder, joinPath, relativeTo } from '../files/paths.js'
import { projectSubfolder } from '../files/read.js'
import type { ExecContext, ProjectFiles, Runner, RunnerInvocation, Suite, SuiteRun, TestSelection } from '../runner.js'
import { joinSurfaces, surfaceInFolder } from '../surface/surfaces.js'

interface WrittenInvocation extends RunnerInvocation {
  /** Those of the arguments that the shell would match against file names. */
  globs: string[]
}

/** How a project runs one runner in one folder. */
export interface RunnerSetup {
  runner: Runner
  dir: string
  /** More than one where the command starts the runner several times, as in `TZ=UTC jest && TZ=CET jest`. */
  invocations: WrittenInvocation[]
  /** What else the command does, such as a build. */
  before: ProgramLaunch[]
  after: ProgramLaunch[]
  /** The linting that comes with a test script, which is no test. */
  linters?: ProgramLaunch[]
}

const withoutArguments: WrittenInvocation = { env: {}, args: [], globs: [] }

export function defaultRunnerSetup(runner: Runner, dir: string, invocation = withoutArguments): RunnerSetup {
  return { runner, dir, invocations: [invocation], before: [], after: [] }
}

export async function createRunnerSuite(setup: RunnerSetup, project: ProjectFiles, required: boolean): Promise<Suite> {
  const { runner, dir } = setup
  const folder = projectSubfolder(project, dir)
  const invocations = setup.invocations.map((invocation) => ({ ...invocation, startFiles: folder }))
  const surfaces = await Promise.all(
    invocations.map((each) => runner.surface(folder, withVariables(each, { PWD: '.' }))),
  )
  const isOwn = await runner.endToEnd?.findOwnFiles(folder)
  return {
    name: runner.name,
    runner,
    dir,
    required,
    ...(runner.commandFor && { startedBy: { command: runner.commandFor(folder), dir } }),
    surface: joinSurfaces(surfaces.map((surface) => surfaceInFolder(dir, surface))),
    canRun: (file) => isUnder(dir, file) && (isOwn ?? runner.canRun)(relativeTo(dir, file)),
    isTestFile: (file) => isUnder(dir, file) && (isOwn ?? runner.isTestFile)(relativeTo(dir, file)),
    parts: [...setup.before, ...(setup.linters ?? [])].map((launch) => ({
      command: commandLineOf(launch),
      isLinter: !setup.before.includes(launch),
      run: (context) => runLaunch(launch, context),
    })),
    run: (context, selection) => runSetup({ ...setup, invocations }, context, selection),
  }
}

/** Journals hold this text, so its spelling must not change. */
function commandLineOf({ dir, words, globs }: ProgramLaunch): string {
  const line = words.map((word) => (globs.includes(word) ? word : quote([word]))).join(' ')
  return dir === '' ? line : `cd ${quote([dir])} && ${line}`
}

async function runSetup(setup: RunnerSetup, outer: ExecContext, wanted: TestSelection): Promise<SuiteRun> {
  const { all, files, tests } = wanted
  const { runner, dir, invocations, before, after } = setup
  if (!all && files.length === 0) return emptyRun()
  const selected = files.map((file) => relativeTo(dir, file))
  const invocationFor = (file: string) => invocations.find((each) => namesFile(each, file)) ?? invocations[0]
  const invoke = async (invocation: WrittenInvocation): Promise<SuiteRun> => {
    const own = selected.filter((file) => invocationFor(file) === invocation)
    if (!all && own.length === 0) return emptyRun()
    const selection = { ...wanted, files: own, tests: tests?.map((id) => relativeTo(dir, id)) }
    const run = await runInFolder(outer, dir, (context) => runner.run(context, expand(invocation, context), selection))
    return run.kind === 'ran' ? { kind: 'ran', report: reportInFolder(dir, run.report) } : run
  }
  const reports: Report[] = []
  for (const part of [...before, ...invocations, ...(all ? after : [])]) {
    const run = await ('words' in part ? runLaunch(part, outer) : invoke(part))
    if (run.kind !== 'ran') return run
    reports.push(run.report)
  }
  const report = joinReports(reports)
  return { kind: 'ran', report: { ...report, tests: numberRepeats(report.tests) } }
}

function namesFile({ args }: RunnerInvocation, file: string): boolean {
  return args.some((arg) => /^[^-*]/.test(arg) && file.startsWith(joinPath(arg.replace(/[*?{].*/, '')) || '/'))
}

export function runLaunch(launch: ProgramLaunch, outer: ExecContext): Promise<SuiteRun> {
  const { dir, env: variables, words, globs, written } = launch
  // `uv run x` needs its wrapper to find x, whereas `npx x` would download it.
  const argv = written.some((word) => /^(uv|poetry|pipenv|pdm)$/.test(word)) ? ['env', ...written] : words
  // A shell's script has variables of its own, which only that shell can fill in.
  const script = parseInlineScript(words)?.text
  return runInFolder(outer, dir, async (context) => {
    const { env } = expand({ env: variables, args: [], globs }, context)
    const args = argv.flatMap((word) =>
      word === script ? word : expand({ env: {}, args: [word], globs }, context).args,
    )
    const exit = await context.exec(args, { env: { ...env, PATH: packageScriptPath(context, env.PATH) } })
    if (exit.ended === 'timed-out') return { kind: 'timed-out' }
    if (exit.code === 0) return emptyRun()
    const failure = `\`${words.join(' ')}\`, a part of the test command, exited with ${exit.code}.`
    return { kind: 'ran', report: { tests: [], problems: [commandProblem(failure, exit, context)] } }
  })
}

/** Does the shell's work on a command's words: globs and variables. */
function expand(invocation: WrittenInvocation, { root, env }: ExecContext): RunnerInvocation {
  const args = invocation.args.flatMap((word) => {
    const paths = invocation.globs.includes(word) ? expandGlob(root, word.replace(/\*+/g, '*')) : []
    return paths.length > 0 ? paths : [word]
  })
  return withVariables({ ...invocation, args }, { ...env, PWD: root })
}

function withVariables({ env, args, startFiles }: RunnerInvocation, values: Record<string, string>): RunnerInvocation {
  const fill = (word: string) => fillVariables(word, values, '')
  return {
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)])),
    args: args.filter((word) => word === '' || fill(word) !== '').map(fill),
    startFiles,
  }
}
