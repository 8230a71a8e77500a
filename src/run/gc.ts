import { existsSync, lstatSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Recorder, rebuildCommits, runOutcome, saveWork } from '../engine/index.js'
import { installedPathsOf } from '../environment/index.js'
import { removeLocalSettings } from '../project/index.js'
import {
  benchmarksFolder,
  Commits,
  type GitWorkTree,
  hasOwnHistory,
  Store,
  type TreeId,
  tryLock,
} from '../store/index.js'
import { listFolder, messageOf, removePath, someOf } from '../support/index.js'
import { createOpenedWorkTree, createWorkTree, listProjects, listRuns, openJournal, storePath } from './run-folder.js'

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
  const result: GcResult = { freed: [], kept: [] }
  for (const project of listProjects()) {
    const runs = listRuns(project)
    for (const folder of runs)
      await whenUnlocked(folder, result, () => collectRun(folder, all || folder !== runs.at(-1), result))
    for (const name of listFolder(join(project, 'graders'))) {
      const home = join(project, 'graders', name)
      await whenUnlocked(home, result, async () => {
        for (const part of listFolder(home)) if (part !== 'locks') free(join(home, part), result)
      })
    }
  }
  for (const name of listFolder(benchmarksFolder())) {
    const work = join(benchmarksFolder(), name)
    // The rest holds the conversations that unfinished attempts and later arms go on with.
    const parts = listFolder(work).filter((part) => (all ? part !== 'locks' : part === 'gradings'))
    await whenUnlocked(work, result, async () => {
      for (const part of parts) free(join(work, part), result)
    })
  }
  return result
}

async function whenUnlocked(path: string, result: GcResult, collect: () => Promise<void>): Promise<void> {
  using lock = tryLock(path)
  try {
    if (lock) await collect()
    else result.kept.push({ path, reason: 'it is in use' })
  } catch (error) {
    result.kept.push({ path, reason: messageOf(error) })
  }
}

async function collectRun(folder: string, isOld: boolean, result: GcResult): Promise<void> {
  const recorder = new Recorder(openJournal(folder))
  const { state } = recorder
  const store = new Store(storePath(folder))
  const parts = { recorder, commits: new Commits(state.started.root, store) }
  const workTree = createWorkTree(folder, store, state)
  if (!isOld && runOutcome(state, false) !== 'passed') {
    if (existsSync(workTree.home))
      result.kept.push({ path: folder, reason: `run ${basename(folder)} is the latest, and unfinished` })
    return
  }
  removeLocalSettings(workTree.folder)
  const left = existsSync(workTree.folder) ? await workTree.snapshot() : undefined
  for (const [step, { pendingRound, opened }] of state.steps) {
    const { call, paused } = pendingRound ?? {}
    const save = async (base: TreeId, tree: TreeId) => {
      await rebuildCommits(parts)
      return saveWork(parts, step, base, tree, 'the round was cut short')
    }
    if (call && !state.launch.attended) {
      const ref = left && left !== call.tree ? await save(call.base, left) : undefined
      recorder.record({ type: 'round-abandoned', step, ref })
    }
    if (paused && left && paused.tree !== paused.base) await save(paused.base, paused.tree)
    const checkout = createOpenedWorkTree(folder, workTree, step)
    if (!opened || !existsSync(checkout.folder)) continue
    const isEdited = (await checkout.snapshot()) !== opened || hasOwnHistory(checkout.folder)
    // Closed first, so that a half-removed checkout is never taken for a person's deletions.
    freeWorkspace(checkout, isEdited, result, () => recorder.record({ type: 'closed', step }))
  }
  const isRecorded = (tree: TreeId) =>
    tree === state.started.start.tree ||
    recorder.journal.events.some(
      (event) => ('tree' in event && event.tree === tree) || ('ref' in event && event.ref?.endsWith(tree.slice(0, 8))),
    )
  const isEdited = left !== undefined && !isRecorded(left) && (await store.files(left)).size > 0
  freeWorkspace(workTree, isEdited, result)
  free(join(folder, 'conversations'), result)
}

/** Frees a workspace that has just had a snapshot. If it holds the only copy of anything, only what can be installed again goes. */
function freeWorkspace(workTree: GitWorkTree, isEdited: boolean, result: GcResult, close = () => {}): void {
  const written = workTree.written.map(({ path }) => path).filter((path) => !cacheFolderOf(path))
  written.push(...workTree.cleanSlate.keptElsewhere)
  if (!isEdited && written.length === 0) {
    close()
    free(workTree.home, result)
    return
  }
  const reason = isEdited
    ? 'it holds edits that have not been graded'
    : `it holds ignored files that may have no other copy: ${someOf(written, 3)}`
  result.kept.push({ path: workTree.folder, reason })
  for (const path of installedPathsOf(workTree)) free(path, result)
  const caches = workTree.written.flatMap(({ path }) => cacheFolderOf(path) ?? [])
  for (const path of new Set([...workTree.installed, ...caches])) {
    const place = join(workTree.folder, path)
    if (lstatSync(place, { throwIfNoEntry: false })?.isDirectory()) result.freed.push(place)
    removePath(place)
  }
}

const unmarkedCache =
  /^(.*\/)?\.(cache|gradle|next|nuxt|nyc_output|parcel-cache|pytest_cache|svelte-kit|tox|turbo)(?=\/)/

/** The cache that a file belongs to, for tools that do not mark theirs. */
function cacheFolderOf(path: string): string | undefined {
  return unmarkedCache.exec(path)?.[0]
}

function free(path: string, result: GcResult): void {
  if (!existsSync(path)) return
  removePath(path)
  result.freed.push(path)
}
