import { chmodSync, existsSync, mkdirSync, mkdtempSync, readlinkSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Mount, Sandbox } from '../../sandbox/index.js'
import { emptyFolder, listFolder, realPath, removePath } from '../../support/index.js'

/** The folder that holds each service's data folder. Its path is short, because a Unix socket's has to be. */
export interface DataFolder {
  /** As tieoff sees it. */
  path: string
  /** As commands see it. */
  seenAs: string
  mount: Mount
}

/** Makes one, after removing any that a killed run left in `home`. */
export function makeDataFolder(home: string, sandbox: Sandbox): DataFolder {
  removeDataFolder(home)
  emptyFolder(home)
  if (sandbox.name === 'bubblewrap' && existsSync('/run')) {
    const [path, seenAs] = [join(home, 'data'), '/run/tieoff']
    mkdirSync(path)
    return { path, seenAs, mount: { kind: 'write', path: seenAs, source: path } }
  }
  const path = realPath(mkdtempSync(join(tmpdir(), 'tieoff-data-')))
  // A service that refuses root must be able to reach its own folder in there.
  chmodSync(path, 0o711)
  symlinkSync(path, join(home, 'elsewhere'))
  return { path, seenAs: path, mount: { kind: 'write', path } }
}

export function removeDataFolder(home: string): void {
  const elsewhere = listFolder(home).includes('elsewhere') ? readlinkSync(join(home, 'elsewhere')) : ''
  if (/\/tieoff-data-\w+$/.test(elsewhere)) removePath(elsewhere)
  removePath(home)
}
