import { closeSync, fstatSync, lstatSync } from 'node:fs'
import { join, posix } from 'node:path'
import {
  copyTree,
  dropFromLayer,
  extractLayer,
  hasNonUtf8Name,
  openInRoot,
  readLayer,
  readLayerLinks,
  resolveInRoot,
  runWithFiles,
} from '../../../environment/index.js'
import { type HarborArtifact, tarExclusion } from '../../../plan/index.js'
import { emptyFolder, isWithin, writeJson } from '../../../support/index.js'
import type { TaskContainer } from './container.js'

/** An artifact, and its copy on this machine if it was there. */
export interface CollectedArtifact {
  source: string
  destination: string
  copy?: string
}

const defaultArtifact = { source: '/logs/artifacts', exclude: [], service: 'main' }

// A folder takes the place of what the verifier's image has there.
const placeScript = `if [ -d "$0" ]; then mkdir -p "$1"; rm -rf "$1"/* "$1"/.[!.]* "$1"/..?* || :; cp -a "$0/." "$1"; chmod 777 "$1"
else [ -d "\${1%/*}/" ] || mkdir -p -m 777 "\${1%/*}"; rm -f "$1"; cp -p "$0" "$1"; fi`

/** Copies a step's artifacts out of the agent's container, without set-id bits, special files or links that lead outside. */
export async function collectArtifacts(
  container: TaskContainer,
  declared: HarborArtifact[],
): Promise<CollectedArtifact[]> {
  const artifacts: HarborArtifact[] = declared.some(({ source }) => posix.resolve(source) === defaultArtifact.source)
    ? declared
    : [defaultArtifact, ...declared]
  const collected: CollectedArtifact[] = []
  for (const [index, { source: written, destination, exclude }] of artifacts.entries()) {
    const source = posix.resolve(container.workdir, written)
    const copy = await copyOut(container, source, exclude.map(tarExclusion), container.makeFolder(`artifact-${index}`))
    collected.push({ source, destination: posix.join(destination || source.slice(1), '.'), copy })
  }
  return collected
}

async function copyOut({ instance, context }: TaskContainer, source: string, exclude: RegExp[], to: string) {
  const { store } = context.runtime
  const { path } = resolveInRoot(instance.top, source)
  const [held, parent] = [path, posix.dirname(path)].map((each) => openInRoot(instance.top, each))
  try {
    if (held === undefined || parent === undefined) return undefined
    const stats = fstatSync(held)
    const skips = (inner: string) => exclude.some((pattern) => pattern.test(`./${inner}`))
    const name = posix.basename(path)
    const layer = await (stats.isDirectory() ? readLayer(store, held, { skips }) : readLayer(store, parent, {}, name))
    for (const [inner, [kind]] of layer.facts) if (kind === 'removed') layer.facts.delete(inner)
    const links = await readLayerLinks(store, layer)
    const escapes = (link: string) => resolveInRoot((each) => links.get(each.slice(1)), link).escapes
    dropFromLayer(layer, [...links.keys()].filter(escapes))
    await extractLayer(store, layer, to, { owners: false })
    if (!stats.isDirectory())
      return lstatSync(join(to, name), { throwIfNoEntry: false })?.isFile() ? join(to, name) : undefined
    return to
  } finally {
    for (const each of [held, parent]) if (each !== undefined) closeSync(each)
  }
}

/** Puts the artifacts into a separate verifier, each where it was. */
export async function deliverArtifacts(container: TaskContainer, collected: CollectedArtifact[]): Promise<void> {
  for (const { source, copy } of collected) if (copy) await runWithFiles(container.instance, copy, placeScript, source)
}

/** Keeps the artifacts with the results. Where two destinations overlap, the first wins. */
export function saveArtifacts(collected: CollectedArtifact[], folder: string): void {
  emptyFolder(folder)
  const manifestPath = join(folder, 'manifest.json')
  const taken = [manifestPath]
  const manifest = collected.map(({ source, destination, copy }) => {
    const target = join(folder, destination)
    const isTaken = taken.some((other) => isWithin(target, other) || isWithin(other, target))
    if (!copy || isTaken) return { source, destination, status: copy ? 'skipped' : 'failed' }
    taken.push(target)
    copyTree(copy, target, { isLeftOut: hasNonUtf8Name })
    return { source, destination, status: 'ok' }
  })
  writeJson(manifestPath, manifest)
}
