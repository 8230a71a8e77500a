import { CannotRunError } from '../../support/index.js'
import { readInRoot } from './rooted-paths.js'

export interface ContainerUser {
  name?: string
  uid: number
  gid: number
  groups: number[]
  home: string
}

/** Only root can run a container with several users. Anyone else becomes its root, and its only user. */
export const canSwitchUsers = () => process.getuid?.() === 0

export const isRootUser = (user: string | undefined) => /^(|root|0)(:(root|0))?$/.test(user ?? '')

/** Looks `name`, `uid` or `user:group` up in the root file system at `top`. */
export function findUser(top: string, written = ''): ContainerUser {
  if (!isRootUser(written) && !canSwitchUsers())
    throw new CannotRunError(`The user ${written} is a second user, which needs root. Run tieoff as root.`)
  const table = (path: string) => (readInRoot(top, path)?.toString() ?? '').split('\n').map((line) => line.split(':'))
  const find = (path: string, wanted: string) => {
    const id = wanted === 'root' ? '0' : wanted
    const row = table(path).find((fields) => fields[/^\d+$/.test(id) ? 2 : 0] === id)
    if (row && /^\d+$/.test(row[2] ?? '')) return row
    if (/^\d+$/.test(id)) return ['', '', id]
    throw new CannotRunError(`The environment's ${path} has no ${wanted}. Add it in the Dockerfile.`)
  }
  const [user, group] = written.split(':')
  const [name, , uid, gid = '0', , home] = find('/etc/passwd', user || 'root')
  const joined = table('/etc/group').filter(([, , , members = '']) => name && members.split(',').includes(name))
  const own = Number(group ? find('/etc/group', group)[2] : gid)
  const groups = [own, ...joined.map(([, , id]) => Number(id))]
  return { name: name || undefined, uid: Number(uid), gid: own, groups, home: home || (uid === '0' ? '/root' : '/') }
}

/** What to put before a command that root starts, to run it as `user`. BusyBox's `setpriv` cannot, but its `su` can. */
export function switchUserPrefix({ name = '', uid, gid, groups }: ContainerUser): string[] {
  if (uid === 0 && gid === 0) return []
  const script = [
    `setpriv --reuid=0 true 2>/dev/null && exec setpriv --reuid=${uid} --regid=${gid} --groups=${groups.join()} -- "$@"`,
    `exec su -p -s /bin/sh -c 'exec "$@"' -- "$0" sh "$@"`,
  ]
  return ['/bin/sh', '-c', script.join('\n'), name]
}
