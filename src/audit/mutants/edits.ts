// The parts of mutation that are the same in JavaScript and Python.
import { type SyntaxNode, textOf } from '../../support/index.js'
import { replaceInside, type Wrap, wrapNode } from '../instrument.js'
import type { ExpressionVariant, MutantEdit } from './mutant.js'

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

/** An expression with each other operator that could be mistaken for `symbol`, which `operator` holds. */
export function swapOperator(node: SyntaxNode, operator: SyntaxNode, symbol = textOf(operator)) {
  return (Object.hasOwn(swaps, symbol) ? (swaps[symbol] ?? []) : []).map((other) => ({
    other,
    replacement: replaceInside(node, operator, other),
    isBoundary: /^[<>]/.test(symbol) && symbol[0] === other[0],
  }))
}

/** Makes edits of an expression's variants. `switchTo` gives the code that chooses between a variant and the original. */
export function expressionEditor(switchTo: (node: SyntaxNode, replacement: string, id: number) => Wrap) {
  return (node: SyntaxNode, variants: ExpressionVariant[]): MutantEdit[] =>
    variants.map((variant) => {
      const edit = typeof variant === 'string' ? { replacement: variant } : variant
      return { node, kind: 'logic', ...edit, wrap: (id) => switchTo(node, edit.replacement, id) }
    })
}

/** Edits of a returned value, one for each type that it may have. One call of `hook` switches them all. */
export function returnValueEdits(node: SyntaxNode, hook: string, replacements: string[]): MutantEdit[] {
  return replacements.map((replacement, index) => ({
    node,
    replacement,
    kind: 'value',
    wrap: (id) => (index === 0 ? wrapNode(node, ` ${hook}(${id}, `, ')') : undefined),
  }))
}

/** Looks a name up in pairs that stand in for each other, such as `min max`. */
export function lookUpOpposites(pairs: string[]): (name: string) => string[] {
  const split = pairs.map((pair) => pair.split(' '))
  return (name) => split.filter((pair) => pair.includes(name)).flatMap((pair) => pair.filter((other) => other !== name))
}

/** The members of an object, without each spread and with it at the other end, so that it overrides other keys. */
export function spreadVariants(members: string[], mark: string): string[] {
  return members.flatMap((member, index) => {
    const others = members.toSpliced(index, 1)
    if (!member.startsWith(mark) || others.length === 0) return []
    return [others, index === 0 ? [...others, member] : [member, ...others]].map((some) => some.join(', '))
  })
}

/** A number that is one more, and where it is a limit, one that is one less. */
export function adjacentNumbers(literal: string, isLimit: boolean): ExpressionVariant[] {
  const value = Number(literal.replaceAll('_', ''))
  if (!(Math.abs(value) < 2 ** 52)) return []
  const others = isLimit ? [value + 1, value - 1] : [value + 1]
  return others.map((other) => ({ replacement: String(Number(other.toPrecision(15))), isBoundary: isLimit }))
}
