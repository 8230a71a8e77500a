import { existsSync, mkdirSync } from 'node:fs'
import { userInfo } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { isFile, isWithin, listFolder, outermost, realPath, tryOrUndefined } from '../../support/index.js'
import { searchPath } from '../programs.js'
import { globInHome, homeFolder } from './home-paths.js'

/** Version managers, toolchains and package managers, by the name of their folder in any of the usual places. */
const toolNames = [
  ...['nvm', 'fnm', 'volta', 'nodenv', 'npm-global', 'node-gyp', 'yarn', 'pnpm', 'bun', 'deno', 'corepack'],
  ...['pyenv', 'pip', 'pipx', 'uv', 'pypoetry', 'pdm', 'hatch', 'rye', 'virtualenv', 'virtualenvs', 'conda', 'mamba'],
  ...['rustup', 'cargo', 'go', 'goenv', 'gvm', 'm2', 'gradle', 'sdkman', 'jenv', 'jdks', 'ivy2', 'sbt', 'coursier'],
  ...['rbenv', 'rvm', 'gem', 'bundle', 'composer', 'dotnet', 'nuget', 'mix', 'hex', 'ghcup', 'cabal', 'stack', 'opam'],
  ...['asdf', 'mise', 'proto', 'pixi', 'nix', 'julia', 'pub-cache', 'swiftpm', 'git', 'fonts', 'fontconfig'],
]

const usualPlaces = ['.', '.config/', '.local/share/', '.local/state/']
const placesOnMac = ['Library/', 'Library/Application Support/', 'Library/Preferences/']
const foldersOnMac = ['Python', 'Java', 'Android', 'Fonts'].map((name) => `Library/${name}`)
const inEach = (places: string[]) => toolNames.flatMap((name) => places.map((place) => place + name))
export const toolFolders = [
  ...inEach(usualPlaces),
  ...(process.platform === 'darwin' ? [...inEach(placesOnMac), ...foldersOnMac] : []),
]

const settingsFile =
  /(rc|^config|\.(toml|xml|ya?ml|ini|conf|cfg|properties|gradle|kts|sbt|env)|(auth|config|credentials)\.json)(~|\.(bak|old|orig))?$|credentials/
const settingsFolder = /^(etc|conf|config|plugins|\w+\.d|\d[\d.]*)$/
const versionsOfTools = [
  '.nvm/versions/node/*',
  '.local/share/fnm/node-versions/*/installation',
  '.asdf/installs/*/*',
  '.local/share/mise/installs/*/*',
]
// Only these, since a folder on PATH may be an agent's, which needs its own login.
const settingsOfInstallation = ['etc/npmrc', '.condarc', 'condarc', 'pip.conf', 'conf/settings.xml']

/** The files of settings in the toolchains of the home folder. Any of them may hold a login. */
export function findToolSettings(): string[] {
  const home = homeFolder()
  const onPath = searchPath()
    .map(dirname)
    .filter((folder) => isWithin(folder, home) && folder !== home)
  const installations = [...onPath, ...globInHome(versionsOfTools)]
  const within = (folder: string, depth: number): string[] =>
    listFolder(folder).flatMap((name) => [
      ...(settingsFile.test(name) ? [join(folder, name)] : []),
      ...(depth > 0 && settingsFolder.test(name) ? within(join(folder, name), depth - 1) : []),
    ])
  const paths = [
    ...globInHome(toolFolders).flatMap((folder) => within(folder, 2)),
    ...installations.flatMap((folder) => settingsOfInstallation.map((name) => join(folder, name))),
  ]
  return [...new Set(paths)].filter(isFile)
}

/** What package managers write under the home folder. */
const cachesInHome = [
  '.cache',
  '.npm',
  '.yarn/berry',
  '.local/share/pnpm/store',
  // pnpm downloads the version of itself that `packageManager` names.
  '.local/share/pnpm/.tools',
  '.bun/install/cache',
  '.cargo/registry',
  '.cargo/git',
  'go/pkg',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
  '.gradle/jdks',
  '.nuget/packages',
  ...(process.platform === 'darwin' ? ['Library/Caches', 'Library/pnpm/store', 'Library/pnpm/.tools'] : []),
]

/** Where `setup` may install an interpreter or packages, even if the user never has. */
export const installFolders = ['uv', 'gem', 'mise', 'pdm', 'hatch'].map((name) => `.local/share/${name}`)

/** Lists of running daemons, which would lead a command to one outside the sandbox. */
export const daemonFolders = ['.gradle/daemon']

/** Variables that move a cache, and where it then lies under their value. */
const cacheVariables: [string, string][] = [
  ['CARGO_HOME', 'registry'],
  ['CARGO_HOME', 'git'],
  ['GOPATH', 'pkg'],
  ['GRADLE_USER_HOME', 'caches'],
  ['PNPM_HOME', 'store'],
  ['PNPM_HOME', '.tools'],
  ...['GOMODCACHE', 'GOCACHE', 'XDG_CACHE_HOME', 'npm_config_cache', 'PIP_CACHE_DIR', 'UV_CACHE_DIR'].map(
    (name): [string, string] => [name, ''],
  ),
]

/** The absolute paths of the caches that `setup` may need to write. */
export function findCaches(home: string): string[] {
  const chosen = cacheVariables.flatMap(([name, inner]) =>
    isAbsolute(process.env[name] ?? '') ? join(process.env[name] ?? '', inner) : [],
  )
  // Java finds the home folder by the user's account, whatever HOME says.
  const ofAccount = tryOrUndefined(() => [join(userInfo().homedir, '.m2/repository')]) ?? []
  const paths = [...cachesInHome.map((path) => join(home, path)), ...chosen, ...ofAccount].map(realPath)
  // One overlay serves all that lies below it.
  return outermost(paths).filter((path) => ensureMountPoint(path, home))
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
