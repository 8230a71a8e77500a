import { existsSync, lstatSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Recorder, rebuildCommits, runOutcome, saveWork } from '../engine/index.js'
import { installedPathsOf } from '../environment/index.js'
import {
  benchmarksFolder,
  Commits,
  type GitWorkTree,
  hasOwnHistory,
  Store,
  type TreeId,
  tryLock,
} from '../store/index.js'
import { listFolder, messageOf, removePath } from '../support/index.js'
import { createOpenedWorkTree, createWorkTree } from './hand-edits.js'
import { listProjects, listRuns, openJournal, storePath } from './run-folder.js'

export interface GcResult {
  /** Folders that were removed, and those that stay, with why. */
  freed: string[]
  kept: { path: string; reason: string }[]
}

/**
 * Frees workspaces and installed dependencies. Journals, snapshots and refs stay, so every run can still be resumed.
 * Without `all`, a project's latest run keeps its workspace until it has passed.
 */
export async function collectGarbage(all: boolean): Promise<GcResult> {
  const collected: GcResult = { freed: [], kept: [] }
  for (const project of listProjects()) {
    const runs = listRuns(project)
    for (const folder of runs)
      await whenFree(folder, collected, () => collectRun(folder, all || folder !== runs.at(-1), collected))
    for (const name of listFolder(join(project, 'graders'))) {
      const home = join(project, 'graders', name)
      await whenFree(home, collected, async () => {
        for (const part of listFolder(home)) if (part !== 'locks') free(join(home, part), collected)
      })
    }
  }
  for (const name of listFolder(benchmarksFolder())) {
    const work = join(benchmarksFolder(), name)
    // The rest holds the conversations that unfinished attempts and later arms go on with.
    const parts = listFolder(work).filter((part) => (all ? part !== 'locks' : part === 'gradings'))
    await whenFree(work, collected, async () => {
      for (const part of parts) free(join(work, part), collected)
    })
  }
  return collected
}

async function whenFree(path: string, collected: GcResult, collect: () => Promise<void>): Promise<void> {
  const lock = tryLock(path)
  try {
    if (lock) await collect()
    else collected.kept.push({ path, reason: 'it is in use' })
  } catch (error) {
    collected.kept.push({ path, reason: messageOf(error) })
  } finally {
    lock?.release()
  }
}

async function collectRun(folder: string, isOld: boolean, collected: GcResult): Promise<void> {
  const recorder = new Recorder(openJournal(folder))
  const { state } = recorder
  const store = new Store(storePath(folder))
  const parts = { recorder, commits: new Commits(state.started.root, store) }
  const workspace = createWorkTree(folder, store, state)
  if (!isOld && runOutcome(state, false) !== 'passed') {
    if (existsSync(workspace.home))
      collected.kept.push({ path: folder, reason: `run ${basename(folder)} is the latest, and unfinished` })
    return
  }
  const left = existsSync(workspace.folder) ? await workspace.snapshot() : undefined
  for (const [step, { unfinished, paused, opened }] of state.steps) {
    const save = async (base: TreeId, tree: TreeId) => {
      await rebuildCommits(parts)
      return saveWork(parts, step, base, tree, 'the round was cut short')
    }
    if (unfinished && !state.launch.attended) {
      const ref = left && left !== unfinished.tree ? await save(unfinished.base, left) : undefined
      recorder.record({ type: 'round-abandoned', step, ref })
    }
    if (paused && left && paused.tree !== paused.base) await save(paused.base, paused.tree)
    const checkout = createOpenedWorkTree(folder, workspace, step)
    if (!opened || !existsSync(checkout.folder)) continue
    const isEdited = (await checkout.snapshot()) !== opened || hasOwnHistory(checkout.folder)
    // Closed first, so that a half-removed checkout is never taken for a person's deletions.
    freeWorkspace(checkout, isEdited, collected, () => recorder.record({ type: 'closed', step }))
  }
  const isRecorded = (tree: TreeId) =>
    recorder.journal.events.some(
      (event) =>
        ('tree' in event && event.tree === tree) ||
        ('ref' in event && event.ref?.endsWith(tree.slice(0, 8))) ||
        state.started.start.tree === tree,
    )
  const isEdited = left !== undefined && !isRecorded(left) && (await store.files(left)).size > 0
  freeWorkspace(workspace, isEdited, collected)
  free(join(folder, 'conversations'), collected)
}

/** Frees a workspace that has just had a snapshot. If it holds the only copy of anything, only what can be installed again goes. */
function freeWorkspace(workspace: GitWorkTree, isEdited: boolean, collected: GcResult, close = () => {}): void {
  const written = workspace.written.map(({ path }) => path).filter((path) => !cacheOf(path))
  if (!isEdited && written.length === 0) {
    close()
    free(workspace.home, collected)
    return
  }
  const more = written.length > 3 ? ` and ${written.length - 3} more` : ''
  const reason = isEdited
    ? 'it holds edits that have not been graded'
    : `it holds ignored files that may have no other copy: ${written.slice(0, 3).join(', ')}${more}`
  collected.kept.push({ path: workspace.folder, reason })
  for (const path of installedPathsOf(workspace)) free(path, collected)
  for (const path of new Set([
    ...workspace.installed,
    ...workspace.written.flatMap(({ path }) => cacheOf(path) ?? []),
  ])) {
    const place = join(workspace.folder, path)
    if (lstatSync(place, { throwIfNoEntry: false })?.isDirectory()) collected.freed.push(place)
    removePath(place)
  }
}

/** The cache that a file belongs to, for tools that do not mark theirs. */
function cacheOf(path: string): string | undefined {
  return /^(.*\/)?\.(cache|gradle|next|nuxt|nyc_output|parcel-cache|pytest_cache|svelte-kit|tox|turbo)(?=\/)/.exec(
    path,
  )?.[0]
}

function free(path: string, collected: GcResult): void {
  if (!existsSync(path)) return
  removePath(path)
  collected.freed.push(path)
}
