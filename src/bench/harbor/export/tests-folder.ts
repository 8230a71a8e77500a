import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { findLoaderFiles, parseExpression } from '../../../inputs/index.js'
import { type Chain, checkKindOf } from '../../../plan/index.js'
import {
  blobOf,
  createIgnoreTest,
  folderNameOf,
  modeOf,
  readTreeIgnores,
  type Store,
  visitFolder,
} from '../../../store/index.js'
import { assetPath, CannotRunError } from '../../../support/index.js'
import type { LoadedChain } from '../../config/chains.js'
import { type ChainRecord, graderFile, testParts } from './chain-record.js'

export type TaskFiles = [path: string, content: string | Buffer][]

/** What the grader runs inside the runners and the sandbox. */
const gradingAssets = /^(runners|exit-guard|expressions|python-environment\.py|network-keeper\.cjs)/

/** The `tests` folder that all steps share: the grader, the chain and its sealed files. */
export async function buildTestsFolder(
  loaded: LoadedChain,
  names: Record<string, string>,
  store: Store,
): Promise<TaskFiles> {
  const { root, plan } = loaded.project
  const references = plan.chain.steps.map(({ reference }) => reference?.patch)
  const paths = plan.sealed.filter((path) => !references.includes(path))
  const entries = await store.addFiles(paths.map((path) => resolve(root, path)))
  const sealed = Object.fromEntries(
    entries.map((entry, index) => {
      const path = paths[index] ?? ''
      return [path, `${plan.folder?.modeOf(path) ?? modeOf(entry)} ${blobOf(entry)}`]
    }),
  )
  const checkFiles = plan.chain.steps.flatMap(({ id, files }) =>
    files.map(({ from, to }) => [`${names[id]}/${to}`, sealed[from] ?? ''] as const),
  )
  const committed = Object.entries(loaded.start.committed).map(([path, entry]) => [`before/${path}`, entry] as const)
  const blobs = blobPaths([...checkFiles, ...Object.entries(sealed), ...committed])
  const record: ChainRecord = {
    folder: folderNameOf(root),
    chain: forGrading(plan.chain),
    names,
    start: loaded.start,
    sealed,
    blobs,
    surface: plan.folder?.surface ?? [],
    isPinned: plan.folder?.isPinned ?? false,
    unignored: await findUnignored(loaded, store),
  }
  const contents: TaskFiles = [[testParts.record, `${JSON.stringify(record, null, 2)}\n`], ...readGraderFiles()]
  if (evaluatesJavaScript(plan.chain)) contents.push(...readLoaderFiles())
  for (const [blob, path] of Object.entries(blobs))
    contents.push([`${testParts.checks}/${path}`, await store.read(`100644 ${blob}`)])
  return contents
}

/** A readable path for each blob, which no ignore rule, file system or upload will treat specially. */
function blobPaths(wanted: (readonly [path: string, entry: string])[]): Record<string, string> {
  const paths: Record<string, string> = {}
  const taken = new Set<string>()
  for (const [path, entry] of wanted) {
    const blob = blobOf(entry)
    if (!blob || paths[blob]) continue
    const plain = path.replace(/[^\w./-]/g, '_').replace(/(^|\/)(?=\.|node_modules|__pycache__)/g, '$1_')
    const chosen = taken.has(plain.toLowerCase()) ? `${plain}.${blob.slice(0, 8)}` : plain
    paths[blob] = chosen
    taken.add(chosen.toLowerCase())
  }
  return paths
}

function forGrading({ title, settings, steps }: Chain): Chain {
  const { timeoutMs, checkTimeoutMs, setup, build, env, suite, always, network, checks } = settings
  const kept = { timeoutMs, checkTimeoutMs, setup, build, env, suite, always, network, checks }
  return {
    title,
    settings: { ...kept, copy: [], services: {}, allow: [] },
    steps: steps.map(({ reference: _, ...step }) => ({ ...step, request: '' })),
  }
}

async function findUnignored({ start, references = {} }: LoadedChain, store: Store): Promise<string[]> {
  const [isIgnored, first] = [createIgnoreTest(start.ignores), await store.files(start.tree)]
  const paths = new Set<string>()
  for (const tree of Object.values(references)) {
    const files = await store.files(tree)
    const isIgnoredThere = createIgnoreTest(await readTreeIgnores(store, files))
    for (const path of files.keys()) if (!first.has(path) && (isIgnored(path) || isIgnoredThere(path))) paths.add(path)
  }
  return [...paths]
}

function evaluatesJavaScript({ steps }: Chain): boolean {
  const commands = steps.flatMap(({ checks }) => checks.flatMap((check) => checkKindOf(check).commands?.(check) ?? []))
  return commands.some((command) => parseExpression(command)?.language === 'js')
}

/** They lie where the bundled grader finds them as a package. */
function readLoaderFiles(): TaskFiles {
  const { top, paths } = findLoaderFiles()
  return paths.map((path) => [`${testParts.grader}/node_modules/jiti/${path}`, readFileSync(join(top, path))])
}

function readGraderFiles(): TaskFiles {
  const top = assetPath('..')
  if (!existsSync(join(top, graderFile)))
    throw new CannotRunError(`${join(top, graderFile)} is missing. Run \`npm run build\`, or install tieoff again.`)
  const paths = [graderFile, join(graderFile, '../LICENCES.txt'), 'LICENSE']
  visitFolder(assetPath(''), (path, stats) => {
    const isWanted = gradingAssets.test(path) && !path.includes('__pycache__')
    if (isWanted && stats.isFile()) paths.push(`assets/${path}`)
    return isWanted
  })
  return paths.map((path) => [`${testParts.grader}/${path}`, readFileSync(join(top, path))])
}
