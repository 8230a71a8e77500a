import { chmodSync, existsSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import {
  findAbsolutePaths,
  findToolsIn,
  homeFolder,
  inheritedEnvironment,
  searchPath,
  temporaryFolders,
} from '../../sandbox/index.js'
import { isFile, isRealFolder, isWithin, listFolder, outermost, realPath } from '../../support/index.js'
import { type RootFileSystem, usualPath } from './root.js'
import { canSwitchUsers } from './users.js'

const system = ['/usr', '/etc', '/opt', '/nix', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32']
// Many RUN lines remove apt's lists, which an ordinary user could not do to this machine's.
const packageRecords = ['/var/lib/dpkg', ...(canSwitchUsers() ? ['/var/lib/apt'] : [])]
const besideTools = ['.rustup', '.config/pip', '.config/uv', '.config/go', '.pip', '.m2']
const settingsFiles = ['.npmrc', '.yarnrc', '.condarc']
const toolVariable =
  /^(LANG|LC_\w+|TZ|LD_LIBRARY_PATH|VIRTUAL_ENV|(PYTHON|NODE_|GO|RUST|CARGO_|JAVA_|MAVEN_|PYENV_|PIP_|UV_|npm_config_)\w*|\w+_(CERTS?|BUNDLE|CERT_FILE|CERT_DIR))$/i
const secret = /KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|^GOOGLE/i

/** The folders of this machine that a container does not see, unless --lend names them. */
export function listPrivateFolders(): string[] {
  const tops = listFolder('/').map((name) => `/${name}`)
  const absent = tops.filter((top) => ![...system, '/proc', '/dev', '/sys', '/run'].includes(top) && isRealFolder(top))
  return [...absent, homeFolder(), ...temporaryFolders()]
}

/** This machine's system folders and toolchains in place of an image. */
export function createHostRoot(hidden: string[]): RootFileSystem {
  const home = homeFolder()
  // A version manager's programs need all of its folder.
  const whole = (path: string) => {
    const within = isWithin(path, home) ? home : /^\/(root|home\/[^/]+)(?=\/)/.exec(path)?.[0]
    const [top = ''] = relative(within ?? path, path).split('/')
    return within && top.startsWith('.') ? join(within, top) : path
  }
  const variables = Object.entries(inheritedEnvironment([])).filter(
    ([name]) => toolVariable.test(name) && !secret.test(name),
  )
  const tools = [...findToolsIn(listPrivateFolders()).map(whole), ...besideTools.map((name) => join(home, name))]
  const folders = outermost([...system, ...packageRecords, ...tools].filter(isRealFolder))
  const isAbsent = (path: string) => ![...folders, ...hidden].some((folder) => isWithin(path, folder))
  const named = findAbsolutePaths(variables.map(([, value]) => value))
  const files = [...settingsFiles.map((name) => join(home, name)), ...named]
  const path = new Set([...searchPath(), dirname(process.execPath), ...usualPath.split(':')].map(reachable))
  const visible = folders.filter((folder) => !hidden.some((other) => isWithin(folder, other)))
  return {
    lowers: visible.map((at) => ({ at, source: at })),
    shown: files.filter((file) => isAbsent(file) && isFile(file)),
    // The image's Python would not have been the system's, and what pip changes stays in the layer.
    env: { PIP_BREAK_SYSTEM_PACKAGES: '1', ...Object.fromEntries(variables), PATH: [...path].join(':') },
    home,
    workdir: '/app',
    entrypoint: [],
  }
}

/** A link on the way to a folder of tools would not be there. */
const reachable = (entry: string) => (system.some((top) => isWithin(entry, top)) ? entry : realPath(entry))

/** Writes the first layer for `createHostRoot`: what an image would have besides its programs. */
export function writeHostRootLayer(upper: string): void {
  // A folder of the layer's own can be written even by a user who may not write this machine's.
  const names = ['bin', 'sbin', 'lib', 'share', 'src', 'include']
  const usual = names.flatMap((name) => [`/usr/${name}`, `/usr/local/${name}`])
  const folders = ['/app', '/home', '/root', '/mnt', '/srv', '/run', '/var/log', '/var/cache/apt', homeFolder()]
  const shared = ['/tmp', '/var/tmp', '/run/lock']
  for (const path of [...folders, ...shared, ...usual.filter(isRealFolder)])
    mkdirSync(join(upper, path), { recursive: true })
  for (const path of shared) chmodSync(join(upper, path), 0o1777)
  symlinkSync('/run', join(upper, 'var/run'))
  for (const path of system)
    if (existsSync(path) && !isRealFolder(path)) symlinkSync(readlinkSync(path), join(upper, path))
}
