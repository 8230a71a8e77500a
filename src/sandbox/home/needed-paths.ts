import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import {
  isSecretName,
  isWithin,
  listFolder,
  memoize,
  parentsOf,
  programsRunBy,
  readOrEmpty,
  realPath,
  shellWords,
} from '../../support/index.js'
import { absolutePath, findProgram, findToolsIn, followLinks, searchPath } from '../programs.js'
import { credentials, grantedCredentials, inheritedEnvironment } from './credentials.js'
import { listEditableModules, listPythonPrefixes, readEditableInstalls } from './editable-installs.js'
import { globInHome, homeFolder } from './home-paths.js'
import { findCaches, toolFolders } from './tool-folders.js'

/** Folders in which unrelated programs keep their files, so that none is shown whole. */
const sharedFolders = [
  '.config',
  '.local',
  '.local/share',
  '.local/state',
  'snap',
  ...['Library', 'Library/Application Support', 'Library/Preferences'],
]

const toolPaths = [
  ...toolFolders,
  ...['go', 'sdk', '.local/bin', '.local/lib', '.local/include', '.nix-profile', '.gitignore*', '.gitattributes'],
  ...['.tool-versions', '.nvmrc', '.node-version', '.python-version', '.ruby-version', '.mavenrc', '.asdfrc'],
]

/** Agents run their commands in a login shell, which finds the toolchains through these. */
export const shellSettings = ['.profile', '.bash_profile', '.bashrc', '.zshenv', '.zprofile', '.zshrc']

/** Settings that any agent may read, and the folders of agents that a script may start. */
const agentNames = ['agents', 'aider*', 'amp', 'cline', 'copilot', 'cursor', 'factory', 'goose', 'kiro', 'qwen']
const agentPaths = agentNames.flatMap((name) => [`.${name}`, `.config/${name}`, `.local/share/${name}`])

/** A setting that names a certificate, a cache or more settings. */
const settingWithPath =
  /^\s*<?(cafile|cert|cainfo|sslCAInfo|prefix|cache(-dir)?|store-dir|directory|find-links|localRepository|path|excludesfile|attributesfile)\b.*/gim

