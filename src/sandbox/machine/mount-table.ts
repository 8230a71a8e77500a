import { release } from 'node:os'
import { readOrEmpty } from '../../support/index.js'

const readMountTable = () => readOrEmpty('/proc/self/mounts').toString()

function parseMounts(table: string) {
  const decode = (text: string) =>
    text.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)))
  return table.split('\n').map((line) => {
    const [, path = '', type = '', options = ''] = line.split(' ')
    return { path: decode(path), type, options }
  })
}

/** Whether a container covers parts of /proc. The kernel then lets no sandbox mount a /proc of its own. */
export function isProcMasked(table = readMountTable()): boolean {
  // These two lie on folders that are always empty, and so cover nothing.
  return parseMounts(table).some(({ path }) => /^\/proc\/(?!sys\/fs\/binfmt_misc|fs\/nfsd)/.test(path))
}

/**
 * What WSL mounts from outside the distribution: Windows' drives, with the user's profile, and the folders that it shares
 * with Docker Desktop and WSLg, which show this distribution's own files a second time.
 */
export function listWslMounts(kernel = release(), table?: string): string[] {
  if (!/microsoft|wsl/i.test(kernel)) return []
  const drives = parseMounts(table ?? readMountTable()).filter(
    ({ path, type, options }) =>
      /^\/mnt\/wslg?$/.test(path) ||
      options.includes('aname=drvfs') ||
      type === 'drvfs' ||
      (type === 'virtiofs' && /\/[a-z]$/.test(path)),
  )
  return drives.map(({ path }) => path)
}
