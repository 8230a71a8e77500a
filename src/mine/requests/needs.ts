import { posix } from 'node:path'
import { changedPaths, type Files } from '../../store/index.js'
import {
  codeSpan,
  escapeRegExp,
  identifiersIn,
  isCompiledLanguage,
  languageOf,
  type MaskedSource,
} from '../../support/index.js'
import { type Declaration, isPrivateName } from '../code/declarations.js'
import type { TestExcerpt } from '../code/source-index.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from '../steps/commit-range.js'

/** Something in the reference that nobody could guess: a name, a signature, a module or a text. */
export interface Need {
  kind: 'name' | 'text'
  /** What a request says to supply it. */
  line: string
  /** The words that a request must hold. */
  words: string[]
  isPrivate: boolean
  isPublic: boolean
  isUsedBy(excerpt: TestExcerpt): boolean
}

const placeholder = /\$?\{[^{}]*\}|%[-+#.\d(\w)]*?[sdrvqwfxT]|\\[nrt]/
/** A regular expression is a part of the solution, and no text that anyone sees. */
const isPattern = /^\^|\\[sdwbSDW]|\(\?|\[\^|\.[*+]|\w\W?\|\w/

function nameNeed(
  path: string,
  { name, owner, signature, parameters, isPublic }: Declaration,
  earlier?: Declaration,
): Need {
  const added = earlier ? parameters.filter((each) => !earlier.parameters.includes(each)) : []
  const isConstructor = /^(__init__|constructor)$/.test(name)
  const ownParameters = parameters.filter((each) => !/^(self|cls)$/.test(each))
  const usedName = isConstructor ? owner : name
  const isPrivate = isPrivateName(name) || (isConstructor && isPrivateName(owner))
  const place = [owner && !signature.includes(owner) && `in ${codeSpan(owner)}`, `in ${path}`]
    .filter(Boolean)
    .join(', ')
  return {
    kind: 'name',
    line: `${codeSpan(signature)} ${place}${earlier && !signature.startsWith('impl') ? ' (changed)' : ''}`,
    words: [usedName, path, ...(/\.(go|rs|java|kt)$/.test(path) ? [signature] : ownParameters)],
    isPrivate,
    isPublic:
      isPublic && !path.split('/').some((part) => isPrivateName(part.replace(/\.\w+$/, '')) || part === 'internal'),
    isUsedBy: ({ names, text }) =>
      names.has(usedName) &&
      // A member's name is often a common word, so it must be reached as a member or a key.
      (!owner ||
        isConstructor ||
        new RegExp(`(\\.|::|["'])${escapeRegExp(name)}\\b|\\b${escapeRegExp(name)}["']? ?[:=](?!=)`).test(text)) &&
      (!isPrivate || added.length === 0 || text.includes(`${usedName}(`)),
  }
}

function moduleNeed(path: string): Need {
  const name = posix.basename(path.replace(/(\/(__init__|index))?\.\w+$/, ''))
  const imports = new RegExp(`(import|from|require).*[\\s./]${escapeRegExp(name)}\\b`)
  const line = `the module ${codeSpan(path)}`
  const isUsedBy = ({ text }: TestExcerpt) => imports.test(text)
  return { kind: 'name', line, words: [name], isPrivate: isPrivateName(name), isPublic: false, isUsedBy }
}

/** A module may offer a name that another one declares. */
function exportNeed(path: string, name: string): Need {
  const line = `${codeSpan(name)} must be importable from ${path}`
  const { isUsedBy: isImported } = moduleNeed(path)
  const isEntry = /(^|\/)(__init__|index)\.\w+$/.test(path)
  const isUsedBy = (excerpt: TestExcerpt) => excerpt.names.has(name) && (isEntry || isImported(excerpt))
  return { kind: 'name', line, words: [name, line], isPrivate: isPrivateName(name), isPublic: false, isUsedBy }
}

/** An option, a field or a keyword that the source reads, and declares nowhere. */
function keyNeed(path: string, name: string): Need {
  const reaches = new RegExp(`\\.${escapeRegExp(name)}\\b|[({,]\\s*${escapeRegExp(name)}(:|=(?!=))`)
  const isUsedBy = ({ names, text }: TestExcerpt) => names.has(name) && reaches.test(text)
  const line = `${codeSpan(name)}, a key or a field in ${path}`
  return { kind: 'name', line, words: [name], isPrivate: isPrivateName(name), isPublic: false, isUsedBy }
}

function textNeed(text: string, oldTexts: string): Need | [] {
  const pieces = text.split(placeholder).map((piece) => piece.replace(/\\(.)/g, '$1').trim())
  const words = pieces.filter((piece) => piece.length >= 4 && /\p{L}{2}/u.test(piece) && !oldTexts.includes(piece))
  if (words.length === 0 || text.length > 300 || isPattern.test(text)) return []
  // A test may hold a whole message, or a pattern for a part of it.
  const isShared = (used: string) => {
    const plain = used.replace(/\\(.)/g, '$1')
    const parts = plain.split(/\.[*+]\??|[$^|]/).map((part) => part.trim())
    const isWhole = (word: string) =>
      word.includes(' ') || pieces.length > 1
        ? plain.includes(word)
        : plain === word || (/[-_]/.test(word) && identifiersIn(plain).has(word))
    return words.some(
      (word) =>
        isWhole(word) || parts.some((part) => part.length >= 8 && word.includes(part) && !oldTexts.includes(part)),
    )
  }
  return {
    kind: 'text',
    line: codeSpan(text.replaceAll('\n', '\\n')),
    words,
    isPrivate: /^_\w+$/.test(text),
    isPublic: false,
    isUsedBy: ({ strings }) => strings.some(isShared),
  }
}

/** Whether the requests already give a need. */
export function isTold({ kind, words, line }: Need, requests: string): boolean {
  const holds = (word: string) =>
    kind === 'name' ? new RegExp(`(?<![\\w$])${escapeRegExp(word)}(?![\\w$])`).test(requests) : requests.includes(word)
  // A plain word in a sentence does not say that it is a name.
  const isMarked = (word: string) =>
    kind === 'text' || !/^[a-z]+$/.test(word) || new RegExp(`[\`.]${word}\\b|\\b${word}[(\`=]`).test(requests)
  return requests.includes(line) || (words.every(holds) && isMarked(words[0] ?? ''))
}

/** What the source of `now` has, and that of `old` lacks. */
export async function findNeeds({ sourceIndex, paths }: CommitRange, old: Files, now: Files): Promise<Need[]> {
  const isCode = (path: string) => paths.isSource(path) && languageOf(path) !== undefined
  const changed = changedPaths(old, now).filter(isCode)
  const read = (files: Files, wanted: string[]) =>
    Promise.all(
      wanted
        .filter((path) => files.has(path))
        .map(async (path) => ({ path, ...(await sourceIndex.read(files, path)) })),
    )
  const [before, after] = await Promise.all([read(old, changed), read(now, changed)])
  const known = before.flatMap(({ path, declarations }) =>
    declarations().map((each) => ({ ...each, place: placeOf(path) })),
  )
  const oldTexts = before.flatMap(({ code }) => textsIn(code)).join('\n')

  const needs = after.flatMap(({ path, code, declarations }) => [
    ...(old.has(path) || isCompiledLanguage(code.language) ? [] : [moduleNeed(path)]),
    ...declarations().flatMap((each) => {
      const same = known.filter(
        ({ name, owner, place }) => name === each.name && owner === each.owner && place === placeOf(path),
      )
      const isKnown = ({ shape, parameters }: Declaration) =>
        isCompiledLanguage(code.language)
          ? shape === each.shape
          : each.parameters.every((name) => parameters.includes(name))
      if (same.some(isKnown)) return []
      const isUnowned = isPrivateName(each.owner) && each.name !== '__init__' && !isCompiledLanguage(code.language)
      if (!isUnowned) return nameNeed(path, each, same[0])
      // Callers see a member of a private class, but not the class.
      const isOld = before.some((file) => placeOf(file.path) === placeOf(path) && file.words().has(each.name))
      return isOld
        ? []
        : { ...nameNeed(path, each), line: `${codeSpan(each.signature)}, a member of an object from ${path}` }
    }),
    ...textsIn(code).flatMap((text) => (oldTexts.includes(text) ? [] : textNeed(text, oldTexts))),
  ])
  const newDeclarations = after.flatMap(({ declarations }) => declarations())
  const declared = new Set(newDeclarations.flatMap(({ name, parameters }) => [name, ...parameters]))
  const topLevel = new Set(newDeclarations.flatMap(({ name, owner }) => (owner ? [] : name)))
  const oldCode = [...old.keys()].filter((path) => languageOf(path))
  const familiar = await read(old, oldCode)
  for (const { path, code, declarations, words } of after.filter((file) => !isCompiledLanguage(file.code.language))) {
    const had = before.find((file) => placeOf(file.path) === placeOf(path))?.words()
    const isOwn = (name: string) => declarations().some((each) => each.name === name)
    for (const name of [...words()].filter((word) => !had?.has(word))) {
      if (topLevel.has(name) && !isOwn(name) && identifiersIn(code.masked).has(name)) needs.push(exportNeed(path, name))
      else if (!declared.has(name) && !familiar.some((file) => file.words().has(name))) needs.push(keyNeed(path, name))
    }
  }
  return [...new Map(needs.map((need) => [need.line, need])).values()]
}

/** Where callers find a file's names. They cannot tell a move within a Go or Java package, or a module that became a package. */
function placeOf(path: string): string {
  if (/\.(go|java)$/.test(path)) return posix.dirname(path)
  return path.endsWith('.py') ? path.replace(/^src\/|(\/__init__)?\.py$/g, '') : path.replace(/\.[cm]?[jt]s$/, '')
}

/** The public names that some commits bring, and that are still among `needs`. */
export async function findPublicNames(range: CommitRange, commits: Commit[], needs: Need[]): Promise<Need[]> {
  const keyOf = ({ line }: Need) => line.replace(/ \(changed\)$/, '')
  const brought = await Promise.all(
    commits.map(async (commit) => findNeeds(range, ...(await range.trees.around(commit)))),
  )
  const open = new Set(needs.map(keyOf))
  return brought.flat().filter((need) => need.isPublic && open.delete(keyOf(need)))
}

/** The strings of a source file, less Go's imports and the tests that Rust keeps at its end. */
function textsIn({ masked, strings, language }: MaskedSource): string[] {
  const first = language === 'go' ? masked.search(/^(func|type|var|const)\b/m) : 0
  const tests = masked.search(/^#\[cfg\(test\)\]\s*mod \w+ \{/m)
  return strings.filter(({ at }) => at >= first && (tests < 0 || at < tests)).map(({ text }) => text)
}
