// The run's line comments as this tab knows them. Each keystroke goes to the server, and is tried again until it arrives.

import type { LineComment, ReviewNotes } from '../../notes/schema.js'

export const comments = new Map<string, LineComment>()

const newId = () => `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 10)}`
const writer = newId()
/** Each comment that has yet to reach the server, with the text that the server was last known to have. */
const unsaved = new Map<string, string>()
/** Comments that are being typed in. Another tab's version does not replace them. */
export const editing = new Set<string>()
let queue = Promise.resolve()
let isAway = false
let retry: number | undefined
let onChange = (_moved?: { from: string; to: string }) => {}

export const isStranded = (id: string) => isAway && unsaved.has(id)
export const hasUnsaved = () => unsaved.size > 0

export function addComment(place: Omit<LineComment, 'text' | 'writer'>): string {
  const id = newId()
  comments.set(id, { ...place, text: '', writer })
  return id
}

/** Blank text deletes the comment. */
export function setText(id: string, text: string): void {
  const comment = comments.get(id)
  if (!comment) return
  if (!unsaved.has(id)) unsaved.set(id, comment.text)
  comments.set(id, { ...comment, text, writer })
  keepInBrowser()
  void syncComments()
}

/** Sends what is unsaved and reads what other tabs wrote. Gives whether all is saved. */
export async function syncComments(): Promise<boolean> {
  queue = queue.then(async () => {
    isAway = await exchange().then(
      () => false,
      () => true,
    )
    clearTimeout(retry)
    if (isAway && hasUnsaved()) retry = window.setTimeout(syncComments, 2000)
    keepInBrowser()
    onChange()
  })
  await queue
  return !(isAway && hasUnsaved())
}

async function exchange(): Promise<void> {
  // A map's loop also visits what is added to it meanwhile.
  for (const [id, was] of unsaved) await send(id, was)
  const response = await fetch('notes')
  const stored = new Map(Object.entries(((await response.json()) as ReviewNotes).comments))
  for (const id of new Set([...comments.keys(), ...stored.keys()])) {
    const comment = stored.get(id)
    if (unsaved.has(id) || (editing.has(id) && !comment?.isSent)) continue
    if (comment) comments.set(id, comment)
    else comments.delete(id)
  }
}

async function send(id: string, was: string): Promise<void> {
  const comment = comments.get(id) as LineComment
  const body = JSON.stringify({ ...comment, was })
  const response = await fetch(`notes/comments/${id}`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body,
  })
  if (!response.ok && response.status !== 409) throw new Error(`The comment was refused with ${response.status}.`)
  unsaved.delete(id)
  const latest = comments.get(id) as LineComment
  if (response.ok) {
    if (latest !== comment) unsaved.set(id, comment.text)
  } else if (latest.text.trim() !== '') {
    // It was sent or changed elsewhere meanwhile. Both texts are kept.
    const copy = newId()
    comments.set(copy, latest)
    unsaved.set(copy, '')
    if (editing.delete(id)) editing.add(copy)
    onChange({ from: id, to: copy })
  }
}

const storageKey = `tieoff:comments:${location.pathname}`

/** What is unsaved outlives a reload of this tab. */
function keepInBrowser(): void {
  try {
    sessionStorage.setItem(storageKey, JSON.stringify([...unsaved].map(([id, was]) => [id, was, comments.get(id)])))
  } catch {
    // The page still warns before it is closed.
  }
}

export function openComments(listener: typeof onChange): void {
  onChange = listener
  try {
    for (const [id, was, comment] of JSON.parse(sessionStorage.getItem(storageKey) ?? '[]')) {
      comments.set(id, comment)
      unsaved.set(id, was)
    }
  } catch {
    // A browser without storage has nothing to give back.
  }
  void syncComments()
}
