import { type FSWatcher, watch } from 'node:fs'
import { join, posix } from 'node:path'
import { type CheckoutStamps, type Files, foldersOf } from '../store/index.js'
import { parentsOf, removePath } from '../support/index.js'
import type { TestSurface } from './test-surface.js'

// Vite writes this beside its settings for as long as it takes to load them.
const bundledSettings = /\.timestamp-[\w-]+\.mjs$/

/**
 * Tells of every path that is written in the folders above `files`. A running app could put a hook of the test runner's
 * there and take it away again, which no look at the tree before and after would show. Returns how to stop.
 */
export function watchAbove(root: string, files: string[], onWrite: (path: string) => void): () => void {
  const watchers: FSWatcher[] = []
  for (const folder of new Set(['.', ...files.flatMap(parentsOf)])) {
    try {
      const watcher = watch(join(root, folder), (_, name) => {
        if (name && !bundledSettings.test(name)) onWrite(posix.join(folder, name))
      })
      watchers.push(watcher.on('error', () => {}))
    } catch {
      // The folder has been removed, which shows as tampering anyway, or the system has no watches left.
    }
  }
  return () => {
    for (const watcher of watchers) watcher.close()
  }
}

/** `setup` and `build` run the agent's code, which could leave a hook where the runner looks for one. This removes it. */
export function removePlantedSettings(
  root: string,
  stamps: CheckoutStamps,
  files: Files,
  surface: TestSurface,
): CheckoutStamps {
  const hooks = [...stamps.keys()].filter((path) => !files.has(path) && stamps.get(path) && surface.isSetting(path))
  if (hooks.length === 0) return stamps
  const folders = foldersOf(files.keys()).add('.')
  const remaining = new Map(stamps)
  for (const path of hooks.filter((hook) => !folders.has(hook) && folders.has(posix.dirname(hook)))) {
    removePath(join(root, path))
    remaining.delete(path)
  }
  return remaining
}
