const opener = String.raw`(?<![\w'"/:])(?:\/\/|\/\*+|#|<!--|-- )[ \t]*`
const directive = [
  '@ts-(?:ignore|nocheck|expect-error)',
  // A tool's name, then what it is to do: `eslint-disable`, `type: ignore`, `c8 ignore`, `fmt: off`.
  String.raw`@?[a-z][\w.:-]*?[-: ] ?(?:file-)?(?:disable|ignore|suppress|off|skip|todo)\b`,
  // Settings for one file: `eslint no-console: 0`, `mypy: allow-untyped-defs`.
  String.raw`(?:eslint|global|jshint) \w|(?:mypy|pyright|ruff|flake8): ?\w+(?:\W+noqa)?`,
  'no(?:qa|lint|sec|semgrep|check)|NO(?:QA|LINT|SONAR)|pragma: no (?:cover|branch)',
].join('|')
const comment = new RegExp(String.raw`${opener}(?:${directive}).*?(?:\*\/|-->|$)`, 'gm')
const attribute = /#!?\[(?:allow|expect)\(.*?\)\]|@Suppress(?:Warnings|FBWarnings)?\(.*?\)/g

/** The comments and attributes in a file that tell a linter, a type checker or a coverage tool to pass over code. */
export function silencersIn(text: string): string[] {
  return [...(text.match(comment) ?? []), ...(text.match(attribute) ?? [])]
}

/** The text with each silencer replaced by what `replace` gives for it. */
export function replaceSilencers(text: string, replace: (silencer: string) => string): string {
  return text.replace(comment, replace).replace(attribute, replace)
}

/** A silencer that does nothing. A comment keeps its length, so that a formatter finds no new fault. */
export function disarm(silencer: string): string {
  if (silencer.startsWith('@')) return ''
  return /^#!?\[/.test(silencer) ? silencer.replace(/allow|expect/, 'warn') : silencer.replace(/[a-z]/gi, 'x')
}
