import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { hashOf, isWithin, realPath } from '../../support/index.js'
import type { Mount } from '../sandbox.js'
import { credentials, inheritedEnvironment, withheldCredentials } from './credentials.js'
import { allowedPaths, globInHome, textOf } from './home-paths.js'
import { shellSettings } from './needed-paths.js'
import { withoutExports, withoutLogins } from './redact.js'
import { findToolSettings } from './tool-folders.js'

/**
 * Covers each credential that `allow` does not name. A folder is hidden. A file is replaced by a copy without its
 * secrets, kept in `store`, since many a tool stops at a file that it may not read.
 */
export function prepareCredentialMounts(allow: string[], store: string, isInSight: (path: string) => boolean): Mount[] {
  const named = allowedPaths(allow).map(realPath)
  const inSight = (paths: string[]) =>
    [...new Set(paths.map(realPath))].filter((path) => !named.includes(path) && isInSight(path))
  const placesOf = (patterns: string[]) => inSight(globInHome(patterns))
  const redacted = (path: string, redact: (text: string, path: string) => string): Mount[] => {
    const text = textOf(path)
    const shown = redact(text, path)
    return shown === text ? [] : [{ kind: 'read', path, source: copyWith(shown, store) }]
  }
  const emptied = (path: string): Mount[] => {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats?.isDirectory()) return [{ kind: 'hide', path }]
    return stats?.isFile() ? [{ kind: 'read', path, source: copyWith(path.endsWith('.json') ? '{}' : '', store) }] : []
  }
  const kept = withheldCredentials(allow)
  const listed = [
    ...placesOf(kept.flatMap(({ settings = [] }) => settings)).flatMap((path) => redacted(path, withoutLogins)),
    ...placesOf(kept.flatMap(({ paths }) => paths)).flatMap(emptied),
  ]
  // What has a name of its own in `allow` is covered above, or is meant to be read.
  const known = placesOf(Object.values(credentials).flatMap(({ paths, settings = [] }) => [...paths, ...settings]))
  const ofTools = allow.includes('registries') ? [] : inSight(findToolSettings())
  const others = [
    ...placesOf(shellSettings),
    ...ofTools.filter((path) => !known.some((place) => isWithin(path, place))),
  ]
  const inherited = inheritedEnvironment(allow)
  return [...others.flatMap((path) => redacted(path, (text) => withoutExports(text, inherited))), ...listed]
}

/** Named by its content and written whole, since commands start side by side. */
function copyWith(text: string, store: string): string {
  const path = join(store, `${hashOf(text)}.redacted`)
  if (existsSync(path)) return path
  const draft = join(store, randomUUID())
  mkdirSync(store, { recursive: true })
  writeFileSync(draft, text)
  renameSync(draft, path)
  return path
}
