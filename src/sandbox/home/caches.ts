import { existsSync, mkdirSync } from 'node:fs'
import { userInfo } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { isWithin, outermost, realPath } from '../../support/index.js'

/** What package managers write under the home folder. */
const underHome = [
  '.cache',
  '.npm',
  '.yarn/berry',
  '.local/share/pnpm/store',
  '.bun/install/cache',
  '.cargo/registry',
  '.cargo/git',
  'go/pkg',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
  '.nuget/packages',
  ...(process.platform === 'darwin' ? ['Library/Caches', 'Library/pnpm/store'] : []),
]

/** Variables that move a cache, and where it then lies under their value. */
const moved: [string, string][] = [
  ['CARGO_HOME', 'registry'],
  ['CARGO_HOME', 'git'],
  ['GOPATH', 'pkg'],
  ['GRADLE_USER_HOME', 'caches'],
  ['PNPM_HOME', 'store'],
  ...['GOMODCACHE', 'GOCACHE', 'XDG_CACHE_HOME', 'npm_config_cache', 'PIP_CACHE_DIR', 'UV_CACHE_DIR'].map(
    (name): [string, string] => [name, ''],
  ),
]

/** The absolute paths of the caches that `setup` may need to write. */
export function findCaches(home: string): string[] {
  const chosen = moved.flatMap(([name, inner]) =>
    isAbsolute(process.env[name] ?? '') ? join(process.env[name] ?? '', inner) : [],
  )
  const paths = [...underHome.map((path) => join(home, path)), ...chosen, ...findMavenOfAccount()].map(realPath)
  // One overlay serves all that lies below it.
  return outermost(paths).filter((path) => ensureMountPoint(path, home))
}

/** Java finds the home folder by the user's account, whatever HOME says. */
function findMavenOfAccount(): string[] {
  try {
    return [join(userInfo().homedir, '.m2/repository')]
  } catch {
    return []
  }
}

/** Outside the home folder all is read-only, so a mount point has to exist already. */
function ensureMountPoint(path: string, home: string): boolean {
  if (isWithin(path, home) || existsSync(path)) return true
  try {
    if (existsSync(dirname(path))) mkdirSync(path)
  } catch {
    // The user could not write there either.
  }
  return existsSync(path)
}
