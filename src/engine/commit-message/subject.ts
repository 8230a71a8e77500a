import { basename } from 'node:path'
import { hasTestName } from '../../runners/index.js'
import type { CommitStyle } from '../../store/index.js'
import { count, oneLine } from '../../support/index.js'
import { isLockFile, listsDependencies } from '../change/dependencies.js'
import { conventionalPrefix, ticketKey } from './commit-style.js'

const longestSubject = 72
// Runs of earlier releases stored none.
const noStyle: CommitStyle = { isConventional: false }

const leadingKey = new RegExp(`^(?:\\[(${ticketKey.source})\\]:?|(${ticketKey.source})(?::| [-–—])) `)
const wholeKey = new RegExp(`^${ticketKey.source}$`)

/** A subject for a step that changed `paths`, in the project's style. It is never cut where that would change its sense. */
export function writeSubject(step: { id: string; request: string }, paths: string[], style = noStyle): string {
  const title = titleOf(step.request)
  const [writtenKey = '', bracketed, plain] = leadingKey.exec(title) ?? []
  const key = bracketed ?? plain ?? ticketOfId(step.id)
  const withoutKey = title.slice(writtenKey.length)
  const writtenType = conventionalPrefix.exec(withoutKey)?.[0] ?? ''
  const description = withoutKey.slice(writtenType.length)

  const isKeyWanted = key && style.ticketPrefix && !description.startsWith(key)
  const keyPrefix = isKeyWanted ? style.ticketPrefix?.replace('KEY', key) : style.isConventional ? '' : writtenKey
  const typePrefix = writtenType || (style.isConventional ? `${chooseType(description, paths)}: ` : '')
  const prefix = `${keyPrefix}${typePrefix}`
  const room = longestSubject - prefix.length
  const short = shorten(description, room) ?? describePaths(paths, room)
  const keepsCase = writtenType !== '' && !style.isConventional
  return `${prefix}${keepsCase ? short : withFirstLetter(short, style.firstLetter)}`
}

/** A step from a tracker has its ticket's key as its id. */
export function ticketOfId(id: string): string | undefined {
  return wholeKey.test(id) ? id : undefined
}

/** The request's first line, with the next ones if a sentence runs on into them. */
function titleOf(request: string): string {
  const [firstLine = ''] = request.trim().split(/\n(?!\p{Ll})/u)
  return oneLine(firstLine)
    .replace(/^#+ /, '')
    .replace(/(?<![\w*/])\*\*(\w.*?)\*\*(?![\w*/])/g, '$1')
}

const typesByWording: [RegExp, string][] = [
  [/^(fix|bug|hotfix|repair|correct|resolve|prevent|stop|avoid)\b/i, 'fix'],
  [/^(refactor|rename|move|extract|split|simplify|inline|restructure|reorgani[sz]e|clean ?up|tidy)\b/i, 'refactor'],
  [/^(speed up|optimi[sz]e)\b/i, 'perf'],
  [/^(bump|upgrade|release)\b/i, 'chore'],
  [/^(add|implement|support|create|introduce|allow|let)\b/i, 'feat'],
  [/\b(bug|crash(es)?|broken|wrong(ly)?|incorrect(ly)?|regression|fails|does not work|doesn't work)\b/i, 'fix'],
]

const typesByPath: [(path: string) => boolean, string][] = [
  [(path) => /^docs?\/|\.(md|rst|adoc)$/.test(path), 'docs'],
  [(path) => hasTestName(path) || /(^|\/)(tests?|__tests__)\//.test(path), 'test'],
  [(path) => /^\.(github\/workflows\/|circleci\/|gitlab-ci)/.test(path), 'ci'],
  [(path) => listsDependencies(path) || isLockFile(path), 'chore'],
]

function chooseType(description: string, paths: string[]): string {
  if (paths.length === 0) return 'chore'
  const byPath = typesByPath.find(([isOfType]) => paths.every(isOfType))
  return (byPath ?? typesByWording.find(([wording]) => wording.test(description)))?.[1] ?? 'feat'
}

const sentenceEnd = /(?<!\b(?:e\.g|i\.e|etc|vs))[.!] (?=\P{Ll})/u
// What follows one of these explains or adds to what precedes it.
const clauseEnd =
  /[:;] | [-–—] | \(|,? (?:so that|because|in order to|such as|for example|using|by \w+ing)\b|, (?:and|so|which|with|since|including|then)\b/g
const restriction = /\b(unless|except|only|but|if|when|while|until|instead)\b/i
const leadIn = /^(if|when|while|after|before|once|as|for|in|on|given|since)\b/i

/** The whole text, its first sentence, or that sentence's main clause: the first of them that fits. */
function shorten(text: string, room: number): string | undefined {
  const withoutStop = (part: string) => part.replace(/(?<!\.)[.:]$/, '')
  const [sentence = ''] = text.split(sentenceEnd)
  const clauses = [...sentence.matchAll(clauseEnd)]
    .filter(({ index }) => !restriction.test(sentence.slice(index)) && !leadIn.test(sentence))
    .map(({ index }) => sentence.slice(0, index))
    .filter((clause) => clause.split(' ').length >= 3)
  const parts = [sentence, ...clauses.reverse()].filter(isBalanced)
  return [text, ...parts].map(withoutStop).find((part) => part !== '' && part.length <= room)
}

function isBalanced(text: string): boolean {
  return !/[`"()]/.test(text.replace(/`[^`]*`|"[^"]*"|\([^()]*\)/g, ''))
}

/** For a request that has no short form. */
function describePaths(paths: string[], room: number): string {
  const sources = paths.filter((path) => !hasTestName(path) && !isLockFile(path))
  const [first, ...others] = (sources.length > 0 ? sources : paths).map((path) => oneLine(basename(path)))
  if (!first) return 'Record a request that needed no change'
  const forms = [
    others.length <= 2 ? `Update ${[first, ...others].join(', ')}` : '',
    `Update ${first} and ${count(paths.length - 1, 'other file')}`,
  ]
  return forms.find((form) => form !== '' && form.length <= room) ?? `Update ${count(paths.length, 'file')}`
}

/** A name from the code, such as `parseURL` or `README`, keeps its spelling. */
function withFirstLetter(text: string, firstLetter: CommitStyle['firstLetter']): string {
  if (!firstLetter || !/^\p{L}[\p{Ll}'-]*([ ,:]|$)/u.test(text) || text.startsWith('I ')) return text
  return text.replace(/^./u, (letter) => (firstLetter === 'capital' ? letter.toUpperCase() : letter.toLowerCase()))
}
