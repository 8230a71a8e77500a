import { clip } from '../../support/index.js'
import type { CommitNotes } from './commit-notes.js'
import type { Need } from './needs.js'
import { type Spoilers, scrub } from './scrub.js'

/** Stands in where no commit message says anything. */
export const fallbackRequest = 'Make the changes below.'
const mostMessages = 12
const mostNames = 25

/** A request from what the developers wrote, and the public names that they added. */
export function composeRequest(
  { messages, changelog, earlierSubjects }: CommitNotes,
  names: Need[],
  spoilers: Spoilers,
): string {
  const cleaned = messages
    .map((message) => clip(withoutRepeatedSubject(scrub(message, spoilers)), 1500))
    .filter(Boolean)
  // A merge repeats the subject of the commit that it brings, which may have more to say.
  const [first = fallbackRequest, ...others] = [...new Set(cleaned.map(subjectOf))].map(
    (subject) =>
      cleaned.filter((message) => subjectOf(message) === subject).sort((a, b) => b.length - a.length)[0] ?? '',
  )
  const entries = [...new Set(changelog.map((entry) => scrub(entry, spoilers)))].filter(Boolean).join('\n')
  const otherMessages = others.slice(0, mostMessages).map((message) => clip(message, 600))
  const earlier = [...new Set(earlierSubjects.map((subject) => scrub(subject, spoilers)))].filter(Boolean)
  const nameLines = names.slice(0, mostNames).map(({ line }) => line)
  return paragraphs([
    first,
    list('This change also takes in:', otherMessages),
    list('It may rest on these changes, which have not been made yet:', earlier.slice(-mostMessages)),
    entries && `From the changelog:\n\n${entries}`,
    list('New or changed in the public interface:', nameLines),
  ])
}

/** Adds what the graded tests need, and the request does not say. */
export function completeRequest(request: string, needs: Need[], reversals: string[]): string {
  const linesOf = (kind: Need['kind']) => needs.filter((need) => need.kind === kind).map(({ line }) => line)
  return paragraphs([
    request,
    list('Use exactly these names and signatures:', linesOf('name')),
    list('Use exactly these texts, with any placeholders filled in:', linesOf('text')),
    list('This changes earlier behaviour on purpose:', reversals),
  ])
}

const paragraphs = (parts: string[]) => parts.filter(Boolean).join('\n\n')

/** A message's first line, less its kind and its punctuation. */
function subjectOf(message: string): string {
  const [line = ''] = message.toLowerCase().split('\n')
  return line.replace(/^\W*(fix|feat)(\(.*?\))?!?:/, '').replace(/[^\p{L}\d]+/gu, '')
}

/** A squashed merge may repeat its subject in its body. */
function withoutRepeatedSubject(message: string): string {
  const parts = message.split('\n\n')
  return parts
    .filter((part, at) => at === 0 || part.includes('\n') || subjectOf(part) !== subjectOf(message))
    .join('\n\n')
}

function list(heading: string, items: string[]): string {
  const bullets = items.map((item) => `- ${item.replace(/\n+/g, '\n  ')}`)
  return bullets.length === 0 ? '' : `${heading}\n\n${bullets.join('\n')}`
}
