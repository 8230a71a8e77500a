import { didNotStart, outputOf } from '../sandbox/process.js'
import { clipStart } from '../support/text.js'
import type { TestResult } from '../test-results/result.js'
import { flatten, type Launch } from './commands/follow.js'
import { programFiles } from './commands/programs.js'
import { taskGlobsOf } from './commands/task-files.js'
import { literalGlob } from './common/files.js'
import { packageJson } from './javascript/package-json.js'
import { clearReports, readReports } from './report-files.js'
import type { Project, Selection, Site, Suite, SuiteRun, SuiteSetting, Surface } from './runner.js'
import {
  endOfOutput,
  folderGone,
  joinSurfaces,
  ranWith,
  reportIn,
  scriptPath,
  siteIn,
  steadyText,
  surfaceIn,
} from './suite-parts.js'
import { gradleFiles, pythonTools } from './tool-settings.js'
import { hasFolder, isUnder, relativeTo } from './tree.js'
import { isScriptLike, isTestName, usualSurface } from './usual-surface.js'

type CommandSetting = SuiteSetting & { command: string }

const messageLimit = 2000

/** A suite for a command whose runner tieoff doesn't drive: it is judged by its report, or else by its exit code. */
export async function commandSuite(setting: CommandSetting, launches: Launch[], project: Project): Promise<Suite> {
  const { dir, command, report } = setting
  return {
    name: command,
    dir,
    required: true,
    surface: await surfaceOf(dir, launches, project),
    canRun: (file) => report !== undefined && isUnder(dir, file),
    isTestFile: (file) => isUnder(dir, file) && isTestName(relativeTo(dir, file)),
    run: (site, selection) => run(setting, site, selection),
  }
}

async function surfaceOf(dir: string, launches: Launch[], project: Project): Promise<Surface> {
  const scripts = flatten(launches).flatMap(({ via }) => via.map(({ name }) => name))
  // The project's own program may be what the command runs, and freezing that would leave it untested.
  const own = (await Promise.all(flatten(launches).map((launch) => programFiles(launch, project))))
    .flat()
    .filter((path) => isScriptLike(path) || /(^|\/)run/.test(path))
    .map(literalGlob)
  const tasks = flatten(launches).flatMap(taskGlobsOf)
  // An .npmrc can name the shell that runs scripts, and `true` passes them all.
  const general = { ...usualSurface, settings: [...usualSurface.settings, ...(scripts.length > 0 ? ['.npmrc'] : [])] }
  return joinSurfaces([
    surfaceIn(dir, general),
    { tests: [], settings: own, mixed: [packageJson(scripts)] },
    { tests: [], settings: tasks, mixed: tasks.length > 0 ? [gradleFiles, pythonTools] : [] },
  ])
}

async function run({ dir, command, report }: CommandSetting, top: Site, { all, files }: Selection): Promise<SuiteRun> {
  if (!all && (report === undefined || files.length === 0)) return ranWith()
  if (!hasFolder(top.root, dir)) return folderGone(dir)
  const site = siteIn(top, dir)
  if (report !== undefined) clearReports(top.root, dir, report)
  const exit = await site.exec(['sh', '-c', command], { env: { PATH: scriptPath(site) } })
  if (exit.ended === 'timed-out') return { kind: 'timed-out' }
  if (didNotStart(exit)) {
    return {
      kind: 'missing',
      message: `\`${command}\` could not start. Install what it needs in \`setup\`.\n${endOfOutput(exit, site)}`,
    }
  }
  if (report !== undefined)
    return { kind: 'ran', report: readReports({ dir, report, isTestName }, site, exit, { all, files }) }
  const message = clipStart(steadyText(outputOf(exit), site), messageLimit) || `It exited with ${exit.code}.`
  const test: TestResult =
    exit.code === 0 ? { id: command, outcome: 'passed' } : { id: command, outcome: 'failed', message }
  return { kind: 'ran', report: reportIn(dir, { tests: [test], problems: [] }) }
}
