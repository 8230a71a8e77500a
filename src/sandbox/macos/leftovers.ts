// Every command shares /tmp on macOS. What one left there is hidden from the next, by name.

import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { appendFileSync, lstatSync, readdirSync, renameSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isWithin, readOrEmpty, tryOrUndefined } from '../../support/index.js'
import type { Command } from '../process.js'
import type { SandboxSpec } from '../sandbox.js'

/** Starts the name of each entry that tieoff makes for itself. No command can reach another's. */
export const ownPrefix = 'tieoff.'

type Maker = 'check' | 'agent'

const readRecords = (ledger: string) => readOrEmpty(ledger).toString().split('\0')
const statOf = (path: string) => tryOrUndefined(() => lstatSync(path))
const recordOf = (maker: Maker, path: string) => `${maker} ${statOf(path)?.ino} ${path}`

/** The file that lists the leftovers. It lies in tieoff's state, which is hidden and does not move with TMPDIR. */
export function findLedger({ mounts, home }: SandboxSpec): string {
  const state = mounts.find(({ kind, path }) => kind === 'hide' && home && isWithin(home.store, path))?.path
  return join(state ?? '/tmp', `${ownPrefix}leftovers-${process.getuid?.()}`)
}

/** What checks left under another TMPDIR than today's, which is none of the `shared` folders. */
export function findFormerLeftovers(ledger: string, shared: string[]): string[] {
  return readRecords(ledger).flatMap((record) => {
    const path = /^check \d+ (.+)$/s.exec(record)?.[1]
    return path && !shared.includes(dirname(path)) && record === recordOf('check', path) ? path : []
  })
}

/** Notes the entries that appeared while a command ran. Another program may have made them, so none is removed. */
export function recordLeftovers(ledger: string, entries: string[], maker: Maker, { cwd }: Command): void {
  for (const path of entries) {
    const search = ['-rqsF', '-D', 'skip', '--exclude-dir=node_modules', '--exclude-dir=.git', '-e', mention(path), '.']
    const isNamedByTree = isInTmp(path) && spawnSync('grep', search, { cwd, timeout: 5000 }).status === 0
    if (!isNamedByTree || !setAside(path)) appendFileSync(ledger, `${recordOf(maker, path)}\0`, { mode: 0o600 })
  }
}

/** Those of some entries that a command must not reach. A check reaches nothing that was there before it. */
export function findHiddenEntries(ledger: string, entries: string[], role: Maker, { argv, env }: Command): string[] {
  const records = new Set(readRecords(ledger))
  const isLeftBy = (maker: Maker, path: string) => records.has(recordOf(maker, path))
  const words = [...argv, ...Object.values(env)].join(' ')
  const isInTheWay = (path: string) =>
    words.includes(mention(path)) && (isLeftBy('check', path) || isLeftBy('agent', path))
  if (role === 'check') return entries.filter((path) => !(isInTheWay(path) && setAside(path)))
  return entries.filter((path) => isLeftBy('check', path) || statOf(path)?.isSocket() || holdsSocket(path, 3))
}

const isInTmp = (path: string) => basename(dirname(path)) === 'tmp'
const mention = (path: string) => `${basename(dirname(path))}/${basename(path)}`

/** Frees a fixed name, such as /tmp/out.txt, for the next check that writes it. */
function setAside(path: string): boolean {
  const stats = statOf(path)
  if (!stats || stats.isSocket() || stats.uid !== process.getuid?.()) return false
  const aside = join(dirname(path), `${ownPrefix}${randomUUID().slice(0, 8)}-${basename(path)}`)
  tryOrUndefined(() => renameSync(path, aside))
  return statOf(aside) !== undefined
}

/** Its whole entry is hidden, or the socket could be renamed out from under the rule. */
function holdsSocket(folder: string, depth: number): boolean {
  if (depth === 0 || !statOf(folder)?.isDirectory()) return false
  const entries = tryOrUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []
  return entries.some(
    (entry) => entry.isSocket() || (entry.isDirectory() && holdsSocket(join(folder, entry.name), depth - 1)),
  )
}
