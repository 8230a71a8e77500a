import { resolveLaunches } from '../commands/launches.js'
import { readPackageScripts } from '../files/package-json.js'
import { projectSubfolder } from '../files/read.js'
import { runners } from '../registry.js'
import type { ProjectFiles, Runner } from '../runner.js'
import { defaultRunnerSetup, type RunnerSetup } from './runner-suite.js'
import { findAllSetups } from './runners-in-command.js'

const usualScript = /^(tests?[:-])?(e2e|playwright|pw|integration|browser)([:-](tests?|run|ci))?$/

/** The end-to-end runner that a test file was written for, if any. */
export async function findEndToEndRunner(file: string, project: ProjectFiles): Promise<Runner | undefined> {
  for (const runner of runners) {
    if (runner.canRun(file) && (await runner.endToEnd?.isOwnFile(project, file))) return runner
  }
  return undefined
}

/** The end-to-end runners of these folders that the test command does not start already. */
export async function detectEndToEndSetups(
  dirs: string[],
  started: RunnerSetup[],
  project: ProjectFiles,
): Promise<RunnerSetup[]> {
  const setups: RunnerSetup[] = []
  for (const runner of runners.filter(({ endToEnd }) => endToEnd)) {
    for (const dir of new Set(dirs)) {
      const isSame = (setup: RunnerSetup) => setup.runner === runner && setup.dir === dir
      if (started.some(isSame) || !(await runner.detect(projectSubfolder(project, dir)))) continue
      const scripts = [...(await readPackageScripts(project, dir)).keys()].filter((name) => usualScript.test(name))
      const launches = await Promise.all(scripts.map((name) => resolveLaunches(`npm run ${name}`, project, dir)))
      // Only its variables and arguments are taken. Nobody asked for the rest, which may start containers.
      setups.push((await findAllSetups(launches.flat(), project)).find(isSame) ?? defaultRunnerSetup(runner, dir))
    }
  }
  return setups
}
