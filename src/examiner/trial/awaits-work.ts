/** How runners, compilers and shells say that a module or a program is absent. */
const absentModule = [
  /Cannot find (?:module|package) '([^']+)'/,
  /Failed to (?:load url|resolve import) "?([^\s"]+)/,
  /No module named '?([^'\s;]+)/,
  /(?:no required module provides package|cannot find module providing package) ([^\s:;]+)/,
  /unresolved import `([^`]+)`/,
  /package (\S+) does not exist/,
  /cannot load such file -- (\S+)/,
]

const absentProgram =
  /(?:sh|env): (?:line )?(?:\d+: )?['‘]?([^\s'’]+)['’]?: (?:not found|command not found|No such file)/

/** How they say that code which does exist lacks a name, or has another signature. */
const absentName =
  /does not provide an export|Named export .* not found|has no exported member|is not a (function|constructor)|cannot import name|has no attribute|unexpected keyword argument|takes (from )?\d+ .*positional argument|\bundefined(:| \()|unknown field|(too many|not enough) arguments|cannot find (symbol|function|type|value|struct)|no (method|function or associated item|field) /

export function findAbsentProgram(message: string): string | undefined {
  return absentProgram.exec(message)?.[1]
}

export function findAbsentModule(message: string): string | undefined {
  return absentModule.map((pattern) => pattern.exec(message)?.[1]).find(Boolean)
}

/**
 * Whether code that does not load is only waiting for the request to be carried out. A syntax error is not, and
 * nor is a missing package that is neither the project's own nor named in the request.
 */
export function awaitsWork(message: string, request: string, paths: string[]): boolean {
  const name = findAbsentModule(message) ?? findAbsentProgram(message)
  return name === undefined ? absentName.test(message) : mayBeWritten(name, request, paths)
}

/** Whether a module or a program that is absent belongs to the project, or is one that the request asks for. */
export function mayBeWritten(name: string, request: string, paths: string[]): boolean {
  if (/^[./]/.test(name) && !/^\/(usr|s?bin|opt)\//.test(name)) return true
  const known = new Set([request, ...paths].flatMap(wordsOf))
  const words = wordsOf(name.replace(/\.(sh|py|rb|[cm]?[jt]s)$/, ''))
  const [first = ''] = words
  return (
    known.has(words.at(-1) ?? '') ||
    (words.length > 1 && (wordsOf(request).includes(first) || paths.some((path) => path.split('/').includes(first))))
  )
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\d_-]+/gu) ?? []
}
