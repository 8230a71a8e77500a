import { pythonSourceRoots, type SetupConfig } from '../environment/index.js'
import { askGit } from '../store/index.js'
import { hashImageSource } from './image.js'
import { findLentVirtualenv } from './sandbox-policy.js'
import type { FullSource } from './source.js'

/** What it takes to make the project's trees run as its checkout does. `paths` are those of the start tree and its checks. */
export async function createSetupConfig(source: FullSource, paths: string[]): Promise<SetupConfig> {
  const { root, settings, copies, sealedPaths, chainFolder } = source
  const { setup, build, env } = settings
  const isPython = paths.some((path) => path.endsWith('.py')) || /\b(pip|python)3?\b/.test(setup ?? '')
  const python = {
    sourceRoots: pythonSourceRoots(paths),
    installs: Boolean(setup || build),
    lent: findLentVirtualenv(root, settings),
  }
  return {
    root,
    image: hashImageSource(source),
    tag: await findLatestTag(source),
    setup,
    env,
    copies,
    sealed: sealedPaths,
    python: isPython ? python : undefined,
    ...(chainFolder?.isPinned && { isPinned: true }),
  }
}

async function findLatestTag({ root, head, chainFolder }: FullSource): Promise<string | undefined> {
  if (!head || chainFolder) return undefined
  // A version has a digit, which a tag such as `deployed` lacks.
  return askGit(['describe', '--tags', '--abbrev=0', '--match=*[0-9]*', head], { cwd: root })
}
