import { execFileSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { adapters } from '../../../agents/index.js'
import {
  type AgentDirs,
  type BindMount,
  type ContainerUser,
  copyTree,
  isImage,
  listPrivateFolders,
  prepareHostBinaries,
} from '../../../environment/index.js'
import {
  agentCachesFolder,
  findProgram,
  homeFolder,
  inheritedEnvironment,
  type Mount,
  prepareCredentialMounts,
  prepareStateMounts,
  privateCopyPath,
  temporaryFolders,
} from '../../../sandbox/index.js'
import { isWithin, listFolder, realPath, shellWords } from '../../../support/index.js'
import { findStartedScript } from '../../../test-environment/index.js'
import { type AgentConfig, certificatePaths } from '../../config/agents.js'
import { findPathsToLend } from '../../config/command-paths.js'
import type { TaskContainer } from './container.js'

const taskFolders = ['/app', '/tests', '/logs', '/solution', '/var']
const machineVariable = /^(HOME|USER|LOGNAME|SHELL|TMPDIR|HOSTNAME|LD_\w+|XDG_\w+|(\w+_)?PROXY)$/i

/** What an agent brings into a task's container: its program, its settings, the user's variables and what it is lent. */
export function prepareAgentCommand(
  container: TaskContainer,
  agentConfig: AgentConfig,
  user: ContainerUser,
  agentDirs: AgentDirs,
  argv: string[],
) {
  const { root } = container.instance
  const programsFolder = join(container.home, 'host-binaries')
  const hostBinaries = isImage(root) ? prepareHostBinaries(findAgentPrograms(agentConfig), programsFolder) : undefined
  const binds = [
    ...bindLentPaths(container, agentConfig, user),
    ...bindAgentDirs(agentDirs, user),
    ...(hostBinaries?.binds ?? []),
  ]
  const visible = [...binds.map(({ path }) => path), ...root.lowers.flatMap(({ at }) => (at === '/' ? [] : at))]
  const isOfUse = (name: string, value: string) =>
    !machineVariable.test(name) &&
    (!isExistingPath(value) || visible.some((path) => isWithin(realPath(value), path) || isWithin(path, value)))
  const inherited = Object.entries(inheritedEnvironment([])).filter(([name, value]) => isOfUse(name, value))
  const { variables } = container
  const path = [variables.PATH ?? [], hostBinaries?.folder ?? []].flat().join(':')
  return {
    argv: hostBinaries?.inside(argv) ?? argv,
    binds: [...binds, ...bindRedactedLogins(container, [...visible, ...root.shown])],
    env: { ...Object.fromEntries(inherited), ...variables, PATH: path },
  }
}

/** This machine's tools bring their settings along. The task's own scripts may use the logins there, and the agent may not. */
function bindRedactedLogins({ home }: TaskContainer, visible: string[]): BindMount[] {
  const mounts = prepareCredentialMounts([], join(home, 'redacted'), (path) =>
    visible.some((folder) => isWithin(path, folder)),
  )
  return mounts.flatMap((mount) => (mount.kind === 'read' ? { path: mount.path, source: mount.source } : []))
}

const isExistingPath = (value: string) => value.startsWith('/') && existsSync(value.split(':')[0] ?? '')

const commandLine = ({ design }: AgentConfig) => design.command ?? design.agent?.replace(/^acp:/, '') ?? ''

/** A command's program is the image's own, unless it is an agent's or lies outside the system's folders. */
function findAgentPrograms(agentConfig: AgentConfig): string[] {
  const words = shellWords(commandLine(agentConfig))
  const first = words.find((word) => !/^\w+=/.test(word)) ?? ''
  const known = adapters.filter(({ name, program }) => name === first || words.includes(program))
  const isAgent = agentConfig.design.agent?.startsWith('acp:')
  const named = [...known.map(({ program }) => program), ...(isAgent ? [first] : [])]
  const byPath = words.filter(
    (word) => word.startsWith('/') && existsSync(word) && realPath(word).includes('/node_modules/'),
  )
  return [...named.flatMap((name) => findProgram(name) ?? []), ...byPath]
}

function bindLentPaths({ context, workdir }: TaskContainer, agentConfig: AgentConfig, user: ContainerUser) {
  const { design, lent, granted = [] } = agentConfig
  const isVisible = (path: string) => !context.runtime.sandboxPolicy.hidden.some((folder) => isWithin(path, folder))
  const absent = listPrivateFolders().filter((top) => !taskFolders.includes(top) && !isWithin(workdir, top))
  const named = [commandLine(agentConfig), ...(design.args ?? [])].flatMap((line) => findPathsToLend(line, absent))
  const trusted = certificatePaths().filter((path) => !isWithin(path, '/etc/ssl'))
  const script = findStartedScript(design.command ?? '') ?? []
  const paths = [...lent, ...named, ...trusted].filter(isVisible).concat(script, granted)
  const isTemporary = (path: string) =>
    !isWithin(path, homeFolder()) && temporaryFolders().some((top) => isWithin(path, top))
  // A second user could not enter a folder that is closed to others, so it is lent what lies there.
  const isPrivate = (path: string) => user.uid !== 0 && existsSync(path) && (statSync(path).mode & 0o40001) === 0o40000
  const contentsOf = (folder: string) => listFolder(folder).map((name) => join(folder, name))
  const all = [...new Set(paths)]
  return all
    .filter((path) => !isVisible(path) || !all.some((other) => other !== path && isWithin(path, other)))
    .flatMap((path) => (isPrivate(path) ? contentsOf(path).filter(isVisible) : path))
    .map((path) => ({ path, writable: isTemporary(path) && isVisible(path) }))
}

/** Its scratch folder and its copy of its settings. None of that enters a snapshot, which is passed around. */
function bindAgentDirs({ scratch, store, state }: AgentDirs, user: ContainerUser): BindMount[] {
  const home = homeFolder()
  const copied = (path: string): Mount => {
    const source = privateCopyPath(agentCachesFolder(store), path)
    if (!existsSync(source)) copyTree(realPath(path), source)
    return { kind: 'write', path, source }
  }
  const mounts = state
    .map((each) => ({ ...each, path: realPath(resolve(home, each.path)) }))
    .flatMap((each) => prepareStateMounts(each, privateCopyPath(store, each.path), copied))
  const owned = [scratch, ...(existsSync(store) ? [store] : [])]
  if (user.uid !== 0) execFileSync('chown', ['-hR', `${user.uid}:${user.gid}`, ...owned], { cwd: dirname(scratch) })
  const binds = mounts.flatMap((mount) => {
    const { path } = mount
    const targets = new Set([path, ...(isWithin(path, home) ? [join(user.home, relative(home, path))] : [])])
    const source = (mount.kind === 'write' && mount.source) || path
    return [...targets].map((target) => ({ path: target, source, writable: true }))
  })
  return [{ path: scratch, source: scratch, writable: true }, ...binds]
}
