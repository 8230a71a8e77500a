import type { MaskedText } from '../markdown/code-spans.js'
import { normaliseTyped, withoutEmphasis, withoutInvisible } from '../markdown/typed-text.js'

/** A path as it stands in a check cell, not yet looked up. */
export interface WrittenPath {
  path: string
  only?: string
  linked: boolean
}

const isUrl = (text: string) => /^([a-z][a-z\d+.-]*:\/\/|mailto:|www\.|localhost[:/])/i.test(text)

function isPath(text: string): boolean {
  return !/[\s\ufdd0]/.test(text) && !isUrl(text) && /[/\\]|\.[a-z][a-z\d]*$/i.test(text)
}

/** Reads a masked item that is nothing but a path: bare, linked or in a code span. */
export function readPath(part: string, masked: MaskedText): WrittenPath | undefined {
  const item = withoutEmphasis(part)
  const code = masked.code(item)
  if (code !== undefined) {
    const written = withSelector(withoutInvisible(code).trim())
    return isPath(written.path) && !written.path.startsWith('./') ? written : undefined
  }
  const link = readLink(item)
  if (link) {
    const { path, only } = withSelector(link.target)
    if (!path || isUrl(path)) return undefined
    const label = masked.code(link.label) ?? link.label
    const selector = only === undefined ? withSelector(link.rest || label).only : decodeLink(only)
    return { path, only: selector, linked: true }
  }
  const { path, only } = withSelector(item.replace(/^["“‘'<](.+)["”’'>]$/, '$1'))
  if (!isPath(path) || /^<|\]\[/.test(path)) return undefined
  return { path, only: only && (masked.code(only) ?? masked.source(only).replace(/\\([_*[\]])/g, '$1')), linked: false }
}

function withSelector(text: string): WrittenPath {
  const [path = '', ...selector] = text.split('::')
  return { path: path.trim(), only: selector.length > 0 ? selector.join('::').trim() : undefined, linked: false }
}

const wholeLink = /^\[((?:(?!\]\().)*)\]\(\s*(?:<([^>]*)>|((?:[^()]|\([^()]*\))*?))(?:\s+["“].*["”])?\s*\)(::.+)?$/

/** A whole Markdown link. Its target loses any title and `#fragment`. */
export function readLink(text: string): { label: string; target: string; rest: string } | undefined {
  const match = wholeLink.exec(text)
  if (!match) return undefined
  return { label: match[1] ?? '', target: (match[2] ?? match[3] ?? '').replace(/#.*$/, ''), rest: match[4] ?? '' }
}

export function decodeLink(target: string): string {
  try {
    return decodeURIComponent(target)
  } catch {
    return target
  }
}

/** What a path may stand for, the likeliest first: a backslash is either Windows' separator or Markdown's escape. */
export function spellingsOf({ path, linked }: WrittenPath): string[] {
  const typed = linked ? [decodeLink(path), path] : [path, decodeLink(path)]
  const spellings = typed
    .flatMap((text) => [text, text.replace(/\\([_*[\]()-])/g, '$1')])
    .map((text) => text.replaceAll('\\', '/'))
    .flatMap((text) => [text, normaliseTyped(text), text.normalize('NFC'), text.normalize('NFD')])
  return [...new Set(spellings)]
}
