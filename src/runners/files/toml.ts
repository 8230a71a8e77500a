import { isDeepStrictEqual } from 'node:util'
import { parse, stringify } from 'smol-toml'
import { tryOrUndefined } from '../../support/index.js'
import type { MixedFile } from '../runner.js'

export type TomlTable = Record<string, unknown>

export function isTable(value: unknown): value is TomlTable {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date)
}

/** An absent file is an empty table; one that is not TOML is undefined. */
export function parseToml(text = ''): TomlTable | undefined {
  return tryOrUndefined(() => parse(text.replace(/^\uFEFF/, ''), { integersAsBigInt: true }))
}

export function valueAt(table: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return table
  return isTable(table) && Object.hasOwn(table, key) ? valueAt(table[key], rest) : undefined
}

function setAt(table: TomlTable, [key = '', ...rest]: string[], value: unknown): void {
  if (rest.length > 0) {
    const inner = valueAt(table, [key])
    const next = isTable(inner) ? inner : {}
    table[key] = next
    setAt(next, rest, value)
    if (Object.keys(next).length === 0) delete table[key]
  } else if (value === undefined) delete table[key]
  else table[key] = value
}

/** A TOML file in which the keys at these paths are the runner's. */
export function mixedToml(glob: string, pathsOf: (frozen: TomlTable, current: TomlTable) => string[][]): MixedFile {
  return {
    glob,
    freeze(frozenText, currentText) {
      if (frozenText === currentText) return currentText
      const frozen = parseToml(frozenText) ?? {}
      const current = parseToml(currentText)
      // A broken file must fail the run, even under a parser more lenient than this one.
      if (!current) return `This file is not valid TOML.\n${currentText}`
      const changed = pathsOf(frozen, current).filter(
        (path) => !isDeepStrictEqual(valueAt(frozen, path), valueAt(current, path)),
      )
      if (changed.length === 0) return currentText
      for (const path of changed) setAt(current, path, valueAt(frozen, path))
      return tryOrUndefined(() => stringify(current, { numbersAsFloat: true })) ?? frozenText
    },
  }
}
