import { existsSync, lstatSync, rmSync } from 'node:fs'
import { join, posix } from 'node:path'
import { didNotStart, type Exit } from '../../sandbox/index.js'
import { groupBy, inputLimits, isRealFolder, megabytes, memoize, readAtMost } from '../../support/index.js'
import {
  joinReports,
  numberRepeats,
  type Report,
  type ReportProblem,
  readReport,
  type TestResult,
  testId,
  unreadable,
} from '../../test-results/index.js'
import { flattenLaunches, type ProgramLaunch, scriptNames } from '../commands/launches.js'
import { findProgramFiles, taskGlobsOf } from '../commands/program-files.js'
import { packageScriptPath, runInFolder } from '../common/exec.js'
import {
  commandProblem,
  describeOutput,
  emptyRun,
  hasFailure,
  normaliseOutput,
  testInFolder,
} from '../common/reports.js'
import { escapeGlob, expandGlob, isOutside, isUnder, joinPath, relativeTo } from '../files/paths.js'
import type { ExecContext, ProjectFiles, Suite, SuiteRun, SuiteSetting, Surface, TestSelection } from '../runner.js'
import { frozenPackageJson } from '../surface/frozen-package-json.js'
import { hasTestName, isCheckScript, joinSurfaces, surfaceInFolder, usualSurface } from '../surface/surfaces.js'
import { gradleFiles, pythonTools } from '../surface/tool-settings.js'

type CommandSetting = SuiteSetting & { command: string }

/** A suite for a command whose runner tieoff doesn't drive: it is judged by its report, or else by its exit code. */
export async function createCommandSuite(
  setting: CommandSetting,
  launches: ProgramLaunch[],
  project: ProjectFiles,
): Promise<Suite> {
  const { dir, command, report } = setting
  return {
    name: command,
    dir,
    required: true,
    surface: await findSurface(dir, launches, project),
    canRun: (file) => report !== undefined && isUnder(dir, file),
    isTestFile: (file) => isUnder(dir, file) && hasTestName(relativeTo(dir, file)),
    async run(outer, selection) {
      const hasWork = selection.all || (report !== undefined && selection.files.length > 0)
      return hasWork ? runInFolder(outer, dir, (context) => runCommand(setting, context, selection)) : emptyRun()
    },
  }
}

async function findSurface(dir: string, launches: ProgramLaunch[], project: ProjectFiles): Promise<Surface> {
  const scripts = scriptNames(launches)
  // The project's own program may be what the command runs, and freezing that would leave it untested.
  const own = (await Promise.all(flattenLaunches(launches).map((launch) => findProgramFiles(launch, project))))
    .flat()
    .filter((path) => isCheckScript(path) || /(^|\/)run/.test(path))
    .map(escapeGlob)
  const tasks = flattenLaunches(launches).flatMap(taskGlobsOf)
  // An .npmrc can name the shell that runs scripts, and `true` passes them all.
  const general = { ...usualSurface, settings: [...usualSurface.settings, ...(scripts.length > 0 ? ['.npmrc'] : [])] }
  return joinSurfaces([
    surfaceInFolder(dir, general),
    { tests: [], settings: own, mixed: [frozenPackageJson(scripts)] },
    { tests: [], settings: tasks, mixed: tasks.length > 0 ? [gradleFiles, pythonTools] : [] },
  ])
}

async function runCommand(setting: CommandSetting, context: ExecContext, selection: TestSelection): Promise<SuiteRun> {
  const { dir, command, report } = setting
  const place = report === undefined ? undefined : { repoRoot: context.repoRoot ?? context.root, dir, glob: report }
  if (place) clearReports(place)
  const exit = await context.exec(['sh', '-c', command], { env: { PATH: packageScriptPath(context) } })
  if (exit.ended === 'timed-out') return { kind: 'timed-out' }
  if (didNotStart(exit)) {
    const advice = `\`${command}\` could not start. Install what it needs in \`setup\`.`
    return { kind: 'missing', message: `${advice}\n${describeOutput(exit, context)}` }
  }
  if (place) return { kind: 'ran', report: readReports(place, context, exit, selection) }
  const id = testId(dir, command)
  if (exit.code === 0) return { kind: 'ran', report: { tests: [{ id, outcome: 'passed' }], problems: [] } }
  const message = describeOutput(exit, context) || `It exited with ${exit.code}.`
  return { kind: 'ran', report: { tests: [{ id, outcome: 'failed', message }], problems: [] } }
}

/** Where a suite's command writes its reports. `glob` is relative to `dir`, and may name a folder. */
interface ReportPlace {
  repoRoot: string
  dir: string
  glob: string
}

