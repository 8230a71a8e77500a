import {
  findOutside,
  identifiersIn,
  isCompiledLanguage,
  type MaskedSource,
  oneLine,
  type SourceLanguage,
} from '../../support/index.js'

/** A name that source code offers. */
export interface Declaration {
  name: string
  /** The class or type that it belongs to, or `''`. */
  owner: string
  /** Its heading alone, with nothing of its body or value. */
  signature: string
  /** What a caller relies on: its parameters' names, or in a compiled language its types. */
  shape: string
  parameters: string[]
  isPublic: boolean
}

type Kind = 'type' | 'function' | 'value'

const visibility = String.raw`(?:pub(?:\([^)]*\))? )?`
const exported = '(?:export )?(?:default )?(?:declare )?'
const modifiers =
  '(?:(?:public|private|protected|static|final|abstract|default|synchronized|readonly|override|async|get|set) )*'
/** The first pattern that fits a line's start counts. A value inside a function is local, and is left out. */
const forms: Record<SourceLanguage, [Kind, string][]> = {
  python: [
    ['type', String.raw`class (\w+)`],
    ['function', String.raw`(?:async )?def (\w+)`],
    ['value', String.raw`(?!(?:else|try|finally|except)\b)(\w+)(?= *(?::.*)?=[^=]|: *\w)`],
  ],
  javascript: [
    ['type', String.raw`${exported}(?:abstract |const )?(?:class|interface|enum|type) ([\w$]+)`],
    ['function', String.raw`${exported}(?:async )?function\*? ?([\w$]+)`],
    [
      'function',
      String.raw`(?:${exported}(?:const|let|var) |(?:module\.)?exports\.|\w+\.prototype\.)([\w$]+)(?::[^=]*)? = (?:async )?(?:function\b[ \w]*)?(?=\(|<|\w+ =>)`,
    ],
    ['value', String.raw`(?:${exported}(?:const|let|var) |(?:module\.)?exports\.)([\w$]+)`],
    [
      'function',
      String.raw`(?<= )${modifiers}(?!(?:if|for|while|switch|catch|return|function|super)\b)([\w$]+)(?=(?:<.*>)?\((?:.*\{ *)?$)`,
    ],
    ['value', String.raw`(?<= )${modifiers}([\w$]+)(?=\??: | = )`],
  ],
  go: [
    ['type', String.raw`type (\w+)`],
    ['function', String.raw`func (?:\([^)]*\) )?(\w+)`],
    ['type', String.raw`(?:const|var) ()(?=\()`],
    ['value', String.raw`(?:const |var |(?<=\t))(\w+)`],
  ],
  rust: [
    ['type', String.raw`${visibility}(?:struct|enum|trait|type) (\w+)`],
    ['type', String.raw`(?:unsafe )?impl(?:<.*?>)? (?:.* for )?(?:&(?:'\w+ )?)?(\w+)`],
    ['function', String.raw`${visibility}(?:(?:const|async|unsafe) )*(?:fn|macro_rules!|mod) (\w+)`],
    ['value', String.raw`${visibility}(?:const |static |(?<= ))(\w+)(?=[:,({]| \{)`],
  ],
  java: [
    ['type', String.raw`${modifiers}(?:class|interface|enum|record) (\w+)`],
    [
      'function',
      String.raw`${modifiers}(?!(?:return|new|throw|else)\b)(?:(?:<.*> )?[\w.]+(?:<.*>)?(?:\[\])* |(?=[A-Z]\w*\(.*\{))(\w+)(?=\()`,
    ],
    [
      'value',
      String.raw`${modifiers}(?!(?:package|import)\b)(?:[\w.]+(?:<.*>)?(?:\[\])* |(?=[A-Z_\d]+\b))(\w+)(?= *[=;,(])`,
    ],
  ],
}

