import { parse } from 'yaml'
import { z } from 'zod'
import { tryOrUndefined } from '../../support/index.js'

/** Every value is text, as typed. A file that is not YAML is undefined. */
export function parseYaml(text = ''): unknown {
  const options = { schema: 'failsafe', merge: true, uniqueKeys: false, logLevel: 'error' } as const
  return tryOrUndefined(() => parse(text.replace(/^\uFEFF/, ''), options))
}

export const optionalText = z.string().optional().catch(undefined)

/** A map of variables, or a list of `NAME=value`. */
export const variablesSchema = z
  .union([
    z.record(z.string(), z.string().catch('')),
    z.array(z.string()).transform((lines) => {
      const pairs = lines.map((line) => line.split('='))
      return Object.fromEntries(pairs.map(([name = '', ...value]) => [name, value.join('=')]))
    }),
  ])
  .catch({})