const notInReport =
  'The report names no test from this file. The command must run it, and the report give its path or class.'

/** Deletes what could be mistaken for the next run's reports. A symlink is removed, never followed. */
function clearReports(place: ReportPlace): void {
  for (const path of listReports(place)) rmSync(join(place.repoRoot, path), { force: true })
}

function listReports({ repoRoot, dir, glob }: ReportPlace): string[] {
  const isFolder = (path: string) => isRealFolder(join(repoRoot, path))
  const named = joinPath(dir, glob)
  const paths = expandGlob(repoRoot, named)
  const namesFolder = paths.length === 1 && paths[0] === named && isFolder(named)
  const found = namesFolder ? expandGlob(repoRoot, joinPath(named, '**/*.{xml,tap,json,trx}')) : paths
  return found.filter((path) => !isFolder(path))
}

function readReportAt(path: string): Report {
  const bytes = readAtMost(path, inputLimits.reportBytes)
  return bytes ? readReport(bytes) : unreadable(`it is larger than ${megabytes(inputLimits.reportBytes)}`)
}

/** Reads the reports that a command left, as one. */
export function readReports(place: ReportPlace, context: ExecContext, exit: Exit, selection: TestSelection): Report {
  const { all, files } = selection
  const paths = listReports(place).filter((path) => lstatSync(join(place.repoRoot, path)).isFile())
  const reports = paths.map((path) => readReportAt(join(place.repoRoot, path)))
  const tests = numberRepeats(withFiles(joinReports(reports).tests, place)).map((test) =>
    test.message ? { ...test, message: normaliseOutput(test.message, context) } : test,
  )
  // Runners that write a report for each class write empty ones too.
  const anyRan = tests.some(({ outcome }) => outcome !== 'skipped')
  const problems: ReportProblem[] = reports.flatMap((report, at) =>
    report.problems
      .filter(({ message }) => !(anyRan && message.startsWith('no test cases')))
      .map(({ file, message }) => ({
        ...(file && { file: findInRepository(file, place) }),
        message: normaliseOutput(`${paths[at]}: ${message}`, context),
      })),
  )
  const fail = (message: string) => problems.push(commandProblem(message, exit, context))
  if (paths.length === 0) fail(`The test command wrote no report at ${joinPath(place.dir, place.glob)}.`)
  else if (exit.code !== 0 && !hasFailure({ tests, problems: [] }))
    fail(`The test command exited with ${exit.code}, though no test failed.`)
  const unreported = files.filter((file) => !tests.some((test) => test.file === file))
  problems.push(...unreported.map((file) => ({ file, message: notInReport })))
  return { tests: tests.filter(({ file }) => all || file === undefined || files.includes(file)), problems }
}

/** Gives each test its file's path in the repository, from the path or the class that the report names. */
function withFiles(tests: TestResult[], place: ReportPlace): TestResult[] {
  const needsSearch = tests.some(({ file }) => file === undefined)
  const files = needsSearch ? expandGlob(place.repoRoot, joinPath(place.dir, '**')) : []
  const byStem = groupBy(
    files.filter((file) => hasTestName(file)),
    (file) => posix.basename(file).replace(/\.\w+$/, ''),
  )
  const pathOf = memoize((file: string) => findInRepository(file, place))
  return tests.map((test) => {
    const file = test.file === undefined ? fileOfClass(test.id, byStem) : undefined
    return { ...testInFolder(place.dir, test, pathOf), ...(file && { file }) }
  })
}

/** The file that is named after a word of the id. Of several, the one whose folders the id names most. */
function fileOfClass(id: string, byStem: Map<string, string[]>): string | undefined {
  const names = id.split(' > ').flatMap((part) => (part.includes(' ') ? [] : part.split(/\W+/)))
  const candidates = [...new Set(names)].flatMap((name) => byStem.get(name) ?? [])
  const score = (file: string) => file.split('/').filter((folder) => names.includes(folder)).length
  const [best, next] = candidates.sort((a, b) => score(b) - score(a))
  return best !== undefined && (next === undefined || score(best) > score(next)) ? best : undefined
}

function findInRepository(file: string, { repoRoot, dir }: ReportPlace): string {
  if (file.startsWith('/')) return isOutside(posix.relative(repoRoot, file)) ? file : posix.relative(repoRoot, file)
  const isFromRoot = !existsSync(join(repoRoot, dir, file)) && existsSync(join(repoRoot, file))
  return isFromRoot ? file : joinPath(dir, file)
}
