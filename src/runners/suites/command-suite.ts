import { didNotStart, outputOf } from '../../sandbox/index.js'
import { clipStart } from '../../support/index.js'
import type { TestResult } from '../../test-results/index.js'
import { flattenLaunches, type ProgramLaunch, scriptNames } from '../commands/launches.js'
import { findProgramFiles } from '../commands/program-files.js'
import { taskGlobsOf } from '../commands/task-files.js'
import { hasFolder, isUnder, relativeTo } from '../files/paths.js'
import { escapeGlob } from '../files/read.js'
import { packageJson } from '../javascript/package-json.js'
import type { ExecContext, ProjectFiles, Suite, SuiteRun, SuiteSetting, Surface, TestSelection } from '../runner.js'
import { gradleFiles, pythonTools } from '../surface/tool-settings.js'
import { hasTestName, isCheckScript, usualSurface } from '../surface/usual-surface.js'
import { clearReports, readReports } from './report-files.js'
import {
  createSubfolderContext,
  endOfOutput,
  folderGone,
  joinSurfaces,
  normaliseOutput,
  packageScriptPath,
  reportInFolder,
  runWithProblems,
  surfaceInFolder,
} from './subfolder.js'

type CommandSetting = SuiteSetting & { command: string }

const messageLimit = 2000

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
    surface: await surfaceOf(dir, launches, project),
    canRun: (file) => report !== undefined && isUnder(dir, file),
    isTestFile: (file) => isUnder(dir, file) && hasTestName(relativeTo(dir, file)),
    run: (site, selection) => run(setting, site, selection),
  }
}

async function surfaceOf(dir: string, launches: ProgramLaunch[], project: ProjectFiles): Promise<Surface> {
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
    { tests: [], settings: own, mixed: [packageJson(scripts)] },
    { tests: [], settings: tasks, mixed: tasks.length > 0 ? [gradleFiles, pythonTools] : [] },
  ])
}

async function run(
  { dir, command, report }: CommandSetting,
  top: ExecContext,
  { all, files }: TestSelection,
): Promise<SuiteRun> {
  if (!all && (report === undefined || files.length === 0)) return runWithProblems()
  if (!hasFolder(top.root, dir)) return folderGone(dir)
  const site = createSubfolderContext(top, dir)
  if (report !== undefined) clearReports(top.root, dir, report)
  const exit = await site.exec(['sh', '-c', command], { env: { PATH: packageScriptPath(site) } })
  if (exit.ended === 'timed-out') return { kind: 'timed-out' }
  if (didNotStart(exit)) {
    return {
      kind: 'missing',
      message: `\`${command}\` could not start. Install what it needs in \`setup\`.\n${endOfOutput(exit, site)}`,
    }
  }
  if (report !== undefined)
    return { kind: 'ran', report: readReports({ dir, report, isTestName: hasTestName }, site, exit, { all, files }) }
  const message = clipStart(normaliseOutput(outputOf(exit), site), messageLimit) || `It exited with ${exit.code}.`
  const test: TestResult =
    exit.code === 0 ? { id: command, outcome: 'passed' } : { id: command, outcome: 'failed', message }
  return { kind: 'ran', report: reportInFolder(dir, { tests: [test], problems: [] }) }
}
