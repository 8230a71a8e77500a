// One file a note, so that two tabs or two servers never write over each other's.

import { createHash, randomUUID } from 'node:crypto'
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { listFolder, readJson } from '../../support/index.js'
import { type LineComment, lineCommentSchema, type ReviewNotes } from './schema.js'

type NoteKind = keyof ReviewNotes

const kindFolder = (folder: string, kind: NoteKind) => join(folder, 'review-notes', kind)
const notePath = (folder: string, kind: NoteKind, id: string) =>
  join(kindFolder(folder, kind), `${createHash('sha256').update(id).digest('hex').slice(0, 32)}.json`)

function readKind<Value>(folder: string, kind: NoteKind, value: z.ZodType<Value>): Record<string, Value> {
  const schema = z.object({ id: z.string(), value })
  const names = listFolder(kindFolder(folder, kind)).filter((name) => name.endsWith('.json'))
  const notes = names.flatMap((name) => readJson(join(kindFolder(folder, kind), name), schema) ?? [])
  return Object.fromEntries(notes.map((note) => [note.id, note.value as Value]))
}

export function readComments(folder: string): ReviewNotes['comments'] {
  return readKind(folder, 'comments', lineCommentSchema)
}

/** The answer to `GET notes`, for the run in `folder`. */
export function readNotes(folder: string): ReviewNotes {
  return {
    comments: readComments(folder),
    viewed: readKind(folder, 'viewed', z.literal(true)),
    drafts: readKind(folder, 'drafts', z.string()),
  }
}

/** Writes a note whole or not at all. An empty value removes it. */
export function storeNote(folder: string, kind: NoteKind, id: string, value: LineComment | boolean | string | null) {
  const path = notePath(folder, kind, id)
  if (!value) return rmSync(path, { force: true })
  mkdirSync(kindFolder(folder, kind), { recursive: true, mode: 0o700 })
  const draft = `${path}.${randomUUID()}`
  writeFileSync(draft, JSON.stringify({ id, value }), { flush: true })
  renameSync(draft, path)
}

/** `was` is the text that the tab last knew to be stored. */
const commentWrite = lineCommentSchema.omit({ isSent: true }).extend({ was: z.string() })

/**
 * Does `PUT notes/KIND/ID`, given the path after `notes/` as it was sent and the parsed body, and gives the HTTP status.
 * A comment that was sent, or that another tab has changed, is not written over.
 */
export function putNote(folder: string, path: string, body: unknown): 204 | 400 | 409 {
  const [, kind, encoded = ''] = /^(\w+)\/([^/]+)$/.exec(path) ?? []
  const id = new URLSearchParams(`id=${encoded}`).get('id') ?? ''
  if (kind === 'comments') return putComment(folder, id, body)
  if (kind === 'viewed' && typeof body === 'boolean') storeNote(folder, kind, id, body)
  else if (kind === 'drafts' && (typeof body === 'string' || body === null)) storeNote(folder, kind, id, body)
  else return 400
  return 204
}

function putComment(folder: string, id: string, body: unknown): 204 | 400 | 409 {
  const { data } = commentWrite.safeParse(body)
  if (!data) return 400
  const { was, ...comment } = data
  const stored = readJson(notePath(folder, 'comments', id), z.object({ value: lineCommentSchema }))?.value
  if (stored?.text === comment.text) return 204
  if (stored && (stored.isSent || (stored.writer !== comment.writer && stored.text !== was))) return 409
  storeNote(folder, 'comments', id, comment.text.trim() === '' ? null : comment)
  return 204
}
