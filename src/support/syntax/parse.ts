import { createRequire } from 'node:module'
import type { SyntaxNode } from './nodes.js'

type AstGrep = typeof import('@ast-grep/napi')

export type Grammar = 'TypeScript' | 'Tsx' | 'python' | 'go' | 'rust' | 'java' | 'kotlin'

const endings: [RegExp, Grammar][] = [
  [/\.py$/, 'python'],
  [/\.go$/, 'go'],
  [/\.rs$/, 'rust'],
  [/\.java$/, 'java'],
  [/\.kt$/, 'kotlin'],
  [/\.[cm]?ts$/, 'TypeScript'],
]

/** Plain JavaScript is read as TSX too, so that one set of node kinds serves every script. */
export function grammarOf(path: string): Grammar {
  return endings.find(([ending]) => ending.test(path))?.[1] ?? 'Tsx'
}

let astGrep: AstGrep | undefined

/**
 * Parses a file with ast-grep, which is loaded on first use. It is a native module, which the verifier of an exported
 * task cannot carry, so grading must use `maskSource` instead.
 */
export function parseSource(path: string, text: string): SyntaxNode {
  astGrep ??= loadAstGrep()
  return astGrep.parse(grammarOf(path), text).root()
}

function loadAstGrep(): AstGrep {
  const require = createRequire(import.meta.url)
  const loaded: AstGrep = require('@ast-grep/napi')
  // Only the first call in a process has any effect, so the grammars cannot be added one by one.
  loaded.registerDynamicLanguage({
    python: require('@ast-grep/lang-python'),
    go: require('@ast-grep/lang-go'),
    rust: require('@ast-grep/lang-rust'),
    java: require('@ast-grep/lang-java'),
    kotlin: require('@ast-grep/lang-kotlin'),
  })
  return loaded
}
