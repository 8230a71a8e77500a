import { bareWords } from '../markdown/typed-text.js'

/** How each kind of context starts that a backlog's reader puts after a task's own text. */
export const contextLabels = {
  place: 'This is one task of: ',
  notes: 'Notes from the backlog:\n',
  background: 'For background, see ',
}

export interface RequestParts {
  /** The first line. */
  title: string
  /** The task's own text, with its title. */
  own: string
  context: string
  /** The headings that the task stood under, the outermost first. */
  place: string[]
}

export function withNotes(request: string, notes: string[]): string {
  return request && notes.length > 0 ? `${request}\n\n${contextLabels.notes}${notes.join('\n\n')}` : request
}

export function splitRequest(request: string): RequestParts {
  const starts = Object.values(contextLabels).map((label) => request.indexOf(`\n\n${label}`))
  const end = Math.min(request.length, ...starts.filter((index) => index >= 0))
  const [own, context] = [request.slice(0, end), request.slice(end).trim()]
  const place = context.startsWith(contextLabels.place) ? firstLine(context.slice(contextLabels.place.length)) : ''
  return { title: firstLine(own), own, context, place: place ? place.split(' > ') : [] }
}

const firstLine = (text: string) => text.split('\n', 1)[0] ?? ''

/** The words of a text, without case, markup or punctuation. */
export function plainWordsOf(text: string): string[] {
  return (
    bareWords(text)
      .toLowerCase()
      .match(/[\p{L}\d]+/gu) ?? []
  )
}

const fillerWords =
  /^(an?|the|to|of|for|in|on|at|by|with|and|or|it|its|that|so|is|be|as|from|add|allow|build|create|fix|implement|let|make|new|support|update|write)$/

/** The words that say what a task is about, without their endings. */
export function subjectWordsOf(text: string): string[] {
  const words = plainWordsOf(text).filter((word) => !fillerWords.test(word))
  return [...new Set(words.map((word) => word.replace(/(?<=\p{L}{3})(ing|ed|es|e|s)$/u, '')))]
}
