import { follow } from './commands/follow.js'
import type { Project, Suite, Surface } from './runner.js'
import { runnerSuite } from './runner-suite.js'
import { looseSetups, setupsOf } from './test-command.js'
import { folderOf } from './tree.js'

export interface Started {
  /** The same test runs, with a report. Empty if the command does more around them than can be repeated. */
  suites: Suite[]
  surfaces: Surface[]
}

/** The known test runners that a shell command starts. */
export async function runnersStartedBy(command: string, project: Project): Promise<Started> {
  const tree = folderOf(project, '')
  const launches = await follow(command, tree, '')
  const [exact, loose] = await Promise.all([setupsOf(launches, tree), looseSetups(launches, tree)])
  // The command itself has just done the rest, such as a build.
  const suites = await Promise.all(exact.map((setup) => runnerSuite({ ...setup, before: [], after: [] }, tree, false)))
  const all = await Promise.all(loose.map((setup) => runnerSuite(setup, tree, false)))
  return { suites, surfaces: all.map(({ surface }) => surface) }
}

/** The whole of a test command as suites, in whose reports any other part that fails is a problem. */
export async function asSuites(command: string, project: Project): Promise<Suite[]> {
  const tree = folderOf(project, '')
  const setups = await setupsOf(await follow(command, tree, ''), tree, { withLint: true })
  return Promise.all(setups.map((setup) => runnerSuite(setup, tree, false)))
}
