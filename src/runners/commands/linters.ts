import { posix } from 'node:path'
import { readToml, valueAt } from '../common/toml.js'
import { sectionsOf } from '../python/ini.js'
import type { Launch } from './follow.js'
import { parsePackage } from './package-scripts.js'
import { startsOthers } from './programs.js'

/** A tool that judges the project by the project's own settings: a linter, a type checker or a coverage threshold. */
export interface Linter {
  /** What the names of its settings files, keys and sections begin with. */
  stems: string[]
  /** A comment or attribute that makes it pass over code. */
  silencer?: RegExp
}

const noqa = /#.*\bnoqa\b/gi
const typeIgnore = /#\s*(type: ignore|mypy:|pyright:|ty: ignore)/g
const coverage = { stems: ['coverage'], silencer: /#\s*pragma: no (cover|branch)/g }
const istanbul = { stems: ['c8', 'nyc'], silencer: /\b(c8|v8|istanbul|node:coverage) (ignore|disable)/g }

/** By the word that starts each. */
const linters = new Map<string, Linter>(
  Object.entries({
    tsc: { stems: ['tsconfig', 'jsconfig'], silencer: /@ts-(ignore|nocheck|expect-error)/g },
    eslint: { stems: ['eslint'], silencer: /eslint-disable|\/\*\s*eslint\s/g },
    oxlint: { stems: ['oxlint', 'eslint'], silencer: /(ox|es)lint-disable/g },
    biome: { stems: ['biome'], silencer: /biome-ignore/g },
    prettier: { stems: ['prettier'], silencer: /prettier-ignore/g },
    stylelint: { stems: ['stylelint'], silencer: /stylelint-disable/g },
    knip: { stems: ['knip'] },
    c8: istanbul,
    nyc: istanbul,
    '--coverage': istanbul,
    ruff: { stems: ['ruff'], silencer: noqa },
    flake8: { stems: ['flake8'], silencer: noqa },
    pylint: { stems: ['pylint'], silencer: /#\s*pylint:\s*(disable|skip)/g },
    mypy: { stems: ['mypy'], silencer: typeIgnore },
    pyright: { stems: ['pyright'], silencer: typeIgnore },
    black: { stems: ['black'], silencer: /#\s*fmt: (off|skip)/g },
    coverage,
    '--cov': coverage,
    'golangci-lint': { stems: ['golangci'], silencer: /\/\/\s*nolint/g },
    staticcheck: { stems: ['staticcheck'], silencer: /\/\/lint:(file-)?ignore/g },
    clippy: { stems: ['clippy'], silencer: /#!?\[(allow|expect)\(/g },
    rubocop: { stems: ['rubocop'], silencer: /#\s*rubocop:\s*(disable|todo)/g },
    shellcheck: { stems: ['shellcheck'], silencer: /#\s*shellcheck disable/g },
  }),
)

export function lintersOf({ written, words }: Launch): Linter[] {
  const program = posix.basename(words[0] ?? '')
  const mayStart = startsOthers(program) || program === 'cargo'
  // A wrapper such as `c8` is only among the written words.
  const wrappers = written.slice(0, written.length - words.length)
  const names = [...wrappers, ...words.filter((word, at) => at === 0 || mayStart || word.startsWith('--cov'))]
  return names.flatMap((word) => linters.get(posix.basename(word.replace(/[@=].*/, '')).replace(/^vue-/, '')) ?? [])
}

/** What a file tells a linter, for comparing with another version of it. Empty if nothing. */
export async function rulesIn({ stems }: Linter, file: string, read: () => Promise<string | undefined>) {
  const name = posix.basename(file)
  const isOwn = (key: string) => stems.some((stem) => key.startsWith(stem))
  const ownOf = (table: unknown) => Object.entries(table ?? {}).filter(([key]) => isOwn(key))
  const show = (parts: unknown[]) =>
    parts.length === 0 ? '' : JSON.stringify(parts, (_, value) => (typeof value === 'bigint' ? String(value) : value))
  if (name === 'package.json') return show(ownOf(parsePackage(await read())))
  if (name === 'pyproject.toml') return show(ownOf(valueAt(readToml(await read()), ['tool'])))
  if (name === 'Cargo.toml' && isOwn('clippy')) {
    const toml = readToml(await read())
    return show([valueAt(toml, ['lints']), valueAt(toml, ['workspace', 'lints'])].filter(Boolean))
  }
  if (name === 'setup.cfg' || name === 'tox.ini')
    return show(sectionsOf(await read()).flatMap((section) => (isOwn(section.name) ? section.text.trim() : [])))
  const isSettings = /^\.|rc$|\.config\.\w+$|\.(jsonc?|toml|ini|conf|ya?ml)$/.test(name)
  return isSettings && isOwn(name.replace(/^\./, '')) ? show([await read()].filter((text) => text !== undefined)) : ''
}
