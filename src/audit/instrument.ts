// How instrumented code calls the helpers in assets/audit. Where those are absent, as in a child process, it runs unchanged.
import { isPythonFile } from '../runners/index.js'
import { endOf, kindOf, namedChildren, type SyntaxNode, startOf, textOf } from '../support/index.js'

const scriptHooks = `
;function __tieoffOn(id) { return globalThis.__tieoff ? globalThis.__tieoff.on(id) : false }
function __tieoffNote(what, id) { if (globalThis.__tieoff) globalThis.__tieoff[what](id) }
function __tieoffValue(id, value) { return globalThis.__tieoff ? globalThis.__tieoff.value(id, value) : value }
function __tieoffTest(id, test) { return globalThis.__tieoff ? globalThis.__tieoff.test(id, test) : test }
function __tieoffSame(value) { return value }
`
const pythonHooks = Object.entries({ on: 'id: False', note: 'what, id=0: None', value: 'id, value: value' })
  .map(([name, lambda]) => `__import__("builtins").__dict__.setdefault("_tieoff_${name}", lambda ${lambda})\n`)
  .join('')

export function instrument(file: string, root: SyntaxNode, text: string, wraps: Wrap[]): string {
  if (wraps.length === 0) return text
  if (!isPythonFile(file)) return applyWraps(text, wraps).replace(/^(#!.*\n)?/, '$1// @ts-nocheck\n') + scriptHooks
  const first = statementsOf(root).find((statement) => kindOf(statement) !== 'future_import_statement')
  return applyWraps(text, first ? [{ ...wrapNode(first, pythonHooks), end: text.length }, ...wraps] : wraps)
}

/** A block's statements, past a docstring or a directive such as `'use strict'`. */
export function statementsOf(block: SyntaxNode | undefined): SyntaxNode[] {
  const statements = namedChildren(block)
  const first = statements.findIndex((statement) => !/^(expression_statement string)$/.test(shapeOf(statement)))
  return first < 0 ? [] : statements.slice(first)
}

const shapeOf = (statement: SyntaxNode) => `${kindOf(statement)} ${kindOf(namedChildren(statement)[0])}`

/** Puts a statement first in a block between braces. */
export function firstInBraces(block: SyntaxNode, statement: string): Wrap {
  const [first] = statementsOf(block)
  return { start: first ? startOf(first) : startOf(block) + 1, end: endOf(block), before: `${statement};`, after: '' }
}

/** The white space before a node that begins its line. */
export function indentOf(node: SyntaxNode, text: string): string | undefined {
  const start = startOf(node)
  const before = text.slice(text.lastIndexOf('\n', start - 1) + 1, start)
  return /^[ \t]*$/.test(before) ? before : undefined
}

/** Puts a statement first in a Python block. One that has a block of its own cannot share a line. */
export function firstInPythonBlock(block: SyntaxNode | undefined, text: string, statement: string): Wrap | undefined {
  const first = statementsOf(block)[0] ?? namedChildren(block)[0]
  if (!block || !first) return undefined
  const indent = indentOf(first, text)
  if (indent === undefined && statement.includes(':')) return undefined
  return { ...wrapNode(first, indent === undefined ? `${statement}; ` : `${statement}\n${indent}`), end: endOf(block) }
}

/** A node's text with one node inside it replaced. */
export function replaceInside(outer: SyntaxNode, inner: SyntaxNode, replacement: string): string {
  const [text, start] = [textOf(outer), startOf(outer)]
  return text.slice(0, startOf(inner) - start) + replacement + text.slice(endOf(inner) - start)
}

/** Text to put around a part of a file. Nothing is ever taken out, so wraps nest freely. */
export interface Wrap {
  start: number
  end: number
  before: string
  after: string
}

export function wrapNode(node: SyntaxNode, before: string, after = ''): Wrap {
  return { start: startOf(node), end: endOf(node), before, after }
}

/** Of two wraps on the same part, the earlier goes outside. */
function applyWraps(text: string, wraps: Wrap[]): string {
  const open: Wrap[] = []
  let [result, at] = ['', 0]
  const put = (index: number, added: string) => {
    result += text.slice(at, index) + added
    at = index
  }
  const closeUpTo = (index: number) => {
    for (let last = open.at(-1); last && last.end <= index; last = open.at(-1)) put(last.end, open.pop()?.after ?? '')
  }
  for (const wrap of wraps.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    closeUpTo(wrap.start)
    put(wrap.start, wrap.before)
    open.push(wrap)
  }
  closeUpTo(text.length)
  return result + text.slice(at)
}