const settingWithCommand = /\b(command|args|apiKeyHelper)"?\s*[:=]\s*(\[[^\]]*\]|"(\\.|[^"\\])*")/g

const largestLauncher = 8192
const runsAnother = /^((ba|z)?sh|env|node|npx|uvx?|run|python[\d.]*|ruby|perl)$/

/** What every command needs of the home folder: toolchains, their settings and caches, and git's identity. */
export function findPathsForCommands(allow: string[]): string[] {
  const settings = Object.values(credentials).flatMap(({ settings = [] }) => settings)
  const granted = grantedCredentials(allow).flatMap(({ paths }) => paths)
  const listed = globInHome([...toolPaths, ...shellSettings, ...settings, ...granted])
  const named = Object.entries(inheritedEnvironment(allow))
    .filter(([name]) => !isSecretName(name.replace(/_(PATH|FILE|DIR)$/, '')) && !/^(_|PATH|ZDOTDIR)$/.test(name))
    .flatMap(([, value]) => value.split(delimiter).filter((path) => isAbsolute(path)))
  const programs = [...searchPath(), dirname(process.execPath)].flatMap(neededByFolderOfPrograms)
  const referring = globInHome(settings).flatMap((path) => readOrEmpty(path).toString().match(settingWithPath) ?? [])
  // A manager of dotfiles puts links inside a tool's folder, too.
  const inner = listed.filter((path) => isWithin(path, join(homeFolder(), '.config'))).flatMap(listEntries)
  const editable = findEditableInstalls(`${homedir()}\0${process.env.PATH}`)
  const paths = [...listed, ...inner, ...findCaches(homeFolder()), ...named, ...editable, ...pathsNamedBy(referring)]
  return [...new Set([...withoutSharedFolders(paths.flatMap(followLinks)), ...programs])]
}

/** What commands need of the home folder because they name it. For a program or script, that is the folder that it is installed in. */
export function findPathsNamedBy(commands: string[]): string[] {
  return pathsNamedBy(commands).flatMap(followLinks).flatMap(findInstallation)
}

function pathsNamedBy(texts: string[]): string[] {
  const home = homeFolder()
  const spelled = texts.map((text) => text.replace(/(?<![\w/])(~|\$HOME|\$\{HOME\})"?(?=\/)/g, home))
  return spelled.flatMap((text) => text.match(absolutePath) ?? [])
}

/**
 * What an agent needs of the home folder: what its command names, the hooks and servers that its
 * `settings` start, and the hidden files named after its program.
 */
export function findPathsForAgent(command: string, settings: string[]): string[] {
  const words = shellWords(command.replace(/^acp:/, '')).filter((word) => !/^(\w+=|-)/.test(word))
  const program = words.find((word) => !runsAnother.test(basename(word))) ?? ''
  const partsOf = (name: string): string[] => name.toLowerCase().match(/[a-z\d]{2,}/g) ?? []
  const names = partsOf(basename(program).replace(/\.\w+$/, ''))
  const echoesName = (part: string) => names.some((name) => part === name || (name.length > 4 && part.includes(name)))
  const isNamesake = (path: string) => partsOf(basename(path)).some(echoesName)
  const hidden = globInHome(['.*', '.config/*', '.local/share/*', '.local/state/*'])
  const own = [...hidden.filter(isNamesake), ...globInHome(agentPaths)].flatMap(followLinks)
  const helpers = settings.flatMap((path) => readOrEmpty(path).toString().match(settingWithCommand) ?? [])
  return [...withoutSharedFolders(own), ...findPathsNamedBy([command, findProgram(program) ?? '', ...helpers])]
}

/** The toolchains in temporary folders. A home folder may lie in one, and shows its own toolchains without their logins. */
export function findToolsOutsideHome(): string[] {
  return findToolsIn().filter((path) => homeFolder() === '/' || !isWithin(path, homeFolder()))
}

/** The folders that programs share. The sandbox shows their entries one by one, and never all. */
export function listSharedFolders(): string[] {
  const moved = ['CONFIG', 'DATA', 'STATE'].flatMap((kind) => process.env[`XDG_${kind}_HOME`] || [])
  return [...sharedFolders, ...moved]
    .map((name) => resolve(homeFolder(), name))
    .flatMap((path) => [path, realPath(path)])
}

/** Those of some paths that lie in the home folder, and that programs do not share. */
function withoutSharedFolders(paths: string[]): string[] {
  const home = homeFolder()
  const inside = paths.filter((path) => isWithin(path, home) && path !== home)
  const shared = inside.length > 0 ? listSharedFolders() : []
  return inside.filter((path) => !shared.includes(path))
}

/** The outermost folder around a path that belongs to one program, such as `~/.nvm` or `~/.local/share/uv`. */
function findInstallation(path: string): string[] {
  const places = withoutSharedFolders([...parentsOf(path), path])
  const [top] = places
  if (!top || relative(homeFolder(), top).startsWith('.')) return places.slice(0, 1)
  // A folder such as `~/code` holds the user's other projects, which a program in one of them does not need.
  const has = (name: string) => (place: string) => existsSync(join(place, name))
  const packages = places.find((place) => basename(place) === 'node_modules' || has('pyvenv.cfg')(place))
  return [packages ?? places.find(has('.git')) ?? top]
}

const listEntries = (folder: string) => listFolder(folder).map((name) => join(folder, name))

// Remembered, since a folder may hold hundreds of programs, and every command asks.
const neededByPrograms = memoize((key) => {
  const [folder = ''] = key.split('\0')
  const places = followLinks(folder)
  if (!places.some((place) => isWithin(place, homeFolder()))) return []
  const programs = listEntries(folder)
  const installations = [...places, ...programs.flatMap(followLinks)].flatMap(findInstallation)
  return [...new Set([...installations, ...findPathsNamedBy(programs.map(readLauncher))])]
})
const neededByFolderOfPrograms = (folder: string) => neededByPrograms(`${folder}\0${homedir()}`)

/** A shim or a wrapper names the installation that it starts. */
function readLauncher(path: string): string {
  const text = readOrEmpty(path, { mostBytes: largestLauncher }).toString()
  const run = /^#!.*sh\b/.test(text) ? programsRunBy(text.replace(/^\s*(\.|source) .*/gm, '')) : []
  return [...(text.match(/^#!.*|^\s*exec .*/gm) ?? []), ...run].join('\n')
}

/** It is remembered for each home folder and PATH, which its argument names. */
const findEditableInstalls = memoize(() => readEditableInstalls(listPythonPrefixes()).flatMap(listEditableModules))
