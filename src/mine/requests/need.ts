import { posix } from 'node:path'
import { codeSpan, escapeRegExp, identifiersIn } from '../../support/index.js'
import { type Declaration, isPrivateName } from '../code/declarations.js'
import type { TestExcerpt } from '../code/source-index.js'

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

export function nameNeed(
  path: string,
  { name, owner, signature, parameters, isPublic }: Declaration,
  earlier?: Declaration,
): Need {
  const added = earlier ? parameters.filter((each) => !earlier.parameters.includes(each)) : []
  const isConstructor = /^(__init__|constructor)$/.test(name)
  const isPrivate = isPrivateName(name) || (isConstructor && isPrivateName(owner))
  const place = [owner && !signature.includes(owner) && `in ${codeSpan(owner)}`, `in ${path}`]
    .filter(Boolean)
    .join(', ')
  return {
    kind: 'name',
    line: `${codeSpan(signature)} ${place}${earlier && !signature.startsWith('impl') ? ' (changed)' : ''}`,
    words: [
      isConstructor ? owner : name,
      path,
      ...(/\.(go|rs|java|kt)$/.test(path) ? [signature] : parameters.filter((each) => !/^(self|cls)$/.test(each))),
    ],
    isPrivate: isPrivate,
    isPublic:
      isPublic && !path.split('/').some((part) => isPrivateName(part.replace(/\.\w+$/, '')) || part === 'internal'),
    isUsedBy: ({ names, text }) =>
      names.has(isConstructor ? owner : name) &&
      // A member's name is often a common word, so it must be reached as a member or a key.
      (!owner ||
        isConstructor ||
        new RegExp(`(\\.|::|["'])${escapeRegExp(name)}\\b|\\b${escapeRegExp(name)}["']? ?[:=](?!=)`).test(text)) &&
      (!isPrivate || added.length === 0 || text.includes(`${isConstructor ? owner : name}(`)),
  }
}

export function moduleNeed(path: string): Need {
  const name = posix.basename(path.replace(/(\/(__init__|index))?\.\w+$/, ''))
  const imports = new RegExp(`(import|from|require).*[\\s./]${escapeRegExp(name)}\\b`)
  return {
    kind: 'name',
    line: `the module ${codeSpan(path)}`,
    words: [name],
    isPrivate: isPrivateName(name),
    isPublic: false,
    isUsedBy: ({ text }) => imports.test(text),
  }
}

/** A module may offer a name that another one declares. */
export function exportNeed(path: string, name: string): Need {
  const line = `${codeSpan(name)} must be importable from ${path}`
  const { isUsedBy: isImported } = moduleNeed(path)
  const isEntry = /(^|\/)(__init__|index)\.\w+$/.test(path)
  const isUsedBy = (excerpt: TestExcerpt) => excerpt.names.has(name) && (isEntry || isImported(excerpt))
  return { kind: 'name', line, words: [name, line], isPrivate: isPrivateName(name), isPublic: false, isUsedBy }
}

/** An option, a field or a keyword that the source reads, and declares nowhere. */
export function keyNeed(path: string, name: string): Need {
  const reaches = new RegExp(`\\.${escapeRegExp(name)}\\b|[({,]\\s*${escapeRegExp(name)}(:|=(?!=))`)
  const isUsedBy = ({ names, text }: TestExcerpt) => names.has(name) && reaches.test(text)
  return {
    kind: 'name',
    line: `${codeSpan(name)}, a key or a field in ${path}`,
    words: [name],
    isPrivate: isPrivateName(name),
    isPublic: false,
    isUsedBy,
  }
}

export function textNeed(text: string, oldTexts: string): Need | [] {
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
