import { existsSync, readdirSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { pythonSourceRoots } from '../../environment/index.js'
import { isChainFolder, isHarborTask } from '../../plan/index.js'
import { findProgram, homeFolder, runProcess, searchPath, temporaryFolders } from '../../sandbox/index.js'
import { askGit, benchmarkFile, findRepositoryFolders } from '../../store/index.js'
import { InputError, isWithin, outermost, realPath, tryOrUndefined } from '../../support/index.js'
import type { AgentConfig } from '../config/agents.js'
import type { LoadedChain } from '../config/chains.js'
import type { Design } from '../config/design.js'

const [maxDepth, maxFolders] = [3, 20_000]

/** All that is kept from some agents: the answers that the user has not lent by name, and what the user has hidden. */
export async function findHiddenPaths(
  chains: LoadedChain[],
  agents: AgentConfig[],
  design: Pick<Design, 'out' | 'hide'>,
) {
  const lent = agents.flatMap((agent) => agent.lent)
  const isGranted = (path: string) => agents.some(({ granted }) => granted?.includes(path))
  const answers = await findAnswerPaths(chains, design.out, lent)
  return [design.out, ...answers.filter((path) => !isGranted(path)), ...resolveUserPaths(design.hide)]
}

/**
 * Every path that is known to hold an answer: the chains, the results, and the repositories that the chains came from.
 * Other chains, other benchmarks and other clones of those repositories are looked for around these, the current folder
 * and the `lent` paths.
 */
export async function findAnswerPaths(chains: LoadedChain[], out: string, lent: string[]): Promise<string[]> {
  const roots = chains.map(({ project }) => project.root)
  const folders = chains.flatMap(({ project }) => project.plan.folder ?? [])
  const { copies, repositories } = searchAround([...lent, process.cwd(), ...[...roots, out].map(dirname)])
  const commits = chains.flatMap(
    ({ project, start }) => start.head ?? Object.values(project.plan.folder?.commits ?? {}).slice(0, 1),
  )
  const sources = folders.flatMap(({ minedFrom }) => (minedFrom && existsSync(minedFrom) ? minedFrom : []))
  for (const repository of new Set([process.cwd(), ...repositories])) {
    if (await hasAnyCommit(repository, commits))
      sources.push((await askGit(['rev-parse', '--show-toplevel'], { cwd: repository })) ?? repository)
  }
  const paths = [...roots, out, ...copies]
  for (const source of new Set(sources)) paths.push(...(await findRepositoryFolders(source).catch(() => [source])))
  const all = paths.map(realPath)
  return outermost([...all, ...findDataSets(all, lent)].filter(canHide))
}

/** Folders of many chains and nothing else. Each hidden path costs every command a mount, so these are hidden whole. */
function findDataSets(paths: string[], lent: string[]): string[] {
  const hidden = new Set(paths)
  return [...new Set(paths.map(dirname))].filter((folder) => {
    const inner = listFolders(folder)
    const holdsLent = lent.some((path) => isWithin(path, folder))
    return inner.length >= 10 && inner.every((path) => hidden.has(path)) && !holdsLent
  })
}

/** Checks the paths that a user wants hidden or lent. */
export function resolveUserPaths(paths: string[] = []): string[] {
  return paths.map((path) => {
    if (!existsSync(path)) throw new InputError(`There is nothing at ${path} to hide or to lend.`)
    if (canHide(realPath(path))) return realPath(path)
    throw new InputError(
      `Each attempt has its own home and /tmp, so ${path} cannot be hidden or lent whole. Name a folder in it.`,
    )
  })
}

/** An agent cannot work without a home and a temporary folder. It gets its own, which hold none of the user's projects. */
export function canHide(path: string): boolean {
  return ![homeFolder(), ...temporaryFolders()].some((needed) => isWithin(needed, path))
}

function searchAround(tops: string[]): { copies: string[]; repositories: string[] } {
  const found = { copies: [] as string[], repositories: [] as string[] }
  const replaced = ['/', homeFolder(), ...temporaryFolders()]
  const depths = new Map(tops.filter((path) => !replaced.includes(path)).map((path) => [path, 0]))
  // A map is read in the order of its entries, the new ones included, so the nearest folders come first.
  for (const [folder, depth] of depths) {
    const has = (name: string) => existsSync(join(folder, name))
    if (isChainFolder(folder) || isHarborTask(folder) || (existsSync(benchmarkFile(folder)) && has('attempts'))) {
      found.copies.push(folder)
      continue
    }
    if (has('.git') || (has('HEAD') && has('objects'))) found.repositories.push(folder)
    if (depth === maxDepth || depths.size > maxFolders) continue
    for (const inner of listFolders(folder)) if (!depths.has(inner)) depths.set(inner, depth + 1)
  }
  return found
}

function listFolders(folder: string): string[] {
  const entries = tryOrUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []
  return entries
    .filter((entry) => entry.isDirectory() && entry.name !== '.git' && entry.name !== 'node_modules')
    .map(({ name }) => join(folder, name))
}

async function hasAnyCommit(repository: string, commits: string[]): Promise<boolean> {
  if (commits.length === 0) return false
  // A partial clone would otherwise go and fetch them.
  const options = { cwd: repository, input: `${commits.join('\n')}\n`, env: { GIT_NO_LAZY_FETCH: '1' } }
  const answers = await askGit(['-c', 'protocol.allow=never', 'cat-file', '--batch-check'], options)
  return / commit \d+$/m.test(answers ?? '')
}

const printPackageFolders = 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")'
const genericName = /^(tests?|testing|docs?|examples?|scripts?|tools?|setup\.py|conftest\.py)$/
let packageFolders: Promise<string[]> | undefined

/**
 * The releases of a Python project that the Pythons on PATH have installed, which are likely to be later than a chain's
 * start. `paths` are the project's files. The installation of the agent's own `program` is left whole.
 */
export async function findInstalledCopies(paths: string[], program = ''): Promise<string[]> {
  const modules = paths.filter((path) => path.endsWith('.py')).map((path) => path.replace(/\/__init__\.py$/, ''))
  const roots = pythonSourceRoots(paths)
  const names = modules.filter((path) => roots.includes(posix.dirname(path))).map((path) => posix.basename(path))
  if (names.length === 0) return []
  packageFolders ??= findPackageFolders()
  const installed = program && findProgram(program)
  const belongsToAgent = (folder: string) => installed && isWithin(folder, dirname(dirname(realPath(installed))))
  const folders = (await packageFolders).filter((folder) => !belongsToAgent(folder))
  const own = names.filter((name) => !genericName.test(name))
  return folders.flatMap((folder) => own.map((name) => realPath(join(folder, name)))).filter((path) => existsSync(path))
}

async function findPackageFolders(): Promise<string[]> {
  const pythons = searchPath().map((folder) => join(folder, 'python3'))
  const env = { PATH: process.env.PATH ?? '', HOME: process.env.HOME ?? '' }
  const asked = pythons
    .filter((python) => existsSync(python))
    .map((python) => runProcess({ argv: [python, '-c', printPackageFolders], cwd: '/', env, timeoutMs: 60_000 }))
  const lines = (await Promise.all(asked)).flatMap(({ stdout }) => stdout.split('\n'))
  return [...new Set(lines.filter((line) => line.startsWith('/')).map(realPath))]
}
