import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { blobOf, type Files, isLink, modeOf, type Store } from '../../store/index.js'
import { hashOf, parentsOf, slugOf } from '../../support/index.js'
import { isClutter } from '../files.js'
import { type ChainManifest, chainFolderParts } from './manifest.js'

export interface ChainFolderContents {
  plan: string
  manifest: Omit<ChainManifest, 'files'>
  start: Files
  steps: { id: string; checks: Files; patch: Uint8Array }[]
  /** Further files for the top of the folder. */
  others: Files
}

/** These override the git settings of any repository that the folder is put in. */
const gitSettings = { '.gitignore': '!*\n', '.gitattributes': '* -text -filter -ident -working-tree-encoding\n' }
const unportableName = /(^|\/)(\.git(ignore|attributes|modules)|node_modules|\.?venv|\.tox)(\/|$)|[\\:*?"<>|\p{Cc}]/u

/** Writes a chain as plain files only, so that no copy, archive or repository around it can change what it means. */
export async function writeChainFolder(folder: string, store: Store, contents: ChainFolderContents): Promise<void> {
  const under = (prefix: string, files: Files) =>
    [...files].map(([path, entry]) => [`${prefix}/${path}`, entry] as const)
  const wanted = [
    ...under(chainFolderParts.start, contents.start),
    ...contents.steps.flatMap(({ id, checks }) => under(`${chainFolderParts.checks}/${id}`, checks)),
  ]
  const files: ChainManifest['files'] = []
  const written = new Map(contents.others)
  const spellings = new Map<string, string>()
  for (const [path, entry] of wanted) {
    const mode = modeOf(entry) as '100644' | '100755' | '120000'
    const isUnportable = isLink(entry) || isClutter(path) || unportableName.test(path) || clashes(path, spellings)
    const storedAs = isUnportable ? `${chainFolderParts.stored}/${slugOf(path)}-${hashOf(path).slice(0, 8)}` : undefined
    if (storedAs || mode !== '100644') files.push({ path, mode, storedAs })
    written.set(storedAs ?? path, storedAs ? `100644 ${blobOf(entry)}` : entry)
  }
  for (const name of [chainFolderParts.start, chainFolderParts.reference])
    mkdirSync(join(folder, name), { recursive: true })
  await store.extract(written, folder)
  for (const { id, patch } of contents.steps)
    writeFileSync(join(folder, chainFolderParts.reference, `${id}.patch`), patch)
  for (const [name, text] of Object.entries(gitSettings)) writeFileSync(join(folder, name), text)
  const { steps, ...rest } = contents.manifest
  writeFileSync(join(folder, chainFolderParts.manifest), `${JSON.stringify({ ...rest, files, steps }, null, 2)}\n`)
  writeFileSync(join(folder, chainFolderParts.plan), contents.plan)
}

/** Whether some file systems would respell a path, or take it for one that is there already. */
function clashes(path: string, spellings: Map<string, string>): boolean {
  const names = [...parentsOf(path), path]
  if (path !== path.normalize('NFC')) return true
  if (names.some((name) => (spellings.get(name.toLowerCase()) ?? name) !== name)) return true
  for (const name of names) spellings.set(name.toLowerCase(), name)
  return false
}
