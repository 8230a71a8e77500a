import { existsSync, lstatSync, mkdirSync, statSync } from 'node:fs'
import { join, relative } from 'node:path'
import { isRealFolder, isWithin, makeParents, parentsOf, realPath, removePath, safeName } from '../support/index.js'
import { prepareCredentialMounts } from './home/credential-mounts.js'
import { type HomeOptions, prepareHomeMounts } from './home/home-mounts.js'
import { allowedPaths, findAllowedPaths, homeFolder } from './home/home-paths.js'
import { findPathsForCommands } from './home/needed-paths.js'
import { listWslMounts } from './machine/mount-table.js'
import { findToolsIn, temporaryFolders } from './programs.js'
import { type Mount, orderMounts, type SandboxSpec } from './sandbox.js'
import { findAllowedSockets, listLinks, listListeningSockets } from './sockets.js'

/** What every command of an attempt may see, and what none may. Paths are absolute and free of links. */
export interface SandboxPolicy {
  /** The user's checkout, sealed files and tieoff's state. */
  hidden: string[]
  /** Toolchains that would otherwise be hidden, replaced or writable. */
  tools: string[]
  /** Other paths that the plan mentions, which checks need to see. */
  mentioned: string[]
  /** Places in the home folder that the plan's commands need, and those that only the agent does. */
  planNeeds?: string[]
  agentNeeds?: string[]
  /** The files of the agents' logins, which only an agent's own copy shows. */
  agentLogins?: string[]
  /** The plan's `allow`. */
  allow: string[]
  /** The sockets that `allow` led to when the seal was measured. Any that it leads to later stays hidden. */
  sockets?: string[]
  /**
   * Set for a benchmark's agent, which shares nothing with the user's work or another attempt: it has temporary folders
   * and caches of its own, and of the home folder only toolchains and settings. The paths in `lent` come from --lend,
   * and are shown as in a run. Those in `unseen` are hidden from the agent but not from `setup`.
   */
  isolated?: { lent: string[]; unseen: string[] }
}

export interface SandboxAccess {
  write: string[]
  read?: string[]
  home: HomeOptions
}

/** For the agent and for `setup`, which never run beside a sealed file: they have the network and the real /tmp. */
export function prepareOpenSpec(policy: SandboxPolicy, access: SandboxAccess): SandboxSpec {
  if (policy.isolated) return prepareIsolatedSpec(policy, access, policy.isolated)
  const shared = [...temporaryFolders(), ...findAllowedPaths(policy.allow)]
  const mounts = [
    ...pinParents(policy, shared),
    ...prepareHomeMounts(access.home, findShownInHome(policy, access)),
    ...mountAll('write', shared),
  ]
  return { network: true, home: access.home, ...addCommonMounts(mounts, policy, access) }
}

function prepareIsolatedSpec(
  policy: SandboxPolicy,
  access: SandboxAccess,
  { lent, unseen }: NonNullable<SandboxPolicy['isolated']>,
): SandboxSpec {
  const [home, store] = [homeFolder(), access.home.agent?.store]
  const own = (path: string): Mount =>
    store ? preparePrivateFolder(path, join(store, `${safeName(path)}.private`)) : { kind: 'empty', path }
  const folders = [...temporaryFolders(), ...(home === '/' ? [] : [home])].map(own)
  const isTemporary = (path: string) => !isWithin(path, home) && temporaryFolders().some((top) => isWithin(path, top))
  const shared = [...lent.filter(isTemporary), ...findAllowedPaths(policy.allow)]
  // A folder of the user's that holds a program may hold a benchmark's solutions too.
  const settings = findShownInHome(policy, access).filter((path) => path.startsWith(`${home}/.`))
  const lentOfHome = lent.filter((path) => isWithin(path, home))
  const ofHome = prepareHomeMounts(access.home, [...settings, ...lentOfHome, ...findToolsIn([home])], true)
  const shown = mountAll('read', [...policy.mentioned, ...lent])
  const base = [...pinParents(policy, shared), ...ofHome, ...shown, ...folders, ...mountAll('write', shared)]
  // Through a socket, one attempt could reach the answers and every other attempt.
  const common = addCommonMounts(base, { ...policy, sockets: [] }, access)
  const mounts = [...common.mounts, ...mountAll('hide', store ? unseen : [])]
  for (const folder of folders) clearMountPoints(folder, mounts)
  return { network: true, home: access.home, mounts, sockets: common.sockets, isAgent: store !== undefined }
}

/** Shows `source` in place of a folder that everyone shares. Only Linux can; elsewhere the folder is read-only. */
function preparePrivateFolder(path: string, source: string): Mount {
  if (process.platform !== 'linux') return { kind: 'empty', path }
  mkdirSync(source, { recursive: true })
  return { kind: 'write', path, source }
}

/** Clears the way for the mounts inside a private folder, where an earlier round may have left a link that would redirect them. */
export function clearMountPoints(folder: Mount, mounts: Mount[]): void {
  if (folder.kind !== 'write' || !folder.source) return
  for (const mount of mounts.filter(({ path }) => path !== folder.path && isWithin(path, folder.path))) {
    const inner = relative(folder.path, mount.path)
    makeParents(folder.source, inner)
    const place = join(folder.source, inner)
    const isFileMount = statSync(mount.path, { throwIfNoEntry: false })?.isDirectory() === false
    const fits = mount.kind !== 'link' && !isFileMount && isRealFolder(place)
    if (!fits) removePath(place)
  }
}

