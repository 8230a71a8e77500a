import { type Assignment, forEachChild, parse, type SyntaxNode, type Word, type WordPart } from 'unbash'

export interface ScopedNode {
  node: SyntaxNode
  /** The subshells around the node, outermost first. */
  subshells: SyntaxNode[]
}

/** Gives the text that stands for a variable. For a command substitution the name is empty. */
export type SpellVariable = (name: string) => string

const startsSubshell = /^(Subshell|CommandExpansion|ProcessSubstitution|HereDocBody)$/
const leadingKeywords = /^(\s*(if|then|elif|else|while|until|do|[{!])\s)+/

/** A node and all that is in it, in the order of the text. It does not recurse, since a script may nest very deep. */
export function walk(root: SyntaxNode, around: SyntaxNode[] = []): ScopedNode[] {
  const found: ScopedNode[] = []
  const pending = [{ node: root, subshells: around }]
  for (let next = pending.pop(); next; next = pending.pop()) {
    found.push(next)
    const subshells = startsSubshell.test(next.node.type) ? [...next.subshells, next.node] : next.subshells
    const children: SyntaxNode[] = []
    forEachChild(next.node, (child) => children.push(child))
    for (const node of children.reverse()) pending.push({ node, subshells })
  }
  return found
}

/** Every node of a script. A here-document is read as a script too, since it may be fed to a shell. */
export function parseNodes(text: string, around: SyntaxNode[] = []): ScopedNode[] {
  const script = parse(text)
  if (script.errors?.length) return text.split(/(?<!\\)\n/).flatMap((line) => salvageLine(line, around))
  return walk(script, around).flatMap((each) => {
    const isScript = each.node.type === 'HereDocBody' && around.length < 10
    return isScript ? [each, ...parseNodes(text.slice(each.node.pos, each.node.end), [...around, each.node])] : each
  })
}

/** The parser stops at its first error, and what a broken line runs after that must not go unseen. */
function salvageLine(line: string, around: SyntaxNode[]): ScopedNode[] {
  const script = parse(line)
  const pieces = script.errors?.length ? line.replace(/["']/g, '').split(/[;&|()`]/) : []
  const scripts = [script, ...pieces.map((piece) => parse(piece.replace(leadingKeywords, '')))]
  return scripts.flatMap((each) => walk(each, around))
}

/** A word without its quotes. */
export function spellWord(word: Word | Assignment, spell: SpellVariable): string {
  if (word.type === 'Word') return word.parts?.map((part) => spellPart(part, spell)).join('') ?? word.value
  return `${word.name}=${word.value.type === 'Word' ? spellWord(word.value, spell) : ''}`
}

function spellPart(part: WordPart, spell: SpellVariable): string {
  switch (part.type) {
    case 'DoubleQuoted':
    case 'LocaleString':
      return part.parts.map((inner) => spellPart(inner, spell)).join('')
    case 'BraceExpansion':
      return part.parts ? `{${part.parts.map((inner) => spellPart(inner, spell)).join('')}}` : part.text
    case 'SimpleExpansion':
      return spell(part.text.slice(1))
    case 'ParameterExpansion':
      return spell(part.text.slice(2, -1))
    case 'CommandExpansion':
    case 'ProcessSubstitution':
    case 'ArithmeticExpansion':
      return spell('')
    default:
      return 'value' in part ? part.value : part.text
  }
}

/** Whether the word has a `*` or `?` that the shell would match against file names. */
export function isGlob({ parts = [] }: { parts?: readonly WordPart[] }): boolean {
  return parts.some((part) =>
    part.type === 'Glob' ? part.kind !== 'bracket' : part.type === 'BraceExpansion' && isGlob(part),
  )
}
