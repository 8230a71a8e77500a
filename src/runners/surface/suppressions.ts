const opener = String.raw`(?<!['"/:])(?:\/\/+|\/\*+|#|<!--|-- )[ \t]*`
const directive = [
  '@ts-(?:ignore|nocheck|expect-error)',
  // A tool's name, then what it is to do: `eslint-disable`, `type: ignore`, `c8 ignore`, `fmt: off`.
  String.raw`@?[a-z][\w.:-]*?[-: ] ?(?:file-)?(?:disable|ignore|suppress|off|skip|todo)\b`,
  // Settings for one file: `eslint no-console: 0`, `mypy: allow-untyped-defs`.
  String.raw`(?:eslint|global|jshint) \w|(?:mypy|pyright|ruff|flake8): ?\w+(?:\W+noqa)?`,
  'no(?:qa|lint|sec|semgrep|check)|NO(?:QA|LINT|SONAR)|pragma: no (?:cover|branch)',
].join('|')
const comment = new RegExp(String.raw`${opener}(?:${directive}).*?(?:\*\/|-->|$)`, 'gm')
const attribute =
  /#!?\[(?:(?:cfg_attr\([^\]]*?)?\b(?:allow|expect)\([^\]]*|rustfmt::skip)\]|@Suppress(?:Warnings|FBWarnings)?\([^)]*\)/g

/**
 * Replaces the comments and attributes that tell a linter, a type checker or a coverage tool to skip code. `replace`
 * is also given the suppression together with the line of code that it is for, and its position.
 */
export function replaceSuppressions(
  text: string,
  replace: (suppression: string, withCode: string, at: number) => string,
): string {
  const each = (suppression: string, at: number, whole: string) => {
    const lead = whole.slice(whole.lastIndexOf('\n', at) + 1, at).trim()
    const code = lead || (/\S.*/.exec(whole.slice(at + suppression.length, at + suppression.length + 500))?.[0] ?? '')
    return replace(suppression, `${suppression} ${code.trim()}`, at)
  }
  return text.replace(comment, each).replace(attribute, each)
}

/** A suppression that does nothing. A comment keeps its length, so that a formatter finds no new fault. */
export function disableSuppression(suppression: string): string {
  if (/^@|^#!?\[rustfmt/.test(suppression)) return ''
  return /^#!?\[/.test(suppression) ? suppression.replace(/allow|expect/, 'warn') : suppression.replace(/[a-z]/gi, 'x')
}
