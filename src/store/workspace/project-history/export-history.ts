import { mkdirSync, mkdtempSync, renameSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { listFolder } from '../../../support/index.js'
import type { Store, StoredCommit, TreeId } from '../../git/store.js'
import { filterMessages } from './filter-messages.js'
import { describeShown, findHiddenFiles, type HistorySearch, readCurrentVersions } from './hidden-files.js'
import { findPartialCopies } from './partial-copies.js'
import { listVersions, type ProjectCommit, readCommits } from './read-commits.js'
import { type RewrittenHistory, rewriteCommits } from './rewrite-commits.js'
import { ScratchRepository } from './scratch-repository.js'
import { type HistorySource, historyLimits } from './source.js'

export interface HistoryExport {
  store: Store
  source: HistorySource
  /** The tree that the history must end in, and a way to commit it to the store. */
  start: TreeId
  commitStart(parent: StoredCommit): StoredCommit
  /** The object folder to fill, and a folder for temporary files, which the agent cannot read. */
  objects: string
  scratch: string
}

/**
 * Packs a project's commits, without anything sealed, into an object folder. A history that is too large or cannot be
 * read is shortened until it can. Undefined if nothing is left of it: history is a help, and must never stop a run.
 */
export async function exportProjectHistory(request: HistoryExport): Promise<RewrittenHistory | undefined> {
  const { store, source, start, scratch } = request
  const { signal, limits = historyLimits } = source
  // The workspace's repository uses SHA-1, as the store does.
  if (source.head?.length !== 40) return undefined
  try {
    mkdirSync(scratch, { recursive: true })
    // A git that outlived a killed run may still be writing to its own folder.
    const folder = mkdtempSync(join(scratch, 'git-'))
    const repository = await ScratchRepository.create(folder, source.root, store, { signal, timeoutMs: limits.gitMs })
    const current = readCurrentVersions(source.root, [source.plan, ...source.sealed], limits)
    const search = { repository, source, limits, current, shown: describeShown(await store.files(start)) }
    for (let depth = limits.commits, isFirstTry = true; depth >= 0 && !signal.aborted; isFirstTry = false) {
      try {
        const commits = await readCommits(repository, source.head, depth, limits)
        depth = Math.min(depth, commits.length)
        const fitting = await countFitting(search, commits)
        if (fitting === commits.length) return await packCommits(request, search, commits)
        // The oldest commit brings a whole tree, so some room is left for that, and more if it was not enough.
        depth = shorten(Math.min(depth, fitting), isFirstTry ? 0.8 : 0.4)
      } catch {
        depth = shorten(depth, 0.25)
      }
    }
    return undefined
  } catch {
    return undefined
  } finally {
    await rm(scratch, { recursive: true, force: true }).catch(() => {})
  }
}

const shorten = (depth: number, share: number) => Math.min(depth - 1, Math.floor(depth * share))

/** How many of the latest commits have all their files at hand, and within the limit of bytes. */
async function countFitting({ repository, limits, shown, current }: HistorySearch, commits: ProjectCommit[]) {
  const counted = new Set([...shown.ids, ...current.map(({ id }) => id)])
  await repository.measure(listVersions(commits).flatMap(({ id }) => (counted.has(id) ? [] : id)))
  let bytes = 0
  for (const [count, commit] of commits.toReversed().entries()) {
    for (const { id } of listVersions([commit])) {
      const size = counted.has(id) ? 0 : repository.sizeOf(id)
      if (size === undefined) return count
      if (size <= limits.fileBytes) bytes += size
      counted.add(id)
    }
    if (bytes > limits.bytes) return count
  }
  return commits.length
}

async function packCommits(request: HistoryExport, search: HistorySearch, commits: ProjectCommit[]) {
  const { repository } = search
  const hidden = await findHiddenFiles(search, commits)
  for (const id of await findPartialCopies(search, listVersions(commits), hidden)) hidden.ids.add(id)
  const { tip: head, shallow } = await rewriteCommits(
    repository,
    commits,
    hidden,
    await filterMessages(search, commits, hidden),
  )
  const tip = head.tree === request.start ? head : request.commitStart(head)
  // Only what the tip leads to is packed, and a difference is never taken from an object outside the pack.
  await repository.git(['pack-objects', '--revs', '--quiet', '--window=4', 'pack'], `${tip.id}\n`)
  mkdirSync(join(request.objects, 'pack'), { recursive: true })
  for (const name of listFolder(repository.folder).filter((file) => file.startsWith('pack-')))
    renameSync(join(repository.folder, name), join(request.objects, 'pack', name))
  return { tip, shallow }
}
