import { isManifest } from '../../environment/index.js'
import { testFilesOf } from '../../plan/index.js'
import { findSuites, hasTestName, projectSurfaces, type Suite } from '../../runners/index.js'
import { changedPaths, type Files, overlayFiles, takeFrom, type Verdict } from '../../store/index.js'
import { InputError } from '../../support/index.js'
import { pathMatcher, viewTree } from '../../test-environment/index.js'
import type { Grading, KeptStep } from '../context.js'

interface DoneStep extends Pick<KeptStep, 'step' | 'tree'> {
  verdict?: Pick<Verdict, 'adopted' | 'adoptedFrom' | 'unpins'>
}

/**
 * The suites as they stand after these steps. `Replaces` or a person's approval may have let one change how the suite runs,
 * or which runner runs it. Nothing else that an agent writes has a say in how the checks run.
 */
export async function redetectSuites(grading: Grading, done: DoneStep[] = grading.kept): Promise<Grading> {
  const { runtime, chain, startFiles } = grading
  let files = startFiles
  for (const { step, tree, verdict } of done) {
    const patterns = chain.steps.find(({ id }) => id === step)?.replaces.patterns ?? []
    const approved = verdict?.unpins ? verdict.adopted : []
    if (patterns.length + approved.length === 0) continue
    const work = await runtime.store.files(verdict?.adoptedFrom ?? tree)
    files = takeFrom(files, work, [...changedPaths(files, work).filter(pathMatcher(patterns)), ...approved])
  }
  if (changedPaths(startFiles, files).length === 0) return grading
  const after = await detectAgain(grading, files)
  // Tests keep their ids from one runner to another, but not to or from a command that is judged as a whole.
  const keepsIds = commandsAmong(after.suites) === commandsAmong(grading.suites)
  return keepsIds || done.some(({ verdict }) => verdict?.unpins) ? after : grading
}

/** The suites that a tree's own files call for. */
export async function detectSuitesOfTree(grading: Grading, files: Files): Promise<Grading> {
  const { startFiles, surface } = grading
  const mayMatter = (path: string) =>
    isManifest(path) || hasTestName(path) || surface.has(path) || surface.isMixed(path)
  return changedPaths(startFiles, files).some(mayMatter) ? detectAgain(grading, files) : grading
}

async function detectAgain(grading: Grading, files: Files): Promise<Grading> {
  const { runtime, chain, settings, sealed, surface } = grading
  const checkFiles = chain.steps.flatMap(testFilesOf)
  const sealedTests = chain.steps.flatMap((step) => step.files).filter(({ to }) => checkFiles.includes(to))
  const withChecks = overlayFiles(files, new Map(sealedTests.map(({ from, to }) => [to, sealed.get(from) ?? ''])))
  const suites = await findSuites(viewTree(runtime.store, withChecks), settings.suite, checkFiles).catch((error) => {
    if (!(error instanceof InputError)) throw error
  })
  if (!suites?.some(({ required }) => required)) return grading
  return { ...grading, suites, surface: surface.joinedWith(projectSurfaces(suites)) }
}

function commandsAmong(suites: Suite[]): string {
  return suites.flatMap(({ name, dir, runner }) => (runner ? [] : [dir, name])).join()
}