/** Reads declarations off the lines' starts, and takes their nesting from the indentation. */
export function findDeclarations(code: MaskedSource): Declaration[] {
  const { masked: bare, language } = code
  const patterns = forms[language].map(([kind, source]) => ({ kind, pattern: new RegExp(source, 'my') }))
  const found: Declaration[] = []
  const open: { indent: number; kind: Kind; name: string; isPublic: boolean }[] = []
  let resume = 0
  for (const { 0: lead, index } of bare.matchAll(/^[ \t]*(?=[\w$])/gm)) {
    const start = index + lead.length
    if (start < resume) continue
    while ((open.at(-1)?.indent ?? -1) >= lead.length) open.pop()
    const owner = open.findLast(({ kind }) => kind === 'type')
    if (open.some(({ kind }) => kind === 'function')) {
      const field = /^(?:self|this)\.([\w$]+) *(?::.*)?=[^=]/.exec(bare.slice(start, start + 200))?.[1]
      if (field && owner)
        found.push({ name: field, owner: owner.name, signature: field, shape: '', parameters: [], isPublic: false })
      continue
    }
    for (const { kind, pattern } of patterns) {
      pattern.lastIndex = start
      const { 0: head, 1: name = '' } = pattern.exec(bare) ?? []
      if (head === undefined) continue
      resume = endOfHeading(code, kind, start + head.length)
      const heading = bare.slice(start, resume)
      const isPublic = (owner?.isPublic ?? true) && isOffered(code, name, heading, owner !== undefined)
      open.push({ indent: lead.length, kind, name, isPublic })
      const receiver = language === 'go' ? /^func \(.*?(\w+)(?:\[.*\])?\) /.exec(heading)?.[1] : undefined
      const parameters =
        kind === 'function' && !isCompiledLanguage(language) ? parametersIn(heading.slice(head.length)) : []
      const shape = isCompiledLanguage(language) ? oneLine(heading.replace(/\bfinal /g, '')) : parameters.join()
      if (name && !/^impl(?!.* for )/s.test(heading))
        found.push({
          name,
          owner: receiver ?? owner?.name ?? '',
          signature: signatureOf(code, start, resume),
          shape,
          parameters,
          isPublic: isPublic && !/^[a-z_]/.test(receiver ?? ''),
        })
      break
    }
  }
  return found
}

function endOfHeading({ masked: bare, language }: MaskedSource, kind: Kind, from: number): number {
  const enders =
    kind === 'value' ? '={;\n' : language === 'python' ? ':' : kind === 'type' && language === 'go' ? '{(\n' : '{;=\n'
  const isTypeLiteral = (at: number) =>
    language === 'go' && bare.startsWith('{}', at) && /(interface|struct)$/.test(bare.slice(at - 9, at))
  return findOutside(bare, from, (at) => enders.includes(bare[at] ?? '') && !isTypeLiteral(at))
}

/** With its default values, and without its comments. */
function signatureOf({ masked: bare, strings, text }: MaskedSource, start: number, end: number): string {
  const characters = bare.slice(start, end).split('')
  for (const { at, text: inner } of strings.filter((each) => each.at >= start && each.at < end))
    characters.splice(at - start, inner.length + 2, ...text.slice(at, at + inner.length + 2).split(''))
  return oneLine(characters.join('')).replace(/\( /g, '(').replace(/,? \)/g, ')').replace(/,$/, '')
}

function parametersIn(heading: string): string[] {
  const open = heading.indexOf('(')
  const names: string[] = []
  for (let at = open + 1; open >= 0 && at < heading.length && heading[at - 1] !== ')'; ) {
    const end = findOutside(heading, at, (place) => heading[place] === ',')
    const part = heading.slice(at, end).trim()
    names.push(
      ...[
        ...identifiersIn(
          part.startsWith('{') ? part.slice(0, part.indexOf('}')) : (/^[*.]*[\w$]+/.exec(part)?.[0] ?? ''),
        ),
      ],
    )
    at = end + 1
  }
  return names
}

function isOffered(
  { language, masked: bare }: MaskedSource,
  name: string,
  heading: string,
  isMember: boolean,
): boolean {
  if (language === 'go') return !/^[a-z_]/.test(name)
  if (language === 'rust') {
    if (heading.startsWith('impl')) return !new RegExp(`^(struct|enum) ${name}\\b`, 'm').test(bare)
    return /^(pub |[A-Z])/.test(heading)
  }
  if (language === 'java') return /\b(public|protected) /.test(heading) || /^[A-Z_\d]+\b/.test(heading)
  if (isPrivateName(name) || /^private /.test(heading)) return false
  return language === 'python' || isMember || /^(export|module\.exports|exports\.|class |\w+\.prototype)/.test(heading)
}

export function isPrivateName(name: string): boolean {
  return /^_(?!_\w+__$)/.test(name)
}
