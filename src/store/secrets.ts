import { readFileSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { parseEnv } from 'node:util'
import { decodeText } from '../support/text.js'

const secretName = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?|AUTH|DSN)(_|$)/i
const secretField = /"(?:\w*(?:key|token|secret|password)|access|refresh)"\s*:\s*"([^"\s]{16,})"/gi
const shortest = 8

const shapes = [
  /\b(sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})/g,
  /\b(eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}|ya29\.[\w-]{20,})/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----/g,
  /(?<=:\/\/[^\s:@/]{1,100}:)[^\s@/]{4,}(?=@)/g,
]

export type Mask = (text: string) => string

/** The values among these variables that are secret, going by their names. */
export function secretValues(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables).flatMap(([name, value = '']) =>
    secretName.test(name) && value.length >= shortest && !value.startsWith('/') ? [value] : [],
  )
}

/** The secrets in a `.env` or JSON file. Any other file, or one that cannot be read, has none. */
export function secretsInFile(path: string): string[] {
  try {
    const [isJson, isDotted] = [path.endsWith('.json'), /(^|\.)env(\.|$)/.test(basename(path))]
    if ((!isJson && !isDotted) || statSync(path).size > 10_000_000) return []
    const text = decodeText(readFileSync(path))
    if (!isJson) return secretValues(parseEnv(text) as Record<string, string>)
    return [...text.matchAll(secretField)].map(([, value = '']) => value)
  } catch {
    return []
  }
}

/** Masks the given values, and anything shaped like a well-known key. */
export function maskOf(secrets: string[]): Mask {
  const longestFirst = [...new Set(secrets)].sort((a, b) => b.length - a.length)
  return (text) =>
    [...longestFirst, ...shapes].reduce<string>((masked, secret) => masked.replaceAll(secret, '[secret]'), text)
}
