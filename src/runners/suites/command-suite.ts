import { didNotStart, outputOf } from '../../sandbox/index.js'
import { clipStart } from '../../support/index.js'
import { type TestResult, testId } from '../../test-results/index.js'
import { flattenLaunches, type ProgramLaunch, scriptNames } from '../commands/launches.js'
import { findProgramFiles } from '../commands/program-files.js'
import { taskGlobsOf } from '../commands/task-files.js'
import { packageScriptPath, runInFolder } from '../common/exec.js'
import { endOfOutput, normaliseOutput, outputLimit } from '../common/output.js'
import { emptyRun } from '../common/reports.js'
import { escapeGlob } from '../files/globs.js'
import { isUnder, relativeTo } from '../files/paths.js'
import type { ExecContext, ProjectFiles, Suite, SuiteRun, SuiteSetting, Surface, TestSelection } from '../runner.js'
import { joinSurfaces, surfaceInFolder } from '../surface/combine.js'
import { packageJson } from '../surface/frozen-package-json.js'
import { gradleFiles, pythonTools } from '../surface/tool-settings.js'
import { hasTestName, isCheckScript, usualSurface } from '../surface/usual-surface.js'
import { clearReports, readReports } from './report-files.js'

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
    { tests: [], settings: own, mixed: [packageJson(scripts)] },
    { tests: [], settings: tasks, mixed: tasks.length > 0 ? [gradleFiles, pythonTools] : [] },
  ])
}

async function runCommand(
  { dir, command, report }: CommandSetting,
  context: ExecContext,
  selection: TestSelection,
): Promise<SuiteRun> {
  const place = report === undefined ? undefined : { repoRoot: context.repoRoot ?? context.root, dir, glob: report }
  if (place) clearReports(place)
  const exit = await context.exec(['sh', '-c', command], { env: { PATH: packageScriptPath(context) } })
  if (exit.ended === 'timed-out') return { kind: 'timed-out' }
  if (didNotStart(exit)) {
    const advice = `\`${command}\` could not start. Install what it needs in \`setup\`.`
    return { kind: 'missing', message: `${advice}\n${endOfOutput(exit, context)}` }
  }
  if (place) return { kind: 'ran', report: readReports(place, context, exit, selection) }
  const id = testId(dir, command)
  const message = clipStart(normaliseOutput(outputOf(exit), context), outputLimit) || `It exited with ${exit.code}.`
  const test: TestResult = exit.code === 0 ? { id, outcome: 'passed' } : { id, outcome: 'failed', message }
  return { kind: 'ran', report: { tests: [test], problems: [] } }
}
