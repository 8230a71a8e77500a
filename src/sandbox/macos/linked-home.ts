// macOS cannot show one folder in place of another. So a command gets a home folder of its own, with links to what
// Linux would mount there, and the real one is closed.

import { spawnSync } from 'node:child_process'
import { existsSync, lstatSync, mkdirSync, readlinkSync, renameSync, symlinkSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { isRealFolder, isWithin, listFolder, makeParents, removePath, tryOrUndefined } from '../../support/index.js'
import { globPaths, homeFolder } from '../home/home-paths.js'
import { installFolders } from '../home/tool-folders.js'
import { type Mount, type OverlayMount, orderMounts, type SandboxSpec } from '../sandbox.js'
import type { PathRule } from './profile.js'

export interface LinkedHome {
  files: PathRule[]
  /** The variables that must change to lead there. */
  env: Record<string, string>
}

/** A mount, as the real path that a command uses in its place. */
interface Placement {
  path: string
  target: string
  access: PathRule['access']
}

/** Caches of many tools, whose entries are linked one by one. */
const sharedCache = /\/(\.cache|Library\/Caches)$/
/** The downloads in those that a project takes for granted. */
const downloads = ['ms-playwright/*-*', 'Cypress/*', 'puppeteer/*/*', 'huggingface/hub/*--*', 'node/corepack/v1/*/*']
/** Gradle cannot start without writing to these. */
const needsWrites = /\/\.?gradle\/(caches|wrapper|jdks|native|\.tmp|kotlin-profile|notifications|workers)$/

/** Turns mounts into rules, and makes the links. `scratch` takes the home folder of a command that keeps nothing. */
export function prepareLinkedHome(spec: SandboxSpec, env: Record<string, string>, scratch: string): LinkedHome {
  const [home, mounts] = [homeFolder(), orderMounts(spec.mounts)]
  const placements = mounts.map(placementOf)
  const files = placements.flatMap(({ path, target, access }, index): PathRule[] => {
    if (target === path) return isMissing({ path, target, access }) ? [] : [{ access, path }]
    // A program on PATH may lie in a cache.
    return [{ access: mounts[index]?.kind === 'layer' ? 'read' : 'hide', path }]
  })
  const moved = placements.filter(({ path, target }) => target !== path)
  files.push(...moved.filter((each) => !isMissing(each)).map(({ access, target }) => ({ access, path: target })))
  if (!spec.home || home === '/') return { files, env: {} }

  // What `setup` installs may record paths in its home folder, so that one lasts, and checks can follow them.
  const kept = join(spec.home.store, 'home')
  const own = spec.home.keep ? kept : join(scratch, 'home')
  mkdirSync(own, { recursive: true })
  const roots = [{ path: home, target: own }, ...moved.filter(({ access }) => access === 'write')]
  const rootAbove = (path: string) => roots.findLast((root) => root.path !== path && isWithin(path, root.path))
  const placeOf = (path: string) => {
    const root = path === home ? roots[0] : rootAbove(path)
    return root ? join(root.target, relative(root.path, path)) : moved.find((each) => each.path === path)?.target
  }
  const link = (path: string, target: string) => {
    const root = rootAbove(path)
    if (root) replaceWithLink(root.target, relative(root.path, path), target)
  }
  const changed = placements.filter(({ path, target, access }) => target !== path || access === 'hide')
  const holdsChanges = (folder: string) => changed.some(({ path }) => path !== folder && isWithin(path, folder))
  const show = (path: string): void => {
    if (!holdsChanges(path)) link(path, path)
    else for (const entry of listEntries(path)) if (!mounts.some((mount) => mount.path === entry)) show(entry)
  }

  // Its two top levels are the command's own, so that a tool can take its locks there and add a version.
  const showInstallFolder = (path: string) => {
    const inner = relative(home, path)
    makeParents(own, join(inner, 'entry'))
    // A kept home has links of its own, to the user's versions.
    for (const added of own === kept ? [] : listVersions(join(kept, inner)).filter(isRealFolder))
      link(join(home, relative(kept, added)), added)
    for (const version of listVersions(path)) if (!mounts.some((mount) => mount.path === version)) show(version)
  }

  const state = mounts.find(({ kind, path }) => kind === 'hide' && isWithin(kept, path))?.path
  for (const mount of mounts.filter(({ path }) => !state || !isWithin(path, state))) {
    const { path, target, access } = placementOf(mount)
    if (mount.kind === 'link') {
      const real = resolve(dirname(path), mount.target)
      link(path, placeOf(real) ?? real)
    } else if (isCache(mount) && sharedCache.test(path)) linkSharedCache(mount, link)
    else if (access === 'hide' || !existsSync(target)) continue
    else if (mount.kind === 'layer' && installFolders.includes(relative(home, path))) showInstallFolder(path)
    else if (target === path) show(path)
    else link(path, target)
  }

  const isMoved = (name: string, value: string) =>
    moved.some(({ path }) => isWithin(path, value) || (/cache/i.test(name) && isWithin(value, path)))
  const renamed = Object.entries(env).flatMap(([name, value]) => {
    const place = value.startsWith('/') && isMoved(name, resolve(value)) ? placeOf(resolve(value)) : undefined
    return place ? [[name, place] as const] : []
  })
  // A cloned cache may hold links into the original.
  if (spec.home.under) files.push({ access: 'read', path: spec.home.under })
  files.push({ access: 'read', path: kept }, { access: 'write', path: own })
  return { files, env: { ...Object.fromEntries(renamed), HOME: own } }
}

const listEntries = (folder: string) => listFolder(folder).map((name) => join(folder, name))
/** A folder's files and the entries of its folders, without a tool's locks and unfinished downloads. */
const listVersions = (folder: string) =>
  listEntries(folder)
    .flatMap((entry) => (isRealFolder(entry) ? listEntries(entry) : entry))
    .filter((path) => !/\/\.(lock|temp|cache|gitignore)$/.test(path))
/** A command could make a link there, which tieoff would later follow. */
const isMissing = ({ target, access }: Placement) => access === 'write' && !existsSync(target)
const isCache = (mount: Mount): mount is OverlayMount =>
  mount.kind === 'layer' && (mount.otherwise === 'store' || needsWrites.test(mount.path))

function placementOf(mount: Mount): Placement {
  const { kind, path } = mount
  if (kind === 'hide' || kind === 'empty') return { path, target: path, access: 'hide' }
  if (kind === 'read' || kind === 'write') return { path, target: mount.source ?? path, access: kind }
  if (!isCache(mount)) return { path, target: path, access: 'read' }
  // The user's own caches are never written, since checks and the user's builds trust them.
  const target = mount.source ?? join(mount.store, 'writes')
  if (mount.keep || needsWrites.test(path)) {
    if (mount.under && mount.otherwise === 'store') cloneOnce(join(mount.under, 'writes'), target)
    mkdirSync(target, { recursive: true })
    return { path, target, access: 'write' }
  }
  return { path, target: listFolder(target).length > 0 || sharedCache.test(path) ? target : path, access: 'read' }
}

/** No cache can lie over another, so it starts as a copy of it. Where that fails, it starts empty. */
function cloneOnce(source: string, target: string): void {
  if (existsSync(target) || listFolder(source).length === 0) return
  const draft = `${target}.new`
  mkdirSync(dirname(target), { recursive: true })
  // With -c, APFS shares the files' contents, which Node's own copying does not.
  for (const flags of ['-cRp', '-Rp']) {
    removePath(draft)
    if (spawnSync('/bin/cp', [flags, source, draft], { stdio: 'ignore' }).status === 0)
      return void renameSync(draft, target)
  }
  removePath(draft)
}

/** Each download is linked by itself, so that its tool can lock the folder around it and add to it. */
function linkSharedCache(mount: OverlayMount, link: (path: string, target: string) => void): void {
  const { path, target } = placementOf(mount)
  if (mount.keep) link(path, target)
  const find = (folder: string, patterns: string[]) =>
    patterns.flatMap((pattern) => globPaths(join(folder, pattern))).map((found) => relative(folder, found))
  for (const inner of mount.source ? [] : find(path, downloads)) link(join(path, inner), join(path, inner))
  const ofSetup = mount.keep ? [] : find(target, ['*/*']).filter((inner) => !/^(uv|go-build)\/|\/\./.test(inner))
  for (const inner of ofSetup) link(join(path, inner), join(target, inner))
}

/** An earlier command may have left anything on the way, so no link is followed. */
function replaceWithLink(root: string, inner: string, target: string): void {
  makeParents(root, inner)
  const place = join(root, inner)
  if (tryOrUndefined(() => lstatSync(place).isSymbolicLink() && readlinkSync(place)) === target) return
  removePath(place)
  symlinkSync(target, place)
}
