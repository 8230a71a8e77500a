import { lstatSync, mkdtempSync } from 'node:fs'
import { join, posix } from 'node:path'
import { didNotStart, type Exit } from '../../sandbox/index.js'
import { joinReports, type Report, type TestResult } from '../../test-results/index.js'
import { expandGlob, isOutside } from '../files/paths.js'
import type { ExecContext, Runner, SuiteRun, TestSelection } from '../runner.js'
import { runSteps } from './exec.js'
import { commandProblem, describeOutput, emptyReport, finishReport, hasFailure, testInFolder } from './reports.js'
import { readReportAt } from './written-reports.js'

/** One start of a runner. */
export interface RunRequest {
  context: ExecContext
  /** The project's own arguments for the runner. */
  args: string[]
  /** The test files to run. With none, the runner runs all that it finds by itself. */
  files: string[]
  /** An empty folder outside the tree. Every file that the runner leaves in it is read as a report. */
  reports: string
}

interface RunnerCommand {
  argv: string[]
  env?: Record<string, string>
  /** Reads one of the reports, where their usual reading would lose too much. */
  read?(path: string): Promise<Report>
}

/** A runner that writes its results in a format that `test-results` reads. */
export interface RunnerDeclaration extends Omit<Runner, 'run'> {
  /** What to install, for when the command does not start. */
  installAdvice: string
  /**
   * The command that runs the tests. It may first prepare what it needs through `context`, and gives the `exit` of a
   * build that failed in place of a command.
   */
  command(request: RunRequest): Promise<RunnerCommand | { exit: Exit }>
  /** Whether the project's settings may leave some tests of a file out of the report. A run of named files has them all. */
  filtersTests?(context: ExecContext, args: string[]): Promise<boolean>
  /** Corrects what the reports say, as when they name a class and no file. */
  amend?(report: Report, request: RunRequest, exit: Exit): Promise<Report>
}

export function declareRunner(declaration: RunnerDeclaration): Runner {
  return {
    ...declaration,
    run: (context, { env, args }, selection) =>
      runSteps(context, env, (steps) => runSelection(declaration, steps, args, selection)),
  }
}

async function runSelection(
  runner: RunnerDeclaration,
  context: ExecContext,
  args: string[],
  selection: TestSelection,
): Promise<SuiteRun> {
  const usual = selection.all ? await runOnce(runner, context, args, []) : emptyReport()
  if ('kind' in usual) return usual
  // The project's settings may leave out a file that must run, or a part of it, which then needs a start of its own.
  const reported = new Set([...usual.tests, ...usual.problems].map(({ file }) => file))
  const isPartial = selection.files.some((file) => reported.has(file)) && (await runner.filtersTests?.(context, args))
  const left = selection.files.filter((file) => isPartial || !reported.has(file))
  const extra = left.length > 0 ? await runOnce(runner, context, args, left) : emptyReport()
  if ('kind' in extra) return extra
  const known = new Set(usual.tests.map(({ id }) => id))
  const tests = extra.tests.filter(({ id, file }) => file !== undefined && left.includes(file) && !known.has(id))
  return finishReport(context, selection, joinReports([usual, { tests, problems: extra.problems }]))
}

async function runOnce(
  runner: RunnerDeclaration,
  context: ExecContext,
  args: string[],
  files: string[],
): Promise<Report | SuiteRun> {
  const request = { context, args, files, reports: mkdtempSync(join(context.scratch, 'reports-')) }
  const command = await runner.command(request)
  const exit = 'exit' in command ? command.exit : await context.exec(command.argv, { env: command.env })
  if (didNotStart(exit))
    return { kind: 'missing', message: `${runner.installAdvice}\n${describeOutput(exit, context)}` }
  if ('exit' in command) return { tests: [], problems: [commandProblem('The build failed.', exit, context)] }
  const read = async (path: string) => command.read?.(path) ?? readReportAt(path)
  const paths = expandGlob(request.reports, '**').map((path) => join(request.reports, path))
  const written = joinReports(await Promise.all(paths.filter((path) => lstatSync(path).isFile()).map(read)))
  const located = { ...written, tests: written.tests.map((test) => withRelativeFile(test, context.root)) }
  return withExit((await runner.amend?.(located, request, exit)) ?? located, runner.name, exit, context)
}

function withRelativeFile(test: TestResult, root: string): TestResult {
  if (test.file === undefined) return test
  const path = posix.relative(root, posix.resolve(root, test.file))
  return isOutside(path) ? test : testInFolder('', test, () => path)
}

/** A run that names no test, or that fails although no test did, is never green. */
function withExit({ tests, problems }: Report, name: string, exit: Exit, context: ExecContext): Report {
  // Runners that write a report for each class write empty ones too.
  const real = problems.filter(({ message }) => !message.startsWith('no test cases'))
  // The output changes as tests are added, so it would make an old problem look new.
  if (hasFailure({ tests, problems: real })) return { tests, problems: real }
  if (tests.length === 0) real.push(commandProblem(`${name} reported no test.`, exit, context))
  else if (exit.code !== 0)
    real.push(commandProblem(`${name} exited with ${exit.code}, though no test failed.`, exit, context))
  return { tests, problems: real }
}