function pinParents(policy: SandboxPolicy, shared: string[]): Mount[] {
  // A mount point cannot be renamed, so a hidden folder cannot be moved away before the next round hides it again.
  const guarded = [...policy.hidden, ...policy.tools, homeFolder()]
  const pinned = guarded
    .flatMap(parentsOf)
    .filter((path) => shared.some((folder) => isWithin(path, folder)))
    .filter((path) => !guarded.some((folder) => isWithin(path, folder)))
  return mountAll('write', pinned)
}

/** For code that runs beside sealed files: nothing that it writes can reach the agent. */
export function prepareClosedSpec(policy: SandboxPolicy, access: SandboxAccess, network: boolean): SandboxSpec {
  const ofHome = prepareHomeMounts(access.home, findShownInHome(policy, access))
  const mounts = [...mountAll('empty', temporaryFolders()), ...ofHome, ...mountAll('read', policy.mentioned)]
  return { network, home: access.home, ...addCommonMounts(mounts, policy, access) }
}

function findShownInHome({ allow, planNeeds = [], agentNeeds = [] }: SandboxPolicy, { home }: SandboxAccess): string[] {
  const allowed = allowedPaths(allow).flatMap((path) => [path, realPath(path)])
  return [...findPathsForCommands(allow), ...allowed, ...planNeeds, ...(home.agent ? agentNeeds : [])]
}

function addCommonMounts(
  base: Mount[],
  policy: SandboxPolicy,
  access: SandboxAccess,
): Pick<SandboxSpec, 'mounts' | 'sockets'> {
  const { hidden, tools, allow } = policy
  const isHidden = (path: string) => hidden.some((folder) => isWithin(path, folder))
  // /run holds the sockets of other programs, among them the one through which WSL starts programs of Windows.
  const emptied = ['/run', ...listWslMounts()].filter(existsSync)
  const resolver = [realPath('/etc/resolv.conf')].filter((path) => emptied.some((folder) => isWithin(path, folder)))
  const shown: Mount[] = [
    ...mountAll('empty', emptied),
    ...base.filter(({ path }) => !isHidden(path)),
    ...mountAll('read', [...resolver, ...tools, ...(access.read ?? [])]),
    ...mountAll('write', access.write),
  ]
  const sshAgent = allow.includes('ssh') ? process.env.SSH_AUTH_SOCK : undefined
  const namedSockets = findAllowedSockets(allow)
  const granted = [
    ...namedSockets.filter((path) => policy.sockets?.includes(realPath(path))),
    ...(sshAgent ? [sshAgent] : []),
  ]
  const sockets = granted.map(realPath)
  const otherSockets = [...listListeningSockets(), ...namedSockets.map(realPath)]
    .filter((path) => !sockets.includes(path) && isShown(path, shown))
    .map((path) => parentsOf(path).find(isClosedToSandbox) ?? path)
  // Only bubblewrap can leave a file out of the home folder, so elsewhere every credential is visible.
  const isVisible = (path: string) => !isHidden(path) && (process.platform !== 'linux' || isShown(path, shown))
  const covers = prepareCredentialMounts(allow, access.home.store, isVisible)
  const isLent = (path: string) => findAllowedPaths(allow).some((place) => isWithin(path, place))
  // An agent's folder shows to other commands too where it holds a program on PATH.
  const logins = access.home.agent
    ? []
    : (policy.agentLogins ?? []).map(realPath).filter((path) => isVisible(path) && !isLent(path))
  covers.push(...mountAll('hide', logins))
  const isCovered = ({ path }: Mount) => covers.some((cover) => isWithin(path, cover.path))
  const named = findAllowedPaths(allow)
  const rest = shown.filter((mount) => !isCovered(mount) || named.includes(mount.path))
  const mounts = [...rest, ...covers, ...mountAll('read', sockets), ...mountAll('hide', [...hidden, ...otherSockets])]
  // A link on the way to a socket may lie in a folder that is emptied or hidden, as /run and ~/.docker are.
  const asEmpty = mounts.map((mount): Mount => (mount.kind === 'hide' ? { kind: 'empty', path: mount.path } : mount))
  const lostLinks = granted.flatMap(listLinks).filter(({ path }) => !isShown(path, asEmpty))
  return { mounts: [...mounts, ...lostLinks.map((link): Mount => ({ kind: 'link', ...link }))], sockets }
}

function isShown(path: string, mounts: Mount[]): boolean {
  const nearest = orderMounts(mounts).findLast((mount) => isWithin(path, mount.path))
  const isReplaced = nearest?.kind === 'write' && nearest.source !== undefined && nearest.path !== path
  return nearest?.kind !== 'empty' && !isReplaced
}

/**
 * Root sees into every user's folders, but bubblewrap gives up that right before it mounts anything. A socket in such a
 * folder, as a database's often is, can be hidden only with the folder.
 */
function isClosedToSandbox(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false })
  if (!stats || process.getuid?.() !== 0 || stats.uid === 0) return false
  return (stats.mode & (process.getgroups?.().includes(stats.gid) ? 0o010 : 0o001)) === 0
}

function mountAll(kind: 'read' | 'write' | 'hide' | 'empty', paths: string[]): Mount[] {
  return paths.map((path) => ({ kind, path }))
}
