import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { InputError } from '../../support/index.js'
import { askGit, git } from './git.js'
import { resolveCommit } from './repository.js'

export interface Head {
  /** Absent when HEAD is detached. */
  branch: string | undefined
  /** Absent on a branch that has no commit yet. */
  commit: string | undefined
}

const operationMarkers = {
  'rebase-merge': 'rebase',
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  REVERT_HEAD: 'revert',
  CHERRY_PICK_HEAD: 'cherry-pick',
  sequencer: 'cherry-pick',
}

/** Where HEAD is. It throws if git is in the middle of something that moving HEAD would spoil. */
export async function readSettledHead(root: string): Promise<Head> {
  const gitFolder = await git(['rev-parse', '--absolute-git-dir'], { cwd: root })
  const [, operation] = Object.entries(operationMarkers).find(([name]) => existsSync(join(gitFolder, name))) ?? []
  if (operation)
    throw new InputError(
      `\`git ${operation}\` is under way in ${root}. Finish it, or run \`git ${operation} --abort\`, and try again.`,
    )
  if (existsSync(join(gitFolder, 'BISECT_LOG')))
    throw new InputError(`\`git bisect\` is under way in ${root}. End it with \`git bisect reset\`, and try again.`)
  if (await git(['ls-files', '--unmerged'], { cwd: root }))
    throw new InputError(`${root} has unresolved conflicts, which \`git status\` lists. Resolve them, and try again.`)
  const ref = await askGit(['symbolic-ref', '--quiet', 'HEAD'], { cwd: root })
  return { branch: ref?.replace(/^refs\/heads\//, ''), commit: await resolveCommit(root, 'HEAD') }
}

export async function isAncestorCommit(root: string, commit: string, of: string): Promise<boolean> {
  return (await askGit(['merge-base', '--is-ancestor', commit, of], { cwd: root })) !== undefined
}
