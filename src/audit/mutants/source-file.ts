import { diffLines } from 'diff'
import { isPythonFile } from '../../runners/index.js'
import {
  clip,
  containsNode,
  enclosingNode,
  fieldOf,
  findByKind,
  namedChildren,
  oneLine,
  parseSource,
  type SyntaxNode,
  textOf,
} from '../../support/index.js'
import { instrument } from '../instrument.js'
import { findJavaScriptMutations } from './javascript.js'
import type { Mutant, MutantEdit } from './mutant.js'
import { findPythonMutations } from './python.js'

/** A source file and its mutants. */
export interface MutatedSource {
  file: string
  mutants: Mutant[]
  /** False if it has a syntax error for the parser, in which case nothing in it is mutated. */
  isReadable: boolean
  /** The file with all its mutants built in and switched off, but for those left out. */
  instrumented(leftOut: ReadonlySet<Mutant>): string
}

/** `before` is the file at the base. Its mutants are numbered from `firstId`. */
export function readSource(file: string, text: string, before: string, firstId: number): MutatedSource {
  const root = parseSource(file, text)
  if (findByKind(root, 'ERROR').length > 0) return { file, mutants: [], isReadable: false, instrumented: () => text }
  const { edits, counters, functionOf, throwing } = isPythonFile(file)
    ? findPythonMutations(root, text)
    : findJavaScriptMutations(root)
  const changed = changedLines(before, text)
  const lines = text.split('\n')
  const mutants = edits.map((edit, index): Mutant => {
    const { node, replacement, kind } = edit
    const { start, end } = node.range()
    const owner = functionOf(node)
    return {
      id: firstId + index,
      key: `${file}:${start.index}:${end.index}:${kind}:${replacement}`,
      file,
      line: start.line + 1,
      column: start.index - text.lastIndexOf('\n', start.index - 1),
      original: textOf(node),
      replacement,
      kind,
      ...describeEdit(edit, lines, text),
      isOnChangedLine: changed.has(start.line + 1),
      isInFunction: owner !== undefined,
      movesRefusal: decidesThrow(node, throwing) && (edit.isBoundary === true || onlyRefuses(owner)),
    }
  })
  return {
    file,
    mutants,
    isReadable: true,
    instrumented(leftOut) {
      const kept = mutants.filter((mutant) => !leftOut.has(mutant))
      const wraps = kept.flatMap(({ id }) => edits[id - firstId]?.wrap(id) ?? [])
      return instrument(file, root, text, wraps.length > 0 ? [...counters, ...wraps] : [])
    },
  }
}

function changedLines(before: string, text: string): Set<number> {
  const changed = new Set<number>()
  let line = 1
  for (const { added, removed, count } of before === text ? [] : diffLines(before, text, { ignoreWhitespace: true })) {
    for (let left = removed ? 0 : count; left > 0; left--, line++) if (added) changed.add(line)
  }
  return changed
}

/** The lines that an edit touches, before and after, each as one line. */
function describeEdit({ node, replacement }: MutantEdit, lines: string[], text: string) {
  const { start, end } = node.range()
  const head = text.slice(text.lastIndexOf('\n', start.index - 1) + 1, start.index).slice(-100)
  const tail = (lines[end.line] ?? '').slice(end.index - text.lastIndexOf('\n', end.index - 1) - 1)
  const line = (middle: string) => clip(oneLine(head + clip(middle, 400) + tail), 240)
  return { before: line(textOf(node)), after: line(replacement) }
}

/** Whether a node is in the condition of an `if` that throws. */
function decidesThrow(node: SyntaxNode, throwing: RegExp): boolean {
  const guard = enclosingNode(node, /^(if_statement|elif_clause)$/)
  const condition = fieldOf(guard, 'condition')
  if (!condition || !containsNode(condition, node)) return false
  return throwing.test(textOf(fieldOf(guard, 'consequence')))
}

/** Whether a function returns nothing and stores nothing, as a validator does. */
function onlyRefuses(owner: SyntaxNode | undefined): boolean {
  if (!owner || /\b(this|self)\.[\w#]+(\.\w+\(|\[.*\])? *[-+]?=[^=]/.test(textOf(owner))) return false
  return findByKind(owner, 'return_statement').every((statement) => namedChildren(statement).length === 0)
}
