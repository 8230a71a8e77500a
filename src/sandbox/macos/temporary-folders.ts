import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { escapeRegExp, listFolder, memoize, realPath, removePath, tryOrUndefined } from '../../support/index.js'
import type { Command } from '../process.js'
import { temporaryFolders } from '../programs.js'
import type { SandboxSpec } from '../sandbox.js'
import { findFormerLeftovers, findHiddenEntries, findLedger, ownPrefix, recordLeftovers } from './leftovers.js'
import type { PathRule } from './profile.js'

export interface TemporaryFolders extends Disposable {
  /** The command's own. Its path is short, since a socket's may have only 104 bytes. */
  own: string
  /** The folders that the rules account for, whatever the mounts say of them. */
  shared: string[]
  files: PathRule[]
  sockets: PathRule[]
  env: Record<string, string>
}

// A profile's paths must compile to 64 KB, for all folders together. One with more to hide is closed altogether.
const mostHiddenBytes = 14_000
/** What Apple's `mktemp` makes, whatever TMPDIR says. */
const mktempName = `[^/]+\\.${'[A-Za-z0-9]'.repeat(8)}([A-Za-z0-9][A-Za-z0-9])?(/.*)?$`
/** Other commands' folders, and those in which a socket may appear at any time. */
const foreignName = `(${escapeRegExp(ownPrefix)}|tieoff-data-|tmux-|ssh-|com\\.apple\\.launchd\\.)`

/** The parent of Apple's per-user folders: `T` for temporary files, `C` for caches and `0` for the rest. */
const findAppleFolder = memoize((PATH) =>
  tryOrUndefined(() => {
    const printed = execFileSync('getconf', ['DARWIN_USER_TEMP_DIR'], { env: { PATH }, stdio: 'pipe' })
    return dirname(realPath(printed.toString().trim()))
  }),
)

/** Gives a command temporary folders of its own, and the shared ones for new entries. */
export function prepareTemporaryFolders(command: Command, spec: SandboxSpec): TemporaryFolders {
  const { mounts, home } = spec
  const ledger = findLedger(spec)
  const apple = findAppleFolder(process.env.PATH ?? '')
  const appleTemporary = apple && join(apple, 'T')
  const shared = [...new Set([...temporaryFolders(), ...(appleTemporary ? [appleTemporary] : [])])]
  const role = mounts.some(({ kind, path }) => kind === 'write' && shared.includes(path)) ? 'agent' : 'check'
  const own = realPath(mkdtempSync(join('/tmp', ownPrefix)))
  const ofApple = apple ? ['T', 'C', '0'].map((name) => join(apple, name, basename(own))) : []
  for (const folder of ofApple) mkdirSync(folder, { recursive: true, mode: 0o700 })
  // Without its cache, each start of git or cc searches Xcode.
  if (appleTemporary) tryOrUndefined(() => copyFileSync(join(appleTemporary, 'xcrun_db'), join(own, 'xcrun_db')))

  const isUsable = (folder: string, name: string) =>
    !new RegExp(`^${foreignName}`).test(name) && (folder !== appleTemporary || new RegExp(`^${mktempName}`).test(name))
  const listEntries = (folder: string) =>
    listFolder(folder).flatMap((name) => (isUsable(folder, name) ? join(folder, name) : []))
  const rulesFor = (path: string): PathRule[] => {
    const hidden = findHiddenEntries(ledger, listEntries(path), role, command)
    if (Buffer.byteLength(hidden.join('')) > mostHiddenBytes) return [{ access: 'hide', path }]
    const below = (name: string) => `^${escapeRegExp(path)}/${name}`
    return [
      { access: 'write', path, ...(path === appleTemporary && { pattern: below(mktempName) }) },
      { access: 'hide', path, pattern: below(foreignName) },
      ...hidden.map((entry): PathRule => ({ access: 'hide', path: entry })),
    ]
  }
  const sockets: PathRule[] = [
    ...(apple ? [{ access: 'hide', path: apple } as const] : []),
    ...shared.flatMap(rulesFor),
    ...hideFormerLeftovers(findFormerLeftovers(ledger, shared)),
    ...[own, ...ofApple].map((path): PathRule => ({ access: 'write', path })),
  ]
  // The Security framework, which the Keychain and TLS go through, takes a lock there.
  const security: PathRule[] = apple && home?.keep ? [{ access: 'write', path: join(apple, 'C/mds') }] : []
  const before = new Set(shared.flatMap(listEntries))
  return {
    own,
    shared,
    sockets,
    files: [...sockets, ...security],
    env: {
      TMPDIR: own,
      DIRHELPER_USER_DIR_SUFFIX: basename(own),
      CLAUDE_CODE_TMPDIR: own,
      CLANG_MODULE_CACHE_PATH: join(own, 'clang'),
      xcrun_db: join(own, 'xcrun_db'),
    },
    [Symbol.dispose]() {
      for (const folder of [own, ...ofApple]) tryOrUndefined(() => removePath(folder))
      const appeared = shared.flatMap(listEntries).filter((path) => !before.has(path))
      recordLeftovers(ledger, appeared, role, command)
    },
  }
}

/** Where there are too many to name, their folders are closed. */
function hideFormerLeftovers(paths: string[]): PathRule[] {
  const hidden = Buffer.byteLength(paths.join('')) > mostHiddenBytes ? paths.map(dirname) : paths
  return [...new Set(hidden)].map((path) => ({ access: 'hide', path }))
}
