import type { SyntaxNode } from '../../support/index.js'
import type { Wrap } from '../wraps.js'

/**
 * `logic` changes a decision, an operator or a constant. `value` shifts what a function returns and keeps its type.
 * `removal` drops a statement. `emptied` throws a whole result away, which even a hollow test notices.
 */
export type MutantKind = 'logic' | 'value' | 'removal' | 'emptied'

/** One change to one node, as a language proposes it. */
export interface MutantEdit {
  node: SyntaxNode
  replacement: string
  kind: MutantKind
  /** What switches it on at run time. */
  wrap(id: number): Wrap | undefined
  /** Whether it moves a limit by one. */
  isBoundary?: boolean
}

export type ExpressionVariant = Pick<MutantEdit, 'replacement'> & Partial<Pick<MutantEdit, 'kind' | 'isBoundary'>>

/** What a language finds in a source file. */
export interface FoundMutations {
  edits: MutantEdit[]
  /** Count the turns of every loop, so that an endless one is stopped without a clock. */
  counters: Wrap[]
  /** The function whose body holds a node. */
  functionOf(node: SyntaxNode): SyntaxNode | undefined
  /** The `if` that only throws, where the node is in its condition. */
  guardOf(node: SyntaxNode): SyntaxNode | undefined
}

export interface Mutant {
  id: number
  /** The same from one audit of this file to the next. */
  key: string
  file: string
  line: number
  column: number
  original: string
  replacement: string
  kind: MutantKind
  /** The line as it is, and as the mutant has it. */
  before: string
  after: string
  isOnChangedLine: boolean
  isInFunction: boolean
  /** Whether it changes which input is refused, at a limit or in a function that does nothing else to show. */
  movesRefusal: boolean
}

const swaps: Record<string, string[]> = {
  '+': ['-'],
  '-': ['+'],
  '*': ['/'],
  '/': ['*'],
  '//': ['*', '/'],
  '%': ['*'],
  '**': ['*'],
  '<<': ['>>'],
  '>>': ['<<'],
  '<': ['<=', '>='],
  '<=': ['<', '>'],
  '>': ['>=', '<='],
  '>=': ['>', '<'],
  '==': ['!='],
  '!=': ['=='],
  '===': ['!=='],
  '!==': ['==='],
  '&&': ['||'],
  '||': ['&&'],
  '??': ['||'],
  '+=': ['-=', '='],
  '-=': ['+='],
  '*=': ['/='],
  '/=': ['*='],
  '++': ['--'],
  '--': ['++'],
  and: ['or'],
  or: ['and'],
  is: ['is not'],
  'is not': ['is'],
  in: ['not in'],
  'not in': ['in'],
}

export function swapsOf(operator: string): string[] {
  return Object.hasOwn(swaps, operator) ? (swaps[operator] ?? []) : []
}

export function isBoundary(from: string, to: string): boolean {
  return /^[<>]/.test(from) && from[0] === to[0]
}

/** Looks a name up in pairs that stand in for each other, such as `min max`. */
export function oppositesIn(pairs: string[]): (name: string) => string[] {
  const split = pairs.map((pair) => pair.split(' '))
  return (name) => split.filter((pair) => pair.includes(name)).flatMap((pair) => pair.filter((other) => other !== name))
}

/** The members of an object, without each spread and with it at the other end, so that it overrides other keys. */
export function respread(members: string[], mark: string): string[] {
  return members.flatMap((member, index) => {
    const others = members.toSpliced(index, 1)
    if (!member.startsWith(mark) || others.length === 0) return []
    return [others, index === 0 ? [...others, member] : [member, ...others]].map((some) => some.join(', '))
  })
}

/** A number that is one more, and where it is a limit, one that is one less. */
export function adjacentNumbers(literal: string, isLimit: boolean): string[] {
  const value = Number(literal.replaceAll('_', ''))
  if (!(Math.abs(value) < 2 ** 52)) return []
  return [value + 1, ...(isLimit ? [value - 1] : [])].map((other) => String(Number(other.toPrecision(15))))
}
