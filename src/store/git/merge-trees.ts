// Trees of the user's repository, made without touching its index or its checkout.

import { mkdirSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { CannotRunError, removePath } from '../../support/index.js'
import { type GitOptions, git, splitNul, tryGit } from './git.js'

export type TreeMerge = { tree: string } | { conflicts: string[] }

/** Merges as git does, following renames. `git merge-tree` would need git 2.40 to be given the base. */
export async function mergeTrees(root: string, base: string, ours: string, theirs: string): Promise<TreeMerge> {
  if (base === ours) return { tree: theirs }
  if (base === theirs || ours === theirs) return { tree: ours }
  const gitFolder = await git(['rev-parse', '--absolute-git-dir'], { cwd: root })
  return withScratchIndex(root, ours, async ({ env }, folder) => {
    const checkout = join(folder, 'checkout')
    mkdirSync(checkout)
    const options = { cwd: checkout, env: { ...env, GIT_DIR: gitFolder, GIT_WORK_TREE: checkout } }
    const merge = ['-c', 'core.sparseCheckout=false', 'merge-recursive', base, '--', ours, theirs]
    const { code, stdout, stderr } = await tryGit(merge, options)
    if (code === 0) return { tree: await git(['write-tree'], options) }
    const unmerged = splitNul(await git(['ls-files', '--unmerged', '-z'], options))
    if (unmerged.length === 0) throw new CannotRunError(`git could not merge in ${root}: ${stderr.trim() || stdout}`)
    return { conflicts: [...new Set(unmerged.map((record) => record.slice(record.indexOf('\t') + 1)))] }
  })
}

/** `tree` after `git update-index` with these arguments and this input. */
export function editTree(root: string, tree: string, args: string[], input: string): Promise<string> {
  return withScratchIndex(root, tree, async (options) => {
    await git(['update-index', '-z', ...args], { ...options, input })
    return git(['write-tree'], options)
  })
}

/** The tree of a commit, or the empty one where there is no commit yet. */
export function treeOfCommit(root: string, commit: string | undefined): Promise<string> {
  return git(commit ? ['rev-parse', `${commit}^{tree}`] : ['mktree'], { cwd: root })
}

export async function listChangedPaths(root: string, from: string, to: string): Promise<string[]> {
  return splitNul(await git(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to], { cwd: root }))
}

async function withScratchIndex<T>(
  root: string,
  tree: string,
  use: (options: GitOptions, folder: string) => Promise<T>,
) {
  const folder = mkdtempSync(join(tmpdir(), 'tieoff-merge-'))
  try {
    const options = { cwd: root, env: { GIT_INDEX_FILE: join(folder, 'index') } }
    await git(['read-tree', tree], options)
    return await use(options, folder)
  } finally {
    removePath(folder)
  }
}
