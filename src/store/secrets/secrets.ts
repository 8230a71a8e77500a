import { readFileSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { parseEnv } from 'node:util'
import {
  decodeText,
  isOrdinary,
  isSecretValue,
  keyShapes,
  listFolder,
  secretsIn,
  secretsInText,
  urlCredentials,
} from '../../support/index.js'

const privateKey = /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----/g
/** Its markers, its full lines and its short last one. Anything else between the markers may be code that a reviewer must see. */
const privateKeyPart =
  /-----\w+ [A-Z ]*PRIVATE KEY-----|(?<!\\)[a-z\d/](?:[a-z\d+/]{23,}=*|(?<=(?:\n|\\n)[ \t"'+-]{0,80}.)[a-z\d+/]*=*(?=\r?\n|\\[rn])|[a-z\d+/]*=*(?= ?-----END))/gi

const envFile = /(^|\.)env(rc)?([.~]|$)|^\.env[_-]|\.vars$/
const keyFile = /(^|[._-])(key|token|secret|password)(\.txt)?$|(^|\/)\.?secrets\/[^/.]+(\.txt)?$/i
const settingsFile = /\.(json|ya?ml|toml|ini|cfg|conf|properties|tfvars|pem)$|^\.\w+rc$|^(credentials|id_\w+)$/
const packagesFolder = /^(node_modules|vendor|site-packages|\.?venv|\.git)$/
const [largestFile, mostEntries] = [10_000_000, 500]

export type SecretMask = (text: string) => string

/** The secrets among these variables. */
export function secretValues(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables).flatMap(([name, value = '']) => secretsIn(name, value))
}

/** Whether a file is named like one that holds settings or a key. */
export function isSettingsFile(path: string): boolean {
  return [envFile, keyFile, settingsFile].some((pattern) => pattern.test(basename(path)))
}

/** The secrets in a file, or in a folder's files of settings. What cannot be read has none. */
export function readSecrets(path: string): string[] {
  const isSearched = (file: string) => file === path || isSettingsFile(file) || keyFile.test(file)
  const places = [path]
  const secrets: string[] = []
  for (const place of places) {
    try {
      const stats = statSync(place, { throwIfNoEntry: false })
      if (stats?.isDirectory() && !packagesFolder.test(basename(place))) {
        const names = listFolder(place).slice(0, mostEntries - places.length)
        places.push(...names.map((name) => join(place, name)))
      } else if (stats?.isFile() && stats.size <= largestFile && isSearched(place))
        secrets.push(...secretsInFile(place, decodeText(readFileSync(place))))
    } catch {
      // Neither the agent nor a check could read it.
    }
  }
  return secrets
}

/** The secrets in a file's text, read as its name suggests. */
export function secretsInFile(path: string, text: string): string[] {
  if (envFile.test(basename(path))) return secretValues(parseEnv(text) as Record<string, string>)
  const isKey = [path, basename(path)].some((name) => keyFile.test(name)) && /^\S+$/.test(text.trim())
  if (isKey) return [text.trim()].filter(isSecretValue)
  if (text.includes('\0')) return []
  return /\.(md|mdx|rst|adoc)$/i.test(path) ? secretsInDocument(text) : secretsInText(text)
}

/** A table's cell that looks generated, as the name of a type does not. */
const generatedCell = /\|[ \t]*(?=[^\s|]*\d)(?=[^\s|]*[a-z])(?=[^\s|]*[A-Z])([^\s|]{10,})(?=[ \t]*\|)/g

function secretsInDocument(text: string): string[] {
  const plain = text
    .replaceAll('**', '')
    .replace(/([:=] *)`([^`\s]+)`/g, '$1"$2"')
    .replaceAll('`', ' ')
    .replace(generatedCell, ': $1')
  // A design's samples of code assign expressions and placeholders to names such as `token`.
  return secretsInText(plain).filter((value) => !/^[a-z_]+\.[a-z_]+\b|^[a-z_ -]*[<(]/i.test(value))
}

/** A secret as it is, and as JSON, a URL and base64 spell it. */
export function spellingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret)
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString('base64')
  const spellings = new Set([secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(bytes.toString()), base64])
  return [...spellings].filter((spelling) => spelling === secret || spelling.length >= 8)
}

/** Masks the given values, passwords in URLs, and anything shaped like a well-known key. */
export function createSecretMask(secrets: string[]): SecretMask {
  const longestFirst = [...new Set(secrets.flatMap(spellingsOf))].sort((a, b) => b.length - a.length)
  const maskShape = (found: string) => (isOrdinary(found) ? found : '[secret]')
  const maskPassword = (whole: string, user: string, password = '') =>
    password.length < 4 || isOrdinary(password) ? whole : `${user}:[secret]@`
  return (text) => {
    const known = longestFirst.reduce((masked, secret) => masked.replaceAll(secret, '[secret]'), text)
    return keyShapes
      .reduce((masked, shape) => masked.replace(shape, maskShape), known)
      .replace(privateKey, (key) => key.replace(privateKeyPart, '[secret]'))
      .replace(urlCredentials, maskPassword)
  }
}
