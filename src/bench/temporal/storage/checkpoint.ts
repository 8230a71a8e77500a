import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { blobOf, git, type Store, visitFolder } from '../../../store/index.js'
import { parseMessage } from '../messages.js'

const id = z.string().regex(/^[0-9a-f]{40}$/)
export const innerPath = z.string().refine((path) => !/(^|\/)(\.\.|)(\/|$)/.test(path))

const checkpoint = z.object({
  /** Who may write the next one: the epoch, the activity and the try. It never falls. */
  fence: z.tuple([z.number(), z.number(), z.number()]),
  /** Set when the activity ran to its end. */
  isDone: z.boolean().optional(),
  /** The blob of each file in the attempt's folder. */
  files: z.record(innerPath, id),
  /** The tree of the chain's bundle, and the journal of the attempt that this one forks from. */
  chain: id,
  lead: id.optional(),
  /** The archives of the agent's state after its last round, and after the round that forks start from. */
  luggage: id.optional(),
  forkLuggage: id.optional(),
})
/** An attempt at one moment, with all that any worker needs to go on from there. It is stored as a git commit. */
export type Checkpoint = z.infer<typeof checkpoint>

export const journalName = 'journal.jsonl'

export const readBlob = (store: Store, blob: string) => store.read(`100644 ${blob}`)
export const addBlob = async (store: Store, content: string | Uint8Array) => blobOf(await store.add(content))

export async function readCheckpoint(store: Store, commit: string): Promise<Checkpoint> {
  return parseMessage(checkpoint, JSON.parse(await git(['log', '-1', '--format=%B', commit], store.options())))
}

export async function writeCheckpoint(store: Store, content: Checkpoint, parent: string): Promise<string> {
  const indexes = [content.files[journalName], content.lead, content.luggage, content.forkLuggage]
  const named = await Promise.all(indexes.flatMap((blob) => (blob ? readBlob(store, blob) : [])))
  const message = JSON.stringify(content)
  return writeCommit(store, await writeTreeOfReferenced(store, [message, ...named].join('\n')), message, parent)
}

/** The same content gives the same commit. */
export function writeCommit(store: Store, tree: string, message: string, parent?: string): string {
  const people = ['author', 'committer'].map((role) => `${role} tieoff <tieoff@localhost> 946684800 +0000`)
  const lines = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), ...people, '', message, '']
  return store.writeObject('commit', Buffer.from(lines.join('\n')))
}

/** A tree of every snapshot and file whose id is in `text`, since git sends only what a commit leads to. */
export async function writeTreeOfReferenced(store: Store, text: string): Promise<string> {
  const input = [...new Set(text.match(/\b[0-9a-f]{40}\b/g))].sort().map((name) => `${name}\n`)
  const found = await git(['cat-file', '--batch-check'], store.options({ input: input.join('') }))
  const entries = [...found.matchAll(/^(\w{40}) (tree|blob) /gm)].flatMap(([, name = '', type]) => [
    Buffer.from(`${type === 'tree' ? '40000' : '100644'} ${name}\0`),
    Buffer.from(name, 'hex'),
  ])
  return store.writeObject('tree', Buffer.concat(entries))
}

/** Stores an attempt's folder, or only its journal. It is read in one go, so no event comes in between. */
export function captureAttempt(store: Store, folder: string, onlyJournal = false): Checkpoint['files'] {
  const files: Checkpoint['files'] = {}
  if (!existsSync(join(folder, journalName))) return files
  visitFolder(folder, (path, stats) => {
    if (stats.isFile() && (!onlyJournal || path === journalName))
      files[path] = store.writeObject('blob', readFileSync(join(folder, path)))
    return !onlyJournal
  })
  return files
}

/** Writes the files that differ from those `before`, each whole or not at all, and the journal last. */
export async function restoreAttempt(
  store: Store,
  folder: string,
  files: Checkpoint['files'],
  before: typeof files = {},
) {
  const { [journalName]: journal, ...others } = files
  for (const [name, blob] of [...Object.entries(others), [journalName, journal] as const]) {
    if (!blob || blob === before[name]) continue
    const path = join(folder, name)
    mkdirSync(dirname(path), { recursive: true })
    const mode = name.startsWith('transcripts/') ? 0o600 : 0o666
    writeFileSync(`${path}.new`, await readBlob(store, blob), { mode, flush: true })
    renameSync(`${path}.new`, path)
  }
}
