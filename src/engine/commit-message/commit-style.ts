import { askGit, type CommitStyle } from '../../store/index.js'

export const ticketKey = /[A-Z][A-Z\d]+-\d+/
export const conventionalPrefix = /^(feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(\([^)]*\))?!?: /

const ticketPrefix = new RegExp(`^(\\[${ticketKey.source}\\]:?|${ticketKey.source}(:| -)?) `)
// Tools write these, whatever the project's habit is.
const generatedSubject = /^(Revert "|Merge |Initial commit$|Uncommitted edits from|Step \S+: |v?\d+\.\d+)/
const commitsRead = 50

/** The style of the commits that lead up to `head`. */
export async function readCommitStyle(root: string, head: string | undefined): Promise<CommitStyle> {
  const args = ['log', '--no-merges', '--no-show-signature', `--max-count=${commitsRead}`, '--format=%an%x00%s']
  const log = head && (await askGit([...args, head, '--'], { cwd: root }))
  const commits = (log ?? '').split('\n').map((line) => line.split('\0'))
  return inferCommitStyle(
    commits.flatMap(([author, subject]) => (subject && !author?.endsWith('[bot]') ? subject : [])),
  )
}

/** A habit is what most subjects do. */
export function inferCommitStyle(all: string[]): CommitStyle {
  const subjects = all.filter((subject) => !generatedSubject.test(subject))
  const prefixes = subjects.flatMap((subject) => ticketPrefix.exec(subject)?.[0].replace(ticketKey, 'KEY') ?? [])
  const timesUsed = (prefix: string) => prefixes.filter((other) => other === prefix).length
  const withoutKeys = subjects.map((subject) => subject.replace(ticketPrefix, ''))
  const isConventional = mostMatch(withoutKeys, conventionalPrefix)
  const typical = withoutKeys.filter((subject) => conventionalPrefix.test(subject) === isConventional)
  const descriptions = typical.map((subject) => subject.replace(conventionalPrefix, ''))
  const style: CommitStyle = { isConventional }
  if (mostMatch(descriptions, /^\p{Lu}/u)) style.firstLetter = 'capital'
  if (mostMatch(descriptions, /^\p{Ll}/u)) style.firstLetter = 'lower'
  // Not every commit has a ticket, so a third will do.
  if (prefixes.length > 0 && prefixes.length * 3 >= subjects.length)
    style.ticketPrefix = prefixes.toSorted((a, b) => timesUsed(b) - timesUsed(a))[0]
  return style
}

function mostMatch(texts: string[], pattern: RegExp): boolean {
  return texts.filter((text) => pattern.test(text)).length * 2 > texts.length
}
