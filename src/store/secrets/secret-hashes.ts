import { createHash, randomBytes } from 'node:crypto'
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { spellingsOf } from './secrets.js'

/** Enough to know a secret again in a text. `start` is a short hash of its first characters, to find candidates fast. */
interface SecretHash {
  start: number
  length: number
  salt: string
  hash: string
}

const windowLength = 8
const base = 0x01000193
/** The weight in the hash of the character that leaves the window. */
const leavingWeight = Array.from({ length: windowLength }).reduce<number>((power) => Math.imul(power, base), 1)

const hashesFile = (folder: string) => join(folder, 'secret-hashes')
const digest = (salt: string, text: string) => createHash('sha256').update(salt).update(text).digest('hex')

/** Calls `visit` with a 16-bit rolling hash of the characters at each position. */
function eachWindow(text: string, visit: (start: number, at: number) => void): void {
  for (let end = 0, hash = 0; end < text.length; end++) {
    const gone = end < windowLength ? 0 : Math.imul(text.charCodeAt(end - windowLength), leavingWeight)
    hash = (Math.imul(hash, base) + text.charCodeAt(end) - gone) | 0
    if (end >= windowLength - 1) visit(Math.imul(hash, base) >>> 16, end - windowLength + 1)
  }
}

export function readSecretHashes(folder: string): SecretHash[] {
  const text = existsSync(hashesFile(folder)) ? readFileSync(hashesFile(folder), 'utf8') : ''
  // A line that a kill cut short does not match, and is written again.
  return [...text.matchAll(/^(\d+) (\d+) (\w{32}) (\w{64})$/gm)].map(([, start, length, salt = '', hash = '']) => {
    return { start: Number(start), length: Number(length), salt, hash }
  })
}

/** Adds salted hashes of secrets to a private file in `folder`, so that a process which lacks them can still find them. */
export function rememberSecrets(folder: string, secrets: string[]): void {
  const recall = recallSecrets([folder])
  const lines: string[] = []
  for (const secret of new Set(secrets.flatMap(spellingsOf))) {
    if (recall(secret).includes(secret)) continue
    const salt = randomBytes(16).toString('hex')
    eachWindow(secret.slice(0, windowLength), (start) => {
      lines.push(`${start} ${secret.length} ${salt} ${digest(salt, secret)}`)
    })
  }
  if (lines.length === 0) return
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  appendFileSync(hashesFile(folder), `\n${lines.join('\n')}\n`, { mode: 0o600, flush: true })
}

/** Gives a function that finds, in a text, the secrets that were remembered in these folders. */
export function recallSecrets(folders: string[]): (text: string) => string[] {
  const hashes = folders.flatMap(readSecretHashes)
  if (hashes.length === 0) return () => []
  const isStart = new Uint8Array(2 ** 16)
  for (const { start } of hashes) isStart[start] = 1
  return (text) => {
    const found = new Set<string>()
    eachWindow(text, (start, at) => {
      if (!isStart[start]) return
      for (const { length, salt, hash } of hashes.filter((each) => each.start === start)) {
        const candidate = text.slice(at, at + length)
        if (!found.has(candidate) && digest(salt, candidate) === hash) found.add(candidate)
      }
    })
    return [...found]
  }
}
