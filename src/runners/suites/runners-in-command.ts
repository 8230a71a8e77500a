import { resolveLaunches } from '../commands/launches.js'
import { projectSubfolder } from '../files/read.js'
import type { ProjectFiles, Suite, Surface } from '../runner.js'
import { createRunnerSuite } from './runner-suite.js'
import { findAllSetups, findExactSetups } from './setups.js'

export interface StartedRunners {
  /** The same test runs, with a report. Empty if the command does more around them than can be repeated. */
  suites: Suite[]
  surfaces: Surface[]
}

/** The known test runners that a shell command starts. */
export async function findRunnersInCommand(command: string, project: ProjectFiles): Promise<StartedRunners> {
  const tree = projectSubfolder(project, '')
  const launches = await resolveLaunches(command, tree, '')
  const [exact, everywhere] = await Promise.all([findExactSetups(launches, tree), findAllSetups(launches, tree)])
  // The command itself has just done the rest, such as a build.
  const suites = await Promise.all(
    exact.map((setup) => createRunnerSuite({ ...setup, before: [], after: [] }, tree, false)),
  )
  const all = await Promise.all(everywhere.map((setup) => createRunnerSuite(setup, tree, false)))
  return { suites, surfaces: all.map(({ surface }) => surface) }
}

/** The whole of a test command as suites, in whose reports any other part that fails is a problem. */
export async function splitIntoSuites(command: string, project: ProjectFiles): Promise<Suite[]> {
  const tree = projectSubfolder(project, '')
  const setups = await findExactSetups(await resolveLaunches(command, tree, ''), tree, { withLint: true })
  return Promise.all(setups.map((setup) => createRunnerSuite(setup, tree, false)))
}
