import { isManifest } from '../../environment/index.js'
import { findSuites, hasTestName, projectSurfaces, runners, type Suite } from '../../runners/index.js'
import { changedPaths, type Files, overlayFiles, takeFrom, type Verdict } from '../../store/index.js'
import { InputError } from '../../support/index.js'
import { pathMatcher, viewTree } from '../../test-environment/index.js'
import type { GradingContext, KeptStep } from '../context.js'
import { testFilesOf } from './grading-trees.js'

interface Done extends Pick<KeptStep, 'step' | 'tree'> {
  verdict?: Pick<Verdict, 'adopted' | 'unpins'>
}

/**
 * The grader as it stands after these steps. `Replaces` or a person's approval may have let one change how the suite runs,
 * or which runner runs it. Nothing else that an agent writes has a say in how the checks run.
 */
export async function redetectSuites(grader: GradingContext, done: Done[]): Promise<GradingContext> {
  const { runtime: host, chain, start } = grader
  const first = await host.store.files(start.tree)
  let files = first
  for (const { step, tree, verdict } of done) {
    const patterns = chain.steps.find(({ id }) => id === step)?.replaces.patterns ?? []
    const approved = verdict?.unpins ? verdict.adopted : []
    if (patterns.length + approved.length === 0) continue
    const work = await host.store.files(tree)
    files = takeFrom(files, work, [...changedPaths(files, work).filter(pathMatcher(patterns)), ...approved])
  }
  if (changedPaths(first, files).length === 0) return grader
  const after = await detectAgain(grader, files)
  // Tests keep their ids from one runner to another, but not to or from a command that is judged as a whole.
  const keepsIds = commandsAmong(after.suites) === commandsAmong(grader.suites)
  return keepsIds || done.some(({ verdict }) => verdict?.unpins) ? after : grader
}

/** The grader with the suites that a tree's own files call for. */
export async function detectSuitesOfTree(grader: GradingContext, files: Files): Promise<GradingContext> {
  const { runtime: host, start, surface } = grader
  const mayMatter = (path: string) =>
    isManifest(path) || hasTestName(path) || surface.has(path) || surface.isMixed(path)
  return changedPaths(await host.store.files(start.tree), files).some(mayMatter) ? detectAgain(grader, files) : grader
}

async function detectAgain(grader: GradingContext, files: Files): Promise<GradingContext> {
  const { runtime: host, chain, sealed } = grader
  const checkFiles = chain.steps.flatMap(testFilesOf)
  const laid = chain.steps.flatMap((step) => step.files).filter(({ to }) => checkFiles.includes(to))
  const tests: Files = new Map(laid.map(({ from, to }) => [to, sealed.get(from) ?? '']))
  const suites = await findSuites(
    viewTree(host.store, overlayFiles(files, tests)),
    chain.settings.suite,
    checkFiles,
  ).catch((error) => {
    if (!(error instanceof InputError)) throw error
  })
  if (!suites?.some(({ required }) => required)) return grader
  return { ...grader, suites, surface: grader.surface.joinedWith(projectSurfaces(suites)) }
}

function commandsAmong(suites: Suite[]): string {
  return suites.flatMap(({ name, dir }) => (runners.some((runner) => runner.name === name) ? [] : [dir, name])).join()
}
