import { createHash } from 'node:crypto'
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { checkKindOf, isChainFolder, type PlanProblem, type Step } from '../../../plan/index.js'
import { PlanError, type Project } from '../../../project/index.js'
import { filterFiles, isSecretFile, Store, secretValues, visitFolder } from '../../../store/index.js'
import { InputError, isWithin, parentsOf, realPath, removePath } from '../../../support/index.js'
import { findLentVirtualenv } from '../../../test-environment/index.js'
import { findChains, type LoadedChain, loadChain } from '../../config/chains.js'
import { buildTaskFiles } from './task-files.js'
import type { TaskFiles } from './tests-folder.js'

export interface HarborOptions {
  /** Gets a folder for each chain. */
  out: string
  /** The base image, in place of the official one for the project's language. */
  image?: string
}

export interface HarborExport {
  tasks: string[]
  warnings: string[]
}

/** Writes the chains at some paths as Harbor's multi-step tasks. It runs nothing, and writes nothing unless all can be. */
export async function exportHarbor(paths: string[], options: HarborOptions): Promise<HarborExport> {
  const out = resolveOut(options.out)
  if (options.image !== undefined && !/^\w[\w./:@-]*$/.test(options.image))
    throw new InputError(`--image ${options.image} is not an image's name. Give one such as debian:trixie.`)
  const found = findChains(paths).filter((path) => !existsSync(join(path, 'task.toml')))
  if (found.length === 0)
    throw new InputError(
      `${paths.join(', ')} holds only Harbor tasks. Give a mined chain, a folder of them, or a plan.`,
    )
  const store = new Store(mkdtempSync(join(tmpdir(), 'tieoff-export-')))
  try {
    const chains: LoadedChain[] = []
    for (const path of found) {
      const loaded = await withoutExports(await loadChain(path, store, out), store)
      ensureExportable(loaded.project, options.image !== undefined)
      const name = freeName(loaded.name, chains)
      ensureFree(join(out, name))
      chains.push({ ...loaded, name })
    }
    for (const chain of chains) writeTask(join(out, chain.name), await buildTaskFiles(chain, store, options.image))
    return {
      tasks: chains.map(({ name }) => join(out, name)),
      warnings: chains.flatMap((chain) => exportWarnings(chain, out)),
    }
  } finally {
    removePath(store.folder)
  }
}

function resolveOut(typed: string): string {
  const out = realPath(resolve(typed))
  const ancestors = [...parentsOf(out), out]
  const file = ancestors.find((path) => existsSync(path) && !statSync(path).isDirectory())
  if (file) throw new InputError(`${file} is a file. Give --out a folder.`)
  if (ancestors.some(isChainFolder)) throw new InputError(`--out ${typed} lies in a chain. Give a folder outside it.`)
  return out
}

/** An earlier export in a plan's repository holds the sealed checks, which must not reach the agent's image. */
async function withoutExports(loaded: LoadedChain, store: Store): Promise<LoadedChain> {
  const files = await store.files(loaded.start.tree)
  const exports = [...files.keys()].filter((path) => basename(path) === markerName).map(dirname)
  const tree = await store.write(filterFiles(files, (path) => !exports.some((folder) => isWithin(path, folder))))
  return { ...loaded, start: { ...loaded.start, tree } }
}

/** A name that Harbor accepts, and that no other task of this export has. */
function freeName(wanted: string, others: LoadedChain[]): string {
  const words = wanted.match(/[a-z0-9]+(?:[._][a-z0-9]+)*/gi) ?? ['chain']
  for (let number = 1; ; number++) {
    const name = [...words, ...(number > 1 ? [number] : [])].join('-')
    if (!others.some((other) => other.name.toLowerCase() === name.toLowerCase())) return name
  }
}

function exportWarnings({ name, references, project: { root, plan } }: LoadedChain, out: string): string[] {
  const { env } = plan.chain.settings
  const secret = Object.entries(env).find(([key, value]) => secretValues({ [key]: value }).length > 0)
  return [
    !references &&
      `${name} has no solutions, since the chain has no reference for some step. The oracle cannot run it.`,
    secret &&
      `${name} holds the value of ${secret[0]} from the plan's "env". If that is a secret, do not share the task.`,
    isWithin(out, root) && `${name} holds the sealed checks, and lies in the repository. Move it before a run there.`,
  ].filter((warning) => typeof warning === 'string')
}

