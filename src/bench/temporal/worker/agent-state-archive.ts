import { type BigIntStats, lutimesSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { type AttemptWithAgent, stateOfStep } from '../../../engine/index.js'
import {
  extractOuterIgnores,
  type Files,
  foldersOf,
  isToolFolder,
  readIgnoreRules,
  visitFolder,
} from '../../../store/index.js'
import { isWithin, makeParents, parentsOf, removePath } from '../../../support/index.js'
import { parseMessage } from '../messages.js'
import { addBlob, innerPath, readBlob } from '../storage/checkpoint.js'
import { prepareAgentHome } from './agent-home.js'
import { relocation } from './relocation.js'

const item = z.object({ path: innerPath, mode: z.number(), time: z.number(), blob: z.string().optional() })

const agentStateArchive = z.object({
  /** Where these lay, since conversations name them. */
  desk: z.string(),
  workspace: z.string(),
  conversation: z.string(),
  home: z.array(item),
  ignored: z.array(item),
})

type Found = Map<string, BigIntStats>

const [mostBytes, mostFiles] = [20_000_000, 2000]
const [kinds, folderKind, linkKind] = [0o170000, 0o040000, 0o120000]

/**
 * Stores what a round left that no snapshot holds: the conversation, the agent's home and /tmp, and ignored files in the
 * workspace. The worker's own settings and logins stay behind, as do caches and installed packages.
 */
export async function archiveAgentState(
  attempt: AttemptWithAgent,
  step: string,
  warn: (message: string) => void,
): Promise<string> {
  const { workdir: desk, recorder, workspace, grader } = attempt
  const { conversation, folder, states, isWorkers } = prepareAgentHome(attempt, step)
  const tracked = await readTrackedFiles(attempt, step)
  const itemsOf = (root: string, groups: Found[]) => {
    const isVital = (group: Found) => states.includes(join(root, topOf(group)))
    const { taken, left } = smallestOf(groups.filter((group) => !isVital(group)))
    for (const group of left.slice(-3))
      warn(`The agent's ${basename(topOf(group))} is too large to follow it from worker to worker.`)
    return [...groups.filter(isVital), ...taken].flatMap((group) => [...group].flatMap(stored(attempt, root)))
  }
  const { start } = recorder.state.started
  const ruleFor = readIgnoreRules(
    workspace.folder,
    await extractOuterIgnores(grader.runtime.store, start.ignores, start.tree),
  )
  const isLoose = (path: string, stats: BigIntStats) =>
    !tracked.has(path) && ruleFor(stats.isDirectory() ? `${path}/` : path) !== undefined
  const isGiven = (path: string) => basename(path) === '.git' || recorder.state.launch.copies.includes(path)
  const home = findGroups(
    folder,
    (path) => path !== 'home',
    (path) => isWorkers(join(folder, path)),
  )
  // A container's snapshot holds every file, and its workspace is no folder of this machine.
  const isOnDesk = isWithin(workspace.folder, desk)
  const ignored = isOnDesk ? findGroups(workspace.folder, isLoose, (path) => isGiven(path) || tracked.has(path)) : []
  const packed = { home: itemsOf(folder, home), ignored: itemsOf(workspace.folder, ignored) }
  return addBlob(grader.runtime.store, JSON.stringify({ desk, workspace: workspace.folder, conversation, ...packed }))
}

/** Lays luggage out on this desk, once the workspace is arranged for a round. Returns whether the workspace has moved. */
export async function restoreAgentState(attempt: AttemptWithAgent, step: string, blob: string): Promise<boolean> {
  const { workdir: desk, workspace, grader } = attempt
  const packed = parseMessage(agentStateArchive, JSON.parse(String(await readBlob(grader.runtime.store, blob))))
  const { conversation, folder } = prepareAgentHome(attempt, step)
  const moved = relocation(packed, { desk, workspace: workspace.folder })
  const tracked = await readTrackedFiles(attempt, step)
  const folders = foldersOf(tracked.keys())
  const isFree = (path: string) => !folders.has(path) && ![...parentsOf(path), path].some((part) => tracked.has(part))
  const places = [
    [folder, packed.conversation === conversation ? packed.home : []],
    [workspace.folder, packed.ignored.filter(({ path }) => isFree(path))],
  ] as const
  for (const [root, items] of places) {
    for (const { path: old, mode, time, blob } of items) {
      const path = moved(old)
      makeParents(root, blob ? path : `${path}/.`)
      if (!blob) continue
      const [place, bytes] = [join(root, path), await readBlob(grader.runtime.store, blob)]
      const content = bytes.includes(0) ? bytes : Buffer.from(moved(bytes.toString('latin1'), 'latin1'), 'latin1')
      removePath(place)
      if ((mode & kinds) === linkKind) symlinkSync(content, place)
      else writeFileSync(place, content, { flag: 'wx', mode: mode & 0o777 })
      // A build tool must not take an old product for a fresh one.
      lutimesSync(place, time, time)
    }
  }
  return packed.workspace !== workspace.folder
}

async function readTrackedFiles({ recorder, grader }: AttemptWithAgent, step: string): Promise<Files> {
  const tree = stateOfStep(recorder.state, step).unfinished?.tree
  return tree ? grader.runtime.store.files(tree) : new Map()
}

/** Each outermost path that `isTop` accepts, with all that lies in it. A group travels whole or not at all. */
function findGroups(
  root: string,
  isTop: (path: string, stats: BigIntStats) => boolean,
  isLeft: (path: string) => boolean,
) {
  const groups = new Map<string, Found>()
  visitFolder(root, (path, stats) => {
    if (isLeft(path) || basename(path) === 'node_modules') return false
    if (stats.isDirectory() && isToolFolder(join(root, path))) return false
    const top = parentsOf(path).find((parent) => groups.has(parent)) ?? (isTop(path, stats) ? path : undefined)
    if (top !== undefined) groups.set(top, (groups.get(top) ?? new Map()).set(path, stats))
    return true
  })
  return [...groups.values()]
}

const topOf = (group: Found) => group.keys().next().value ?? ''
const bytesOf = (group: Found) => [...group.values()].reduce((sum, { size }) => sum + Number(size), 0)

function smallestOf(groups: Found[]): { taken: Found[]; left: Found[] } {
  const [taken, left]: [Found[], Found[]] = [[], []]
  let [bytes, files] = [0, 0]
  for (const group of groups.toSorted((a, b) => bytesOf(a) - bytesOf(b))) {
    const fits = bytes + bytesOf(group) <= mostBytes && files + group.size <= mostFiles
    if (fits) [bytes, files] = [bytes + bytesOf(group), files + group.size]
    if (fits) taken.push(group)
    else left.push(group)
  }
  return { taken, left }
}

/** Secrets are masked in text. Any other file that holds one stays behind, since masking would break it. */
function stored({ recorder, grader }: AttemptWithAgent, root: string) {
  return ([path, stats]: [string, BigIntStats]): z.infer<typeof item>[] => {
    const about = { path, mode: Number(stats.mode), time: Number(stats.mtimeMs) / 1000 }
    if ((about.mode & kinds) === folderKind) return [about]
    const bytes = readContent(join(root, path), stats)
    const text = bytes?.toString('latin1') ?? ''
    const masked = recorder.journal.mask(text)
    if (!bytes || (masked !== text && bytes.includes(0))) return []
    return [{ ...about, blob: grader.runtime.store.objects.write('blob', Buffer.from(masked, 'latin1')) }]
  }
}

/** A service may still be running, and remove its files. */
function readContent(path: string, stats: BigIntStats): Buffer | undefined {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(path, 'buffer')
    return stats.isFile() && stats.size < 200_000_000n ? readFileSync(path) : undefined
  } catch {
    return undefined
  }
}
