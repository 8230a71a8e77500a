import {
  canPlaceSibling,
  declaresDependencies,
  findInstalledProject,
  findSiblings,
  pythonSourceRoots,
  type SetupConfig,
} from '../environment/index.js'
import { askGit, filterFiles } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import { hashImageSource } from './image.js'
import { findLentVirtualenv, findUsersVirtualenv } from './sandbox-policy.js'
import type { FullSource } from './source.js'
import { readStoredText } from './stored-tree.js'

/** What it takes to make the project's trees run as its checkout does. `paths` are those of the start tree and its checks. */
export async function createSetupConfig(source: FullSource, paths: string[], hidden: string[]): Promise<SetupConfig> {
  const { root, settings, copies, sealedPaths, chainFolder } = source
  const { setup, env } = settings
  const isPython = paths.some((path) => path.endsWith('.py')) || /\b(pip|python)3?\b/.test(setup ?? '')
  const [tag, siblings] = await Promise.all([findLatestTag(source), findProjectSiblings(source, hidden)])
  return {
    root,
    image: hashImageSource(source),
    tag,
    setup,
    env,
    copies,
    sealed: sealedPaths,
    python: isPython ? describePython(source, paths) : undefined,
    ...(siblings.length > 0 && { siblings }),
    ...(chainFolder?.isPinned && { isPinned: true }),
  }
}

function describePython({ root, settings, head }: FullSource, paths: string[]): SetupConfig['python'] {
  const { setup, build } = settings
  const virtualenv = findUsersVirtualenv(root, settings)
  const installed = head ? findInstalledProject(root, virtualenv, paths) : undefined
  if (installed?.staleCopies[0] && !setup && !build) {
    throw new CannotRunError(
      `The tests would import the copy of ${installed.staleCopies[0]} that is installed in ${virtualenv}, and not the agent's work. Run \`pip install -e .\` there, or add "setup: pip install -e ." to the plan.`,
    )
  }
  return {
    sourceRoots: [...new Set([...(installed?.sourceRoots ?? []), ...pythonSourceRoots(paths)])],
    installs: Boolean(setup || build || installed?.hasRenames),
    lent: findLentVirtualenv(root, settings),
  }
}

async function findLatestTag({ root, head, chainFolder }: FullSource): Promise<string | undefined> {
  if (!head || chainFolder) return undefined
  // A version has a digit, which a tag such as `deployed` lacks.
  return askGit(['describe', '--tags', '--abbrev=0', '--match=*[0-9]*', head], { cwd: root })
}

async function findProjectSiblings({ root, store, files, settings, head, chainFolder }: FullSource, hidden: string[]) {
  if (!head || chainFolder) return []
  const manifests = new Map<string, string>()
  for (const [path, entry] of filterFiles(files, (file) => declaresDependencies(file)))
    manifests.set(path, await readStoredText(store, entry))
  return findSiblings(root, { ...settings, manifests }, hidden).filter(({ path }) => canPlaceSibling(path))
}
