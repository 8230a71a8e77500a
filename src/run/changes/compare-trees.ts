import { stateOfStep } from '../../engine/index.js'
import { type FileEntry, git, overlayFiles, type SecretMask, type Store, type TreeId } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'
import type { Run } from '../run-folder.js'
import { compareTexts } from './hunks.js'
import { type DiffSide, readVersions } from './versions.js'

/** Two trees to compare. */
export interface ChangeSource {
  from: TreeId
  to: TreeId
  /** Files that lie over `to`. */
  delivered?: [path: string, entry: FileEntry][]
}

/** One file's change. Its names and its text are masked. */
export interface ComparedFile {
  path: string
  from?: string
  status: 'added' | 'changed' | 'deleted' | 'renamed'
  before: DiffSide & { entry?: FileEntry }
  after: DiffSide & { entry?: FileEntry }
  /** The lines of its hunks. Absent unless it can be shown as text. */
  lines?: string[]
  additions: number | null
  deletions: number | null
}

/** The sealed versions of tracked tests that go onto the branch with a step are part of its change. */
export function sourceOfStep(state: Run['state'], id: string): ChangeSource | undefined {
  const { work, grading } = stateOfStep(state, id)
  const earlier = state.kept.find((kept) => kept.step === grading?.kept.at(-1))?.verdict.delivers ?? {}
  const delivered = Object.entries(grading?.verdict.delivers ?? {}).filter(([path, entry]) => earlier[path] !== entry)
  return work && { from: work.base, to: work.tree, delivered }
}

export async function treeAfter(store: Store, { to, delivered = [] }: ChangeSource): Promise<TreeId> {
  return delivered.length > 0 ? store.write(overlayFiles(await store.files(to), new Map(delivered))) : to
}

/** The files that differ between two trees, in git's order. */
export async function compareTrees(store: Store, from: TreeId, to: TreeId, mask: SecretMask): Promise<ComparedFile[]> {
  return compareFiles(store, (await listChangedFiles(store, [[from, to]])).flat(), mask)
}

type ListedFile = Pick<ComparedFile, 'path' | 'from' | 'status'> & { before?: FileEntry; after?: FileEntry }

/** Takes three calls of git for any number of files, which may be of several changes. */
export async function compareFiles(store: Store, listed: ListedFile[], mask: SecretMask): Promise<ComparedFile[]> {
  const entries = listed.flatMap(({ before, after }) => [before ?? [], after ?? []].flat())
  const versionOf = await readVersions(store, entries, mask)
  const files = listed.map(({ path, from, status, before, after }) => ({
    path: mask(path),
    from: from && mask(from),
    status,
    before: { entry: before, ...versionOf(from ?? path, before) },
    after: { entry: after, ...versionOf(path, after) },
  }))
  // A binary file that became text is shown whole, since that text is what runs now.
  const textsOf = ({ before, after }: (typeof files)[number]): [string, string] | undefined =>
    after.text !== undefined && (after.entry || before.text !== undefined) ? [before.text ?? '', after.text] : undefined
  const hunks = await compareTexts(
    store,
    files.map((file) => textsOf(file) ?? ['', '']),
  )
  return files.map((file, index) => {
    const lines = textsOf(file) && hunks[index]
    const count = (sign: string) => lines?.filter((line) => line.startsWith(sign)).length ?? null
    return { ...file, lines, additions: count('+'), deletions: count('-') }
  })
}

/** A file's record, or else the line that names the next pair of trees. */
const record = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|[A-Z])\0([^\0]+)\0|\w+ \w+\n?/g

/** The files that differ in each pair of trees, with one call of git. */
export async function listChangedFiles(store: Store, pairs: [from: TreeId, to: TreeId][]): Promise<ListedFile[][]> {
  const input = pairs.map(([from, to]) => `${from} ${to}\n`).join('')
  const listing = await git(['diff-tree', '--stdin', '-r', '-z', '--raw', '--find-renames'], store.options({ input }))
  const entryOf = (mode?: string, blob?: string) => (Number(mode) === 0 ? undefined : `${mode} ${blob}`)
  const lists: ListedFile[][] = []
  for (const [, oldMode, newMode, oldBlob, newBlob, from, path] of listing.matchAll(record)) {
    const [before, after] = [entryOf(oldMode, oldBlob), entryOf(newMode, newBlob)]
    const status = from ? 'renamed' : !before ? 'added' : after ? 'changed' : 'deleted'
    if (path === undefined) lists.push([])
    else lists.at(-1)?.push({ path, from, status, before, after })
  }
  // Git passes over a tree that it lacks.
  if (lists.length !== pairs.length) throw new CannotRunError(`A snapshot is missing from ${store.folder}.`)
  return lists
}
