import { clip } from '../../support/index.js'
import { readComments, storeNote } from './notes.js'
import type { LineComment } from './schema.js'

export interface UnsentComments {
  count: number
  /** For the agent. Empty if there are none. */
  text: string
  /** Call it once the rejection is recorded. */
  markSent(): void
}

/** The comments on one tree of a step that have not gone to the agent, in the order of their files and lines. */
export function unsentComments(folder: string, step: string, tree: string | undefined): UnsentComments {
  const unsent = Object.entries(readComments(folder))
    .filter(([, comment]) => comment.step === step && comment.tree === tree && !comment.isSent)
    .sort(([idA, a], [idB, b]) => a.path.localeCompare(b.path) || a.line - b.line || idA.localeCompare(idB))
  const parts = unsent.map(([, comment]) => commentText(comment))
  return {
    count: unsent.length,
    text: parts.length > 0 ? ['Comments on lines of your change:', ...parts].join('\n\n') : '',
    markSent() {
      const now = readComments(folder)
      for (const [id, comment] of unsent)
        if (now[id]?.text === comment.text) storeNote(folder, 'comments', id, { ...comment, isSent: true })
    },
  }
}

function commentText({ path, side, line, quote, text }: LineComment): string {
  const where = `${path}:${line}${side === 'old' ? ' (as it was before your change)' : ''}`
  return `${where}\n> ${clip(quote, 400)}\n${text.trim()}`
}
