import { createHash } from 'node:crypto'
import {
  type BigIntStats,
  constants,
  lutimesSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { sum } from 'd3-array'
import { z } from 'zod'
import { type AttemptWithAgent, openRound } from '../../../engine/index.js'
import {
  extractOuterIgnores,
  type Files,
  foldersOf,
  isToolFolder,
  readIgnoreRules,
  type SecretMask,
  type Store,
  visitFolder,
} from '../../../store/index.js'
import { isWithin, makeParents, parentsOf, removePath, tryOrUndefined } from '../../../support/index.js'
import { parseMessage } from '../messages.js'
import { addBlob, innerPath, readBlob } from '../storage/checkpoint.js'
import { prepareAgentHome } from './agent-home.js'

const item = z.object({ path: innerPath, mode: z.number(), time: z.number(), blob: z.string().optional() })

const agentStateArchive = z.object({
  /** The paths of the workdir and the workspace where it was made, since conversations name them. */
  desk: z.string(),
  workspace: z.string(),
  conversation: z.string(),
  home: z.array(item),
  ignored: z.array(item),
})

/** A path and all that lies in it. */
type PathGroup = Map<string, BigIntStats>

const [mostBytes, mostFiles] = [20_000_000, 2000]
const { S_IFMT, S_IFDIR, S_IFLNK } = constants

/**
 * Stores what a round left that no snapshot holds: the conversation, the agent's home and /tmp, and ignored files in the
 * workspace. The worker's own settings and logins stay behind, as do caches and installed packages.
 */
export async function archiveAgentState(
  attempt: AttemptWithAgent,
  store: Store,
  step: string,
  warn: (message: string) => void,
): Promise<string> {
  const { workdir, recorder, workspace } = attempt
  const { conversation, folder, resumePaths, isWorkersOwn } = prepareAgentHome(attempt, step)
  const tracked = await readTrackedFiles(attempt, store, step)
  const storeGroups = (root: string, groups: PathGroup[]) => {
    const isVital = (group: PathGroup) => resumePaths.includes(join(root, topOf(group)))
    const { taken, left } = takeSmallest(groups.filter((group) => !isVital(group)))
    for (const group of left.slice(-3))
      warn(`The agent's ${basename(topOf(group))} is too large to follow it from worker to worker.`)
    const entries = [...groups.filter(isVital), ...taken].flatMap((group) => [...group])
    return entries.flatMap(([path, stats]) => storeItem(store, recorder.journal.mask, root, path, stats))
  }
  const { start } = recorder.state.started
  const ruleFor = readIgnoreRules(workspace.folder, await extractOuterIgnores(store, start.ignores, start.tree))
  const isIgnored = (path: string, stats: BigIntStats) =>
    !tracked.has(path) && ruleFor(stats.isDirectory() ? `${path}/` : path) !== undefined
  const isSupplied = (path: string) => basename(path) === '.git' || recorder.state.launch.copies.includes(path)
  const isFromWorker = (path: string) => isWorkersOwn(join(folder, path))
  const home = findGroups(folder, (path) => path !== 'home', isFromWorker)
  // A container's snapshot holds every file, and its workspace is no folder of this machine.
  const isLocal = isWithin(workspace.folder, workdir)
  const isLeftOut = (path: string) => isSupplied(path) || tracked.has(path)
  const ignored = isLocal ? findGroups(workspace.folder, isIgnored, isLeftOut) : []
  const packed = { home: storeGroups(folder, home), ignored: storeGroups(workspace.folder, ignored) }
  return addBlob(store, JSON.stringify({ desk: workdir, workspace: workspace.folder, conversation, ...packed }))
}

/** Unpacks an archive into this workdir, once the workspace is arranged for a round. Returns whether the workspace has moved. */
export async function restoreAgentState(attempt: AttemptWithAgent, store: Store, step: string, blob: string) {
  const { workdir, workspace } = attempt
  const packed = parseMessage(agentStateArchive, JSON.parse(String(await readBlob(store, blob))))
  const { conversation, folder } = prepareAgentHome(attempt, step)
  const relocate = createRelocator({ ...packed, workdir: packed.desk }, { workdir, workspace: workspace.folder })
  const tracked = await readTrackedFiles(attempt, store, step)
  const folders = foldersOf(tracked.keys())
  const isFree = (path: string) => !folders.has(path) && ![...parentsOf(path), path].some((part) => tracked.has(part))
  const roots = [
    [folder, packed.conversation === conversation ? packed.home : []],
    [workspace.folder, packed.ignored.filter(({ path }) => isFree(path))],
  ] as const
  for (const [root, items] of roots) {
    for (const { path: old, mode, time, blob } of items) {
      const path = relocate(old)
      makeParents(root, blob ? path : `${path}/.`)
      if (!blob) continue
      const [target, bytes] = [join(root, path), await readBlob(store, blob)]
      const content = bytes.includes(0) ? bytes : Buffer.from(relocate(bytes.toString('latin1'), 'latin1'), 'latin1')
      removePath(target)
      if ((mode & S_IFMT) === S_IFLNK) symlinkSync(content, target)
      else writeFileSync(target, content, { flag: 'wx', mode: mode & 0o777 })
      // A build tool must not take an old product for a fresh one.
      lutimesSync(target, time, time)
    }
  }
  return packed.workspace !== workspace.folder
}

async function readTrackedFiles({ recorder }: AttemptWithAgent, store: Store, step: string): Promise<Files> {
  const tree = openRound(recorder.state, step)?.tree
  return tree ? store.files(tree) : new Map()
}

/** Each outermost path that `isTop` accepts, with all that lies in it. A group travels whole or not at all. */
function findGroups(
  root: string,
  isTop: (path: string, stats: BigIntStats) => boolean,
  isLeftOut: (path: string) => boolean,
) {
  const groups = new Map<string, PathGroup>()
  visitFolder(root, (path, stats) => {
    if (isLeftOut(path) || basename(path) === 'node_modules') return false
    if (stats.isDirectory() && isToolFolder(join(root, path))) return false
    const top = parentsOf(path).find((parent) => groups.has(parent)) ?? (isTop(path, stats) ? path : undefined)
    if (top !== undefined) groups.set(top, (groups.get(top) ?? new Map()).set(path, stats))
    return true
  })
  return [...groups.values()]
}

const topOf = (group: PathGroup) => group.keys().next().value ?? ''
const bytesOf = (group: PathGroup) => sum(group.values(), ({ size }) => Number(size))

function takeSmallest(groups: PathGroup[]): { taken: PathGroup[]; left: PathGroup[] } {
  const [taken, left]: [PathGroup[], PathGroup[]] = [[], []]
  let [bytes, files] = [0, 0]
  for (const group of groups.toSorted((a, b) => bytesOf(a) - bytesOf(b))) {
    if (bytes + bytesOf(group) > mostBytes || files + group.size > mostFiles) left.push(group)
    else {
      taken.push(group)
      bytes += bytesOf(group)
      files += group.size
    }
  }
  return { taken, left }
}

/** Secrets are masked in text. Any other file that holds one stays behind, since masking would break it. */
function storeItem(store: Store, mask: SecretMask, root: string, path: string, stats: BigIntStats) {
  const about = { path, mode: Number(stats.mode), time: Number(stats.mtimeMs) / 1000 }
  if ((about.mode & S_IFMT) === S_IFDIR) return [about]
  // A service may still be running, and remove its files.
  const bytes = tryOrUndefined(() => readContent(join(root, path), stats))
  const text = bytes?.toString('latin1') ?? ''
  const masked = mask(text)
  if (!bytes || (masked !== text && bytes.includes(0))) return []
  return [{ ...about, blob: store.writeObject('blob', Buffer.from(masked, 'latin1')) }]
}

function readContent(path: string, stats: BigIntStats): Buffer | undefined {
  if (stats.isSymbolicLink()) return readlinkSync(path, 'buffer')
  return stats.isFile() && stats.size < 200_000_000n ? readFileSync(path) : undefined
}

interface AgentPaths {
  workdir: string
  workspace: string
}

/** Gives a function that rewrites one worker's paths to another's. Agents name a workspace by its path, with dashes, or by its hash. */
function createRelocator(from: AgentPaths, to: AgentPaths) {
  const formsOf = ({ workdir, workspace }: AgentPaths) => [
    workdir,
    workdir.replace(/[^a-z0-9]/gi, '-'),
    workdir.replaceAll('/', '-'),
    createHash('sha256').update(workspace).digest('hex'),
  ]
  const [olds, news] = [formsOf(from), formsOf(to)]
  return (text: string, encoding: BufferEncoding = 'utf8') => {
    const encode = (form: string) => Buffer.from(form).toString(encoding)
    const relocate = (result: string, old: string) =>
      result.split(encode(old)).join(encode(news[olds.indexOf(old)] ?? old))
    return [...new Set(olds)].reduce(relocate, text)
  }
}
