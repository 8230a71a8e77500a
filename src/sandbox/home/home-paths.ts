import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { isWithin, listFolder, realPath } from '../../support/index.js'
import { temporaryFolders } from '../programs.js'

/** Places in the home folder, and the variables that move them. */
const movedBy: [string, string[]][] = [
  ['.config', ['XDG_CONFIG_HOME', 'CHROME_CONFIG_HOME']],
  ['.cache', ['XDG_CACHE_HOME']],
  ['.local/share', ['XDG_DATA_HOME']],
  ['.cargo', ['CARGO_HOME']],
  ['.gradle', ['GRADLE_USER_HOME']],
  ['.composer', ['COMPOSER_HOME']],
  ['.npmrc', ['NPM_CONFIG_USERCONFIG', 'npm_config_userconfig', 'NPM_CONFIG_GLOBALCONFIG']],
  ['.pip/pip.conf', ['PIP_CONFIG_FILE']],
  ['.config/uv/uv.toml', ['UV_CONFIG_FILE']],
  ['.config/go/env', ['GOENV']],
  ['.condarc', ['CONDARC']],
  ['.netrc', ['NETRC']],
  ['.pgpass', ['PGPASSFILE', 'PGSERVICEFILE']],
  ['.histfile', ['HISTFILE']],
  ['.password-store', ['PASSWORD_STORE_DIR']],
  ['.config/sops', ['SOPS_AGE_KEY_FILE']],
  ['.gnupg', ['GNUPGHOME']],
  ['.docker', ['DOCKER_CONFIG']],
  ['.kube', ['KUBECONFIG']],
  ['.aws', ['AWS_SHARED_CREDENTIALS_FILE']],
  ['.config/gcloud', ['CLOUDSDK_CONFIG', 'GOOGLE_APPLICATION_CREDENTIALS']],
  ['.config/gh', ['GH_CONFIG_DIR']],
  ['.config/google-chrome*', ['CHROME_USER_DATA_DIR']],
]

export function homeFolder(): string {
  return realPath(homedir())
}

/** The existing paths that match patterns, absolute or relative to the home folder, there or wherever a variable moves them. */
export function globInHome(patterns: string[]): string[] {
  const home = homeFolder()
  const isShared = (path: string) => [home, ...temporaryFolders()].some((folder) => isWithin(folder, path))
  const moved = movedBy.flatMap(([place, names]) => {
    const values = names.map((name) => process.env[name] ?? '').filter((value) => isAbsolute(value))
    const inner = patterns.filter((pattern) => isWithin(pattern, place)).map((pattern) => relative(place, pattern))
    return values.flatMap((value) => inner.map((rest) => join(value, rest))).filter((path) => !isShared(path))
  })
  return [...new Set([...patterns.map((pattern) => resolve(home, pattern)), ...moved].flatMap(globPaths))]
}

/** The existing paths that match an absolute pattern. Only `*` is special. */
export function globPaths(pattern: string): string[] {
  if (!pattern.includes('*')) return existsSync(pattern) ? [pattern] : []
  const last = basename(pattern)
  return globPaths(dirname(pattern)).flatMap((folder) => {
    if (!last.includes('*')) return existsSync(join(folder, last)) ? [join(folder, last)] : []
    const names = listFolder(folder)
    if (names.length === 0) return []
    const isMatch = picomatch(last, { dot: true })
    return names.filter((name) => isMatch(name)).map((name) => join(folder, name))
  })
}

/** The paths in a plan's `allow`, as they were written. */
export function allowedPaths(allow: string[]): string[] {
  return allow.filter((entry) => /^[~/]/.test(entry)).map((path) => resolve(homeFolder(), path.replace(/^~\/?/, '')))
}

/** The same paths, free of links. */
export const findAllowedPaths = (allow: string[]) => allowedPaths(allow).map(realPath)
