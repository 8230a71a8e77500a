import { type FSWatcher, watch } from 'node:fs'
import { join, posix } from 'node:path'
import { parentsOf } from '../support/paths.js'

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
