import { existsSync, statSync } from 'node:fs'
import { basename, dirname, extname, join, relative, resolve } from 'node:path'
import { applyPatch, buildOutline } from '../../engine/index.js'
import {
  chainFolderParts,
  harborConfigPath,
  isChainFolder,
  isHarborTask,
  keepsBehaviour,
  readChainFolder,
  readPlan,
  readPlanText,
  waitsForPerson,
} from '../../plan/index.js'
import { openChainFolder, openProject, type Project } from '../../project/index.js'
import { captureStart, type Files, findRoot, type Start, type Store } from '../../store/index.js'
import { hashOf, InputError, isFolder, isWithin, listFolder, messageOf, realPath } from '../../support/index.js'
import { type LoadedTask, loadTask } from '../harbor/task/load.js'
import type { Design } from './design.js'

/** A chain, whatever it was read from. Its trees are in the benchmark's store. */
export interface LoadedChain {
  path: string
  /** What to call it, unless another chain has that name. */
  name: string
  repository: string
  project: Project
  start: Start
  /** A hash of its requests, checks, solutions and settings. */
  key: string
  /** The developers' tree after each step, if every step has a reference solution. */
  references?: Record<string, string>
  /** Present for a Harbor task, whose trees are layers of a container. */
  task?: LoadedTask
}

type OpenedChain = Pick<LoadedChain, 'project' | 'start'>

const maxDepth = 3

/** The chains at some paths: chain folders, Harbor tasks, plans, and those that lie in a folder. */
export function findChains(paths: string[]): string[] {
  const found = paths.flatMap((path) => {
    if (!existsSync(path))
      throw new InputError(
        `There is nothing at ${path}. Give a mined chain, a Harbor task, a folder of them, or a plan.`,
      )
    const chains = findChainsUnder(realPath(path), 0)
    if (chains.length > 0) return chains
    throw new InputError(
      `${path} holds no chain. Make some with \`tieoff mine REPO --out ${path}\`, or give a plan's file.`,
    )
  })
  return [...new Set(found)]
}

function findChainsUnder(path: string, depth: number): string[] {
  if (path === harborConfigPath(dirname(path))) return [dirname(path)]
  if (statSync(path).isFile())
    return [basename(path) === chainFolderParts.plan && isChainFolder(dirname(path)) ? dirname(path) : path]
  if (isChainFolder(path) || isHarborTask(path)) return [path]
  const isPlanned = existsSync(join(path, chainFolderParts.plan)) && (depth === 0 || existsSync(join(path, '.git')))
  if (isPlanned) return [join(path, chainFolderParts.plan)]
  const inner = listFolder(path)
    .filter((name) => depth < maxDepth && !name.startsWith('.') && name !== 'node_modules')
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .map((name) => realPath(join(path, name)))
  return inner.filter(isFolder).flatMap((folder) => findChainsUnder(folder, depth + 1))
}

/** Reads one of the paths that `findChains` gives. `out` is the benchmark's folder, which may lie in a plan's repository. */
export async function loadChain(
  path: string,
  store: Store,
  out: string,
  { hostTools = false, temporal }: Pick<Design, 'hostTools' | 'temporal'> = {},
): Promise<LoadedChain> {
  if (isHarborTask(path) && !isChainFolder(path)) return loadTask(path, store, hostTools, temporal === undefined)
  const opened = await (isChainFolder(path) ? openFolder(path, store) : openPlan(path, store, out))
  const { root, plan } = opened.project
  const waiting = plan.chain.steps.find(waitsForPerson)
  if (waiting) {
    throw new InputError(
      `${plan.path}:${waiting.line}: Step ${waiting.id} is checked by a person, and a benchmark has none. Give it a test or a command.`,
    )
  }
  const probed = plan.chain.steps.find(keepsBehaviour)
  if (probed) {
    throw new InputError(
      `${plan.path}:${probed.line}: Step ${probed.id} has \`keeps: behaviour\`, and a benchmark has no probes. Give it a test, a command or a baseline.`,
    )
  }
  // Advice on an agent's tests would cost time, and nobody would read it.
  plan.chain.settings.audit = false
  const entries = await store.addFiles(plan.sealed.map((file) => resolve(root, file)))
  const sealed: Files = new Map(entries.map((entry, index) => [plan.sealed[index] ?? '', entry]))
  const references = await applyReferences(opened, sealed, store)
  return { ...opened, path, references, key: await hashChain(opened, sealed) }
}

/** A chain folder is hashed by its files and not by how tieoff reads them, so that a benchmark can go on after an upgrade. */
async function hashChain({ project, start }: OpenedChain, sealed: Files): Promise<string> {
  const { root, plan } = project
  if (plan.folder) {
    const manifest = join(root, chainFolderParts.manifest)
    const { minedFrom, ...recorded } = existsSync(manifest) ? JSON.parse(readPlanText(manifest)) : { minedFrom: '' }
    return hashOf([readPlanText(plan.path), recorded, [...sealed], start.tree])
  }
  // A run writes its results into a plan, which changes nothing that counts here.
  const { steps, settingsKey } = buildOutline({ ...project, copies: [] }, sealed, false)
  const rows = steps.map(({ id, buildsOn, after, foundation, keys }) => [
    id,
    buildsOn,
    foundation,
    keys,
    ...(after ?? []),
  ])
  return hashOf([settingsKey, rows])
}

async function openFolder(path: string, store: Store) {
  const plan = await readChainFolder(path)
  return { ...(await openChainFolder(plan, store)), name: basename(path), repository: plan.folder.repository }
}

async function openPlan(path: string, store: Store, out: string) {
  const root = await findRoot(dirname(path))
  const project = await openProject(root, await readPlan(path, root, { isLiteral: true }))
  const isLeftOut = (file: string) => project.isLeftOut(file) || isWithin(file, relative(root, out))
  const name = basename(path) === chainFolderParts.plan ? basename(dirname(path)) : basename(path, extname(path))
  const start = await captureStart(root, store, { ...project, isLeftOut })
  return { project, start, name, repository: basename(root) }
}

async function applyReferences({ project, start }: OpenedChain, sealed: Files, store: Store) {
  const references: Record<string, string> = {}
  let { tree } = start
  for (const { id, reference } of project.plan.chain.steps) {
    const patch = reference && sealed.get(reference.patch)
    if (!patch) return undefined
    tree = await applyPatch(store, patch, tree).catch((error) => {
      throw new InputError(
        `${join(project.root, reference.patch)} does not apply after the steps before it. ${messageOf(error)}`,
      )
    })
    references[id] = tree
  }
  return references
}
