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
 * Replaces the comments and attributes that tell a linter, a type checker or a coverage tool to pass over code. `replace`
 * is also given the silencer together with the line of code that it is for.
 */
export function replaceSuppressions(text: string, replace: (silencer: string, withCode: string) => string): string {
  const each = (silencer: string, at: number, whole: string) => {
    const lead = whole.slice(whole.lastIndexOf('\n', at) + 1, at).trim()
    const code = lead || (/\S.*/.exec(whole.slice(at + silencer.length, at + silencer.length + 500))?.[0] ?? '')
    return replace(silencer, `${silencer} ${code.trim()}`)
  }
  return text.replace(comment, each).replace(attribute, each)
}

/** A silencer that does nothing. A comment keeps its length, so that a formatter finds no new fault. */
export function disableSuppression(silencer: string): string {
  if (/^@|^#!?\[rustfmt/.test(silencer)) return ''
  return /^#!?\[/.test(silencer) ? silencer.replace(/allow|expect/, 'warn') : silencer.replace(/[a-z]/gi, 'x')
}