/** Refuses, by name and all at once, what a task cannot carry or its verifier cannot judge. */
function ensureExportable(project: Project, isImageGiven: boolean): void {
  const { root, plan } = project
  const error = (message: string, line = 1): PlanProblem => ({ severity: 'error', line, message })
  const problems = [
    ...settingProblems(project, isImageGiven).map((message) => error(message)),
    ...plan.chain.steps.flatMap((step) =>
      stepProblems(step, root).map((problem) => error(`Step ${step.id} cannot be exported: ${problem}`, step.line)),
    ),
  ]
  if (problems.length > 0) throw new PlanError({ ...plan, problems })
}

function settingProblems(project: Project, isImageGiven: boolean): string[] {
  const { services, copy, image } = project.plan.chain.settings
  const names = Object.keys(services)
  const lent = copy.length > 0 ? undefined : findBorrowedPath(project)
  return [
    image?.folder !== undefined &&
      !isImageGiven &&
      '"image" is a Dockerfile, which cannot be exported. Build it, and give its name to --image.',
    names.length > 0 && `"services" cannot be exported (${names.join(', ')}): the task's image has none. Remove them.`,
    copy.length > 0 &&
      `"copy" cannot be exported (${copy.join(', ')}): those files belong to this machine. Have "setup" make them.`,
    lent && `The plan borrows ${lent} from the checkout, which cannot be exported. Give it a "setup" that installs.`,
  ].filter((problem) => typeof problem === 'string')
}

function findBorrowedPath({ root, plan, copies }: Project): string | undefined {
  const { settings } = plan.chain
  const copied = copies.find((path) => !isSecretFile(root, path))
  return copied ?? (settings.setup ? undefined : findLentVirtualenv(root, settings))
}

function stepProblems({ checks }: Step, root: string): string[] {
  if (checks.length === 0) return ['it has no check, so doing nothing would pass. Give it a test or a command.']
  return checks.flatMap((check) => checkKindOf(check).findExportProblem?.(check, root) ?? [])
}

/** Holds a hash of the rest of a task, which shows that tieoff wrote it and that nobody has changed it. */
const markerName = '.tieoff-export'

/** These outrank the rules of any repository that the task is put in. */
const guards: TaskFiles = [
  ['.gitignore', '!*\n'],
  ['.gitattributes', '* -text -filter -ident -working-tree-encoding\n'],
]

/** Refuses a path that holds anything but an earlier export, as it was written. */
function ensureFree(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })) return
  const marker = join(path, markerName)
  if (!existsSync(marker) || !lstatSync(path).isDirectory())
    throw new InputError(`${path} exists, and tieoff did not write it. Move it, or give another --out.`)
  if (readFileSync(marker, 'utf8') !== hashFolder(path))
    throw new InputError(`${path} has been changed since it was exported. Remove it, or give another --out.`)
}

/** Writes a task whole or not at all. */
function writeTask(path: string, contents: TaskFiles): void {
  mkdirSync(dirname(path), { recursive: true })
  const temporary = mkdtempSync(join(dirname(path), '.exporting-'))
  const draft = join(temporary, 'new')
  try {
    for (const [name, content] of [...contents, ...guards]) {
      mkdirSync(dirname(join(draft, name)), { recursive: true })
      writeFileSync(join(draft, name), content, { mode: name.endsWith('.sh') ? 0o755 : 0o644 })
    }
    writeFileSync(join(draft, markerName), hashFolder(draft))
    ensureFree(path)
    if (existsSync(path)) renameSync(path, join(temporary, 'old'))
    renameSync(draft, path)
  } finally {
    removePath(temporary)
  }
}

function hashFolder(folder: string): string {
  const sha = (content: string | Buffer) => createHash('sha256').update(content).digest('hex')
  const lines: string[] = []
  visitFolder(folder, (path, stats) => {
    if (path !== markerName) lines.push(`${path} ${stats.isFile() ? sha(readFileSync(join(folder, path))) : ''}`)
    return true
  })
  return `${sha(lines.sort().join('\n'))}\n`
}
