import { quote } from 'shell-quote'
import { fillVariables, parseInlineScript } from '../../support/index.js'
import { numberRepeats, type Report } from '../../test-results/index.js'
import type { ProgramLaunch } from '../commands/launches.js'
import { expandGlob, hasFolder, isUnder, joinPath, projectSubfolder, relativeTo } from '../files/paths.js'
import type { ExecContext, ProjectFiles, Runner, RunnerInvocation, Suite, SuiteRun, TestSelection } from '../runner.js'
import {
  createSubfolderContext,
  endOfOutput,
  folderGone,
  joinSurfaces,
  packageScriptPath,
  reportInFolder,
  runWithProblems,
  surfaceInFolder,
} from './subfolder.js'

/** One start of a runner, as the project's command spells it. */
interface Start extends RunnerInvocation {
  globs: string[]
}

export interface RunnerSetup {
  runner: Runner
  dir: string
  /** More than one where the command starts the runner several times, as in `TZ=UTC jest && TZ=CET jest`. */
  starts: Start[]
  /** What else the command does, such as a build. */
  before: ProgramLaunch[]
  after: ProgramLaunch[]
  /** The linting that comes with a test script, which is no test. */
  linters?: ProgramLaunch[]
}

export function defaultRunnerSetup(runner: Runner, dir: string): RunnerSetup {
  return { runner, dir, starts: [{ env: {}, args: [], globs: [] }], before: [], after: [] }
}

export async function createRunnerSuite(setup: RunnerSetup, project: ProjectFiles, required: boolean): Promise<Suite> {
  const { runner, dir } = setup
  const folder = projectSubfolder(project, dir)
  const starts = setup.starts.map((start) => ({ ...start, startFiles: folder }))
  const surfaces = await Promise.all(starts.map((start) => runner.surface(folder, filled(start, { PWD: '.' }))))
  return {
    name: runner.name,
    runner,
    dir,
    required,
    surface: joinSurfaces(surfaces.map((surface) => surfaceInFolder(dir, surface))),
    canRun: (file) => isUnder(dir, file) && runner.canRun(relativeTo(dir, file)),
    isTestFile: (file) => isUnder(dir, file) && runner.isTestFile(relativeTo(dir, file)),
    parts: [...setup.before, ...(setup.linters ?? [])].map((launch) => ({
      command: `${launch.dir && `cd ${quote([launch.dir])} && `}${launch.words.map((word) => (launch.globs.includes(word) ? word : quote([word]))).join(' ')}`,
      isLinter: !setup.before.includes(launch),
      run: (site) => runLaunch(launch, site),
    })),
    run: (site, selection) => runAll({ ...setup, starts }, site, selection),
  }
}

async function runAll(setup: RunnerSetup, site: ExecContext, { all, files, tests }: TestSelection): Promise<SuiteRun> {
  const { dir, starts, before, after } = setup
  if (!all && files.length === 0) return runWithProblems()
  const selected = files.map((file) => relativeTo(dir, file))
  const only = tests?.map((id) => relativeTo(dir, id))
  const startFor = (file: string) => starts.find((start) => covers(start, file)) ?? starts[0]
  const parts = [
    ...before.map((launch) => () => runLaunch(launch, site)),
    ...starts.map(
      (start) => () =>
        runStart(setup, start, site, { all, files: selected.filter((file) => startFor(file) === start), tests: only }),
    ),
    ...(all ? after : []).map((launch) => () => runLaunch(launch, site)),
  ]
  const report: Report = { tests: [], problems: [] }
  for (const part of parts) {
    const run = await part()
    if (run.kind !== 'ran') return run
    report.tests = report.tests.concat(run.report.tests)
    report.problems.push(...run.report.problems)
  }
  return { kind: 'ran', report: { ...report, tests: numberRepeats(report.tests) } }
}

function covers({ args }: Start, file: string): boolean {
  return args.some((arg) => /^[^-*]/.test(arg) && file.startsWith(joinPath(arg.replace(/[*?{].*/, '')) || '/'))
}

async function runStart(
  { runner, dir }: RunnerSetup,
  start: Start,
  top: ExecContext,
  selection: TestSelection,
): Promise<SuiteRun> {
  if (!selection.all && selection.files.length === 0) return runWithProblems()
  if (!hasFolder(top.root, dir)) return folderGone(dir)
  const site = createSubfolderContext(top, dir)
  const run = await runner.run(site, onSite(start, site), selection)
  return run.kind === 'ran' ? { kind: 'ran', report: reportInFolder(dir, run.report) } : run
}

async function runLaunch(
  { dir, env: variables, words, globs, written }: ProgramLaunch,
  top: ExecContext,
): Promise<SuiteRun> {
  if (!hasFolder(top.root, dir)) return folderGone(dir)
  const site = createSubfolderContext(top, dir)
  // `uv run x` needs its wrapper to find x, whereas `npx x` would download it.
  const argv = written.some((word) => /^(uv|poetry|pipenv|pdm)$/.test(word)) ? ['env', ...written] : words
  // A shell's script has variables of its own, which only that shell can fill in.
  const script = parseInlineScript(words)?.text
  const { env } = onSite({ env: variables, args: [], globs }, site)
  const args = argv.flatMap((word) => (word === script ? word : onSite({ env: {}, args: [word], globs }, site).args))
  const exit = await site.exec(args, { env: { ...env, PATH: packageScriptPath(site, env.PATH) } })
  if (exit.ended === 'timed-out') return { kind: 'timed-out' }
  if (exit.code === 0) return runWithProblems()
  return runWithProblems(
    `\`${words.join(' ')}\`, a part of the test command, exited with ${exit.code}.\n${endOfOutput(exit, site)}`.trim(),
  )
}

/** Does the shell's work on a command's words: variables, then globs. */
function onSite(start: Start, site: ExecContext): RunnerInvocation {
  const args = start.args.flatMap((word) => {
    const paths = start.globs.includes(word) ? expandGlob(site.root, word.replace(/\*+/g, '*')) : []
    return paths.length > 0 ? paths : [word]
  })
  return filled({ ...start, args }, { ...site.env, PWD: site.root })
}

function filled({ env, args, startFiles: start }: RunnerInvocation, values: Record<string, string>): RunnerInvocation {
  const fill = (word: string) => fillVariables(word, values, '')
  return {
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)])),
    args: args.filter((word) => word === '' || fill(word) !== '').map(fill),
    startFiles: start,
  }
}
