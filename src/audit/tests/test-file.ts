import { clip, findByKind, lineOf, oneLine, type SyntaxNode, textOf } from '../../support/index.js'
import type { Wrap } from '../instrument.js'

/** What an assertion can tell, from the least to the most. */
export const strengths = [
  /** It compares what the test wrote itself, or its failure is swallowed. */
  'constant',
  /** That something exists, or has a type. */
  'presence',
  'no-throw',
  /** That a mock was called. */
  'called',
  /** That something is true-ish, positive or of some class. */
  'loose',
  /** What a mock was called with, or that its answer came back. */
  'mock',
  'value',
] as const
export type AssertionStrength = (typeof strengths)[number]

export function strongest(found: AssertionStrength[]): AssertionStrength | undefined {
  return strengths.findLast((strength) => found.includes(strength))
}

/** A piece of a file, to show as evidence. */
export interface CodeQuote {
  file: string
  line: number
  text: string
}

export interface TestAssertion extends CodeQuote {
  id: number
  strength: AssertionStrength
}

/** A test as it is written. A table or a loop makes many tests of one. */
export interface TestDefinition {
  id: number
  title: string
  /** Not the file that runs it, if that one inherits it. */
  file: string
  line: number
  /** Its code without white space or comments, to tell whether it has changed. */
  code: string
  /** Those in its own body, not in helpers or tests inside it. */
  assertions: TestAssertion[]
  mock?: CodeQuote
  startsProcess: boolean
  usesChance: boolean
  /** Whether it ends only when something calls it back. */
  waits?: boolean
}

/** What a language finds in a test file or a helper. */
export interface FoundTests {
  definitions: TestDefinition[]
  assertions: TestAssertion[]
  wraps: Wrap[]
}

export interface TestFileInput {
  file: string
  text: string
  /** Hands out the numbers by which instrumented code names definitions and assertions. */
  nextId(): number
  /** The functions of test files and helpers. What these assert is seen inside them. */
  helpers: ReadonlySet<string>
}

export function quoteCode(file: string, node: SyntaxNode): CodeQuote {
  return { file, line: lineOf(node), text: clip(oneLine(textOf(node)), 200) }
}

/** A node's text without what a formatter changes. */
export function codeOf(node: SyntaxNode): string {
  const bare = findByKind(node, 'comment').reduce((text, comment) => text.replace(textOf(comment), ''), textOf(node))
  return bare
    .replaceAll('"', "'")
    .replace(/^\s+|;$/gm, '')
    .replace(/('(?:\\.|[^'\\\n])*')|\s+/g, '$1')
    .replace(/,(?=[)\]}])/g, '')
}

export function namesIn(node: SyntaxNode): string[] {
  return textOf(node).match(/[\p{L}_$][\p{L}\d_$]*/gu) ?? []
}
