import { didNotStart } from '../../sandbox/index.js'
import { testId } from '../../test-results/index.js'
import { flattenLaunches, type ProgramLaunch, scriptNames } from '../commands/launches.js'
import { findProgramFiles, taskGlobsOf } from '../commands/program-files.js'
import { packageScriptPath, runInFolder } from '../common/exec.js'
import { describeOutput, emptyRun } from '../common/reports.js'
import { clearReports, readReports } from '../common/written-reports.js'
import { escapeGlob, isUnder, relativeTo } from '../files/paths.js'
import { gradleFiles } from '../gradle/build-files.js'
import type { ExecContext, ProjectFiles, Suite, SuiteRun, SuiteSetting, Surface, TestSelection } from '../runner.js'
import { frozenPackageJson } from '../surface/frozen-package-json.js'
import { hasTestName, isCheckScript, joinSurfaces, surfaceInFolder, usualSurface } from '../surface/surfaces.js'
import { pythonTools } from '../surface/tool-settings.js'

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
    { tests: [], settings: tasks, mixed: tasks.length > 0 ? [...gradleFiles, pythonTools] : [] },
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
