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
import type { AgentConfig } from '../../config/agents.js'
import { findPathsToLend } from '../../config/command-paths.js'
import { certificatePaths } from '../../config/model-hosts.js'
import type { TaskContainer } from './container.js'

const tasksOwn = ['/app', '/tests', '/logs', '/solution', '/var']
const ofThisMachine = /^(HOME|USER|LOGNAME|SHELL|TMPDIR|HOSTNAME|LD_\w+|XDG_\w+|(\w+_)?PROXY)$/i

/** What an agent brings into a task's container: its program, its settings, the user's variables and what it is lent. */
export function prepareAgentCommand(
  box: TaskContainer,
  agentConfig: AgentConfig,
  user: ContainerUser,
  belongings: AgentDirs,
  argv: string[],
) {
  const { root } = box.container
  const guests = isImage(root)
    ? prepareHostBinaries(findAgentPrograms(agentConfig), join(box.home, 'guests'))
    : undefined
  const binds = [...bindLentPaths(box, agentConfig, user), ...bindAgentDirs(belongings, user), ...(guests?.binds ?? [])]
  const inSight = [...binds.map(({ path }) => path), ...root.lowers.flatMap(({ at }) => (at === '/' ? [] : at))]
  const isOfUse = (name: string, value: string) =>
    !ofThisMachine.test(name) &&
    (!isPlace(value) || inSight.some((path) => isWithin(realPath(value), path) || isWithin(path, value)))
  const inherited = Object.entries(inheritedEnvironment([])).filter(([name, value]) => isOfUse(name, value))
  const { variables } = box
  const path = [variables.PATH ?? [], guests?.folder ?? []].flat().join(':')
  return {
    argv: guests?.inside(argv) ?? argv,
    binds: [...binds, ...bindRedactedLogins(box, [...inSight, ...root.shown])],
    env: { ...Object.fromEntries(inherited), ...variables, PATH: path },
  }
}

/** This machine's tools bring their settings along. The task's own scripts may use the logins there, and the agent may not. */
function bindRedactedLogins({ home }: TaskContainer, inSight: string[]): BindMount[] {
  const mounts = prepareCredentialMounts([], join(home, 'redacted'), (path) =>
    inSight.some((folder) => isWithin(path, folder)),
  )
  return mounts.flatMap((mount) => (mount.kind === 'read' ? { path: mount.path, source: mount.source } : []))
}

const isPlace = (value: string) => value.startsWith('/') && existsSync(value.split(':')[0] ?? '')

const lineOf = ({ design }: AgentConfig) => design.command ?? design.agent?.replace(/^acp:/, '') ?? ''

/** A command's program is the image's own, unless it is an agent's or lies outside the system's folders. */
function findAgentPrograms(agentConfig: AgentConfig): string[] {
  const words = shellWords(lineOf(agentConfig))
  const first = words.find((word) => !/^\w+=/.test(word)) ?? ''
  const known = adapters.filter(({ name, program }) => name === first || words.includes(program))
  const isAgent = agentConfig.design.agent?.startsWith('acp:')
  const named = [...known.map(({ program }) => program), ...(isAgent ? [first] : [])]
  const byPath = words.filter(
    (word) => word.startsWith('/') && existsSync(word) && realPath(word).includes('/node_modules/'),
  )
  return [...named.flatMap((name) => findProgram(name) ?? []), ...byPath]
}

function bindLentPaths(
  { context, workdir }: TaskContainer,
  agentConfig: AgentConfig,
  user: ContainerUser,
): BindMount[] {
  const { design, lent, granted = [] } = agentConfig
  const isInSight = (path: string) => !context.host.sandboxPolicy.hidden.some((folder) => isWithin(path, folder))
  const absent = listPrivateFolders().filter((top) => !tasksOwn.includes(top) && !isWithin(workdir, top))
  const named = [lineOf(agentConfig), ...(design.args ?? [])].flatMap((line) => findPathsToLend(line, absent))
  const trusted = certificatePaths().filter((path) => !isWithin(path, '/etc/ssl'))
  const paths = [
    ...[...lent, ...named, ...trusted].filter(isInSight),
    findStartedScript(design.command ?? '') ?? [],
    granted,
  ].flat()
  const isTemporary = (path: string) =>
    !isWithin(path, homeFolder()) && temporaryFolders().some((top) => isWithin(path, top))
  // A second user could not enter a folder that is shut to others, so it is lent what lies there.
  const isShut = (path: string) => user.uid !== 0 && existsSync(path) && (statSync(path).mode & 0o40001) === 0o40000
  const opened = (path: string) =>
    isShut(path)
      ? listFolder(path)
          .map((name) => join(path, name))
          .filter(isInSight)
      : path
  const all = [...new Set(paths)]
  return all
    .filter((path) => !isInSight(path) || !all.some((other) => other !== path && isWithin(path, other)))
    .flatMap(opened)
    .map((path) => ({ path, writable: isTemporary(path) && isInSight(path) }))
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
    const places = new Set([path, ...(isWithin(path, home) ? [join(user.home, relative(home, path))] : [])])
    const source = (mount.kind === 'write' && mount.source) || path
    return [...places].map((place) => ({ path: place, source, writable: true }))
  })
  return [{ path: scratch, source: scratch, writable: true }, ...binds]
}
