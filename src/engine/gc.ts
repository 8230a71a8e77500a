import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Commits } from '../store/branch.js'
import { tryLock } from '../store/lock.js'
import { benchmarksFolder } from '../store/state-folder.js'
import { Store } from '../store/store.js'
import { messageOf } from '../support/errors.js'
import { namesIn, removePath } from '../support/paths.js'
import { Recorder } from './attempt.js'
import { saveWork } from './branch.js'
import { openedWorkspace, workspaceOf } from './mending.js'
import { allProjects, journalOf, runsIn, storeIn } from './runs.js'
import { outcomeOf } from './status.js'

export interface Collected {
  /** Folders that were removed, and those that stay, with why. */
  freed: string[]
  kept: { path: string; reason: string }[]
}

/**
 * Frees workspaces and installed dependencies. Journals, snapshots and refs stay, so every run can still be resumed.
 * Without `all`, a project's latest run keeps its workspace until it has passed.
 */
export async function collectGarbage(all: boolean): Promise<Collected> {
  const collected: Collected = { freed: [], kept: [] }
  for (const project of allProjects()) {
    const runs = runsIn(project)
    for (const folder of runs)
      await whenFree(folder, collected, () => collectRun(folder, all || folder !== runs.at(-1), collected))
    for (const name of namesIn(join(project, 'graders'))) {
      const home = join(project, 'graders', name)
      await whenFree(home, collected, async () => {
        for (const part of namesIn(home)) if (part !== 'locks') free(join(home, part), collected)
      })
    }
  }
  for (const name of namesIn(benchmarksFolder())) {
    const work = join(benchmarksFolder(), name)
    // The rest holds the conversations that unfinished attempts and later arms go on with.
    const parts = namesIn(work).filter((part) => (all ? part !== 'locks' : part === 'gradings'))
    await whenFree(work, collected, async () => {
      for (const part of parts) free(join(work, part), collected)
    })
  }
  return collected
}

async function whenFree(path: string, collected: Collected, collect: () => Promise<void>): Promise<void> {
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

async function collectRun(folder: string, isOld: boolean, collected: Collected): Promise<void> {
  const recorder = new Recorder(journalOf(folder))
  const { state } = recorder
  const store = new Store(storeIn(folder))
  const parts = { recorder, commits: new Commits(state.started.root, store) }
  const workspace = workspaceOf(folder, store, state)
  if (!isOld && outcomeOf(state, false) !== 'passed') {
    if (existsSync(workspace.home))
      collected.kept.push({ path: folder, reason: `run ${basename(folder)} is the latest, and unfinished` })
    return
  }
  for (const [step, { unfinished, opened }] of state.steps) {
    if (unfinished && !state.launch.attended) {
      const left = await workspace.snapshot()
      const ref =
        left === unfinished.tree
          ? undefined
          : await saveWork(parts, step, unfinished.base, left, 'the round was cut short')
      recorder.record({ type: 'round-abandoned', step, ref })
    }
    const checkout = openedWorkspace(folder, workspace, step)
    if (!opened || !existsSync(checkout.folder)) continue
    if ((await checkout.snapshot()) !== opened) {
      collected.kept.push({ path: checkout.folder, reason: 'it holds edits that have not been graded' })
      continue
    }
    // First, so that a half-removed checkout is never taken for a person's deletions.
    recorder.record({ type: 'closed', step })
    free(checkout.home, collected)
  }
  for (const path of [workspace.home, join(folder, 'conversations')]) free(path, collected)
}

function free(path: string, collected: Collected): void {
  if (!existsSync(path)) return
  removePath(path)
  collected.freed.push(path)
}
