import type { SyntaxNode } from '../../support/index.js'
import type { Wrap } from '../instrument.js'

/**
 * `logic` changes a decision, an operator or a constant. `value` shifts what a function returns and keeps its type.
 * `removal` drops a statement. `emptied` throws a whole result away, which even a weak test notices.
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

/** Text to put in an expression's place, alone or with more of the edit. */
export type ExpressionVariant =
  string | (Pick<MutantEdit, 'replacement'> & Partial<Pick<MutantEdit, 'kind' | 'isBoundary'>>)

/** What a language finds in a source file. */
export interface FoundMutations {
  edits: MutantEdit[]
  /** Count the iterations of every loop, so that an endless one is stopped without a clock. */
  counters: Wrap[]
  /** The function whose body holds a node. */
  functionOf(node: SyntaxNode): SyntaxNode | undefined
  /** Matches the text of a block that begins by throwing. */
  throwing: RegExp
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
