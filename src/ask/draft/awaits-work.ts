/** How runners, compilers and shells say that a module or a program is absent. */
const absentModule = [
  /Cannot find (?:module|package) '([^']+)'/,
  /Failed to (?:load url|resolve import) "?([^\s"]+)/,
  /No module named '([^']+)'/,
  /(?:no required module provides package|cannot find module providing package) ([^\s:;]+)/,
  /unresolved import `([^`]+)`/,
  /package (\S+) does not exist/,
  /sh: (?:line )?(?:\d+: )?(\S+): (?:not found|command not found|No such file)/,
]

/** How they say that code which does exist lacks a name, or has another signature. */
const absentName =
  /does not provide an export|Named export .* not found|has no exported member|is not a (function|constructor)|cannot import name|has no attribute|\bundefined(:| \()|unknown field|(too many|not enough) arguments|cannot find (symbol|function|type|value|struct)|no (method|function or associated item|field) /

/**
 * Whether a check that does not load is only waiting for the request to be carried out. A syntax error is not, and
 * nor is a missing package that is neither the project's own nor named in the request.
 */
export function awaitsWork(message: string, request: string, paths: string[]): boolean {
  const module = absentModule.map((pattern) => pattern.exec(message)?.[1]).find(Boolean)
  if (module === undefined) return absentName.test(message)
  if (/^[./]/.test(module)) return true
  const known = new Set([request, ...paths].flatMap(wordsOf))
  const words = wordsOf(module)
  return (
    known.has(words.at(-1) ?? '') ||
    (words.length > 1 && paths.some((path) => path.split('/').includes(words[0] ?? '')))
  )
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\d_-]+/gu) ?? []
}
