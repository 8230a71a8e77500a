import { SaxesParser } from 'saxes'
import { inputLimits, messageOf, plainText } from '../../support/index.js'
import { type Report, unreadable } from '../result.js'
import { formatsIn } from './detect-format.js'

export interface XmlElement {
  /** Without its namespace prefix. */
  name: string
  attributes: Record<string, string | undefined>
  children: XmlElement[]
  text: string
}

// XML allows this noncharacter, so it carries terminal escapes through the parser to where they are removed whole.
const escapeStandIn = '\ufdd0'

/** Hands the roots of one or more joined documents to `read`. Anything malformed or cut short is unreadable. */
export function readXml(text: string, read: (roots: XmlElement[]) => Report): Report {
  try {
    return read(parseDocuments(withLegalCharacters(text)))
  } catch (error) {
    return unreadable(`the XML is malformed or cut short (${messageOf(error).replace(/\.$/, '')})`)
  }
}

export function childrenNamed(parent: XmlElement | undefined, ...names: string[]): XmlElement[] {
  return parent?.children.filter(({ name }) => names.includes(name)) ?? []
}

/** Follows a path of names down from `parent`, taking the first match at each level. */
export function descend(parent: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((element, name) => element?.children.find((child) => child.name === name), parent)
}

function parseDocuments(text: string): XmlElement[] {
  const roots: XmlElement[] = []
  let rest = text
  while (true) {
    const start = rest.search(/^[ \t]*<(?![ <=-])|<\?xml\s|<\/?(testsuites?|testcase|TestRun)\b/m)
    const noise = start < 0 ? rest : rest.slice(0, start)
    if (roots.length > 0 && formatsIn(noise).length > 0) throw new Error('a report in another format follows it')
    if (start < 0) return roots
    const document = rest.slice(start).trimStart()
    const { root, end } = parseDocument(document)
    roots.push(root)
    rest = document.slice(end).replace(/^(\s*<!--[\s\S]*?-->)+/, '')
  }
}

function parseDocument(text: string): { root: XmlElement; end: number } {
  const parser = new SaxesParser()
  const open: XmlElement[] = []
  let document: { root: XmlElement; end: number } | undefined
  const addText = (content: string) => {
    const element = open.at(-1)
    if (element) element.text += withEscapes(content)
  }
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('opentag', (tag) => {
    if (open.length >= inputLimits.depth) throw new Error(`it is nested more than ${inputLimits.depth} deep`)
    const attributes = { ...tag.attributes }
    for (const key in attributes) attributes[key] = withEscapes(attributes[key] ?? '')
    const element = { name: tag.name.replace(/^.*:/, ''), attributes, children: [], text: '' }
    open.at(-1)?.children.push(element)
    open.push(element)
  })
  parser.on('closetag', (tag) => {
    const root = open.pop()
    if (!root || open.length > 0) return
    // The parser announces the end of an element before it complains that the closing tag is another's.
    const end = parser.position
    const upToBracket = text.slice(0, end - 1).trimEnd()
    if (tag.isSelfClosing || upToBracket.endsWith(`</${tag.name}`)) document ??= { root, end }
  })
  try {
    parser.write(text).close()
  } catch (error) {
    // What follows a complete root is the caller's to judge.
    if (!document) throw error
  }
  if (!document) throw new Error('no root element')
  return document
}

/** Runners copy a test's output into XML as it is, though XML forbids control characters, even as references. */
function withLegalCharacters(text: string): string {
  return text
    .replace(/&#(x[\da-f]+|\d+);/gi, (reference, digits: string) => {
      const code = Number(digits.replace(/^x/i, '0x'))
      const isControl = code < 0x20 && ![0x9, 0xa, 0xd].includes(code)
      const isForbidden = isControl || (code >= 0xd800 && code <= 0xdfff) || code === 0xfffe || code === 0xffff
      return isForbidden ? String.fromCharCode(code) : reference
    })
    .replace(/[^\P{Cc}\t\n\r]|[\p{Cs}\ufffe\uffff]/gu, (character) => (character === '\x1b' ? escapeStandIn : ''))
}

function withEscapes(text: string): string {
  return text.includes(escapeStandIn) ? plainText(text.replaceAll(escapeStandIn, '\x1b')) : text
}
