import { runners } from '../runners/registry.js'
import type { Suite } from '../runners/runner.js'
import { findSuites } from '../runners/suites.js'
import { surfacesOf } from '../runners/usual-surface.js'
import { changedPaths, type Files, layOver, takeFrom } from '../store/files.js'
import { InputError } from '../support/errors.js'
import type { Grader, KeptStep } from './assignment.js'
import { pathTest } from './ids.js'
import { testFilesOf } from './layout.js'
import { projectOf } from './project.js'

/**
 * The grader as it stands after these steps. One whose `Replaces` names a test script or a runner's settings may have
 * changed how the suite runs, or which runner runs it. Nothing else that an agent writes has a say in that.
 */
export async function graderAfter(grader: Grader, done: Pick<KeptStep, 'step' | 'tree'>[]): Promise<Grader> {
  const { host, chain, start, sealed } = grader
  const first = await host.store.files(start.tree)
  let files = first
  for (const { step, tree } of done) {
    const patterns = chain.steps.find(({ id }) => id === step)?.replaces.patterns ?? []
    if (patterns.length === 0) continue
    const work = await host.store.files(tree)
    files = takeFrom(files, work, changedPaths(files, work).filter(pathTest(patterns)))
  }
  if (changedPaths(first, files).length === 0) return grader

  const checkFiles = chain.steps.flatMap(testFilesOf)
  const laid = chain.steps.flatMap((step) => step.files).filter(({ to }) => checkFiles.includes(to))
  const tests: Files = new Map(laid.map(({ from, to }) => [to, sealed.get(from) ?? '']))
  const suites = await findSuites(projectOf(host.store, layOver(files, tests)), chain.settings.suite, checkFiles).catch(
    (error) => {
      if (!(error instanceof InputError)) throw error
    },
  )
  // Tests keep their ids from one runner to another, but not to or from a command that is judged as a whole.
  if (!suites?.some(({ required }) => required) || commandsAmong(suites) !== commandsAmong(grader.suites)) return grader
  return { ...grader, suites, surface: grader.surface.joinedWith(surfacesOf(suites)) }
}

function commandsAmong(suites: Suite[]): string {
  return suites.flatMap(({ name, dir }) => (runners.some((runner) => runner.name === name) ? [] : [dir, name])).join()
}
