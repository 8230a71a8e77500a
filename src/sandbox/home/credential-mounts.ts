import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { hashOf, isFile, isFolder, isWithin, readOrEmpty, realPath, replaceFile } from '../../support/index.js'
import type { Mount } from '../sandbox.js'
import { credentials, inheritedEnvironment, withheldCredentials } from './credentials.js'
import { findAllowedPaths, globInHome } from './home-paths.js'
import { shellSettings } from './needed-paths.js'
import { withoutExports, withoutLogins } from './redact.js'
import { findToolSettings } from './tool-folders.js'

/**
 * Covers each credential that `allow` does not name. A folder is hidden. A file is replaced by a copy without its
 * secrets, kept in `store`, since many tools stop at a file that they may not read.
 */
export function prepareCredentialMounts(allow: string[], store: string, isVisible: (path: string) => boolean): Mount[] {
  const named = findAllowedPaths(allow)
  const keepVisible = (paths: string[]) =>
    [...new Set(paths.map(realPath))].filter((path) => !named.includes(path) && isVisible(path))
  const findPaths = (patterns: string[]) => keepVisible(globInHome(patterns))
  const redacted = (path: string, redact: (text: string, path: string) => string): Mount[] => {
    const text = readOrEmpty(path).toString()
    const shown = redact(text, path)
    return shown === text ? [] : [{ kind: 'read', path, source: writeCopy(shown, store) }]
  }
  const emptied = (path: string): Mount[] => {
    if (isFolder(path)) return [{ kind: 'hide', path }]
    return isFile(path) ? [{ kind: 'read', path, source: writeCopy(path.endsWith('.json') ? '{}' : '', store) }] : []
  }
  const withheld = withheldCredentials(allow)
  const listed = [
    ...findPaths(withheld.flatMap(({ settings = [] }) => settings)).flatMap((path) => redacted(path, withoutLogins)),
    ...findPaths(withheld.flatMap(({ paths }) => paths)).flatMap(emptied),
  ]
  // A file that belongs to a named credential is either covered above or allowed on purpose.
  const known = findPaths(Object.values(credentials).flatMap(({ paths, settings = [] }) => [...paths, ...settings]))
  const ofTools = allow.includes('registries') ? [] : keepVisible(findToolSettings())
  const unknown = ofTools.filter((path) => !known.some((place) => isWithin(path, place)))
  const others = [...findPaths(shellSettings), ...unknown]
  const inherited = inheritedEnvironment(allow)
  return [...others.flatMap((path) => redacted(path, (text) => withoutExports(text, inherited))), ...listed]
}

/** Named by its content and written whole, since commands start side by side. */
function writeCopy(text: string, store: string): string {
  const path = join(store, `${hashOf(text)}.redacted`)
  if (existsSync(path)) return path
  mkdirSync(store, { recursive: true })
  replaceFile(path, text)
  return path
}
