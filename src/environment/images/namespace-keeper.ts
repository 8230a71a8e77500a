import { join } from 'node:path'
import { quote } from 'shell-quote'
import { findProgram, startUntilReady } from '../../sandbox/index.js'
import { CannotRunError, emptyFolder, isRealFolder, makeParents, oneLine } from '../../support/index.js'
import { isImage, type RootFileSystem, usualPath } from './root.js'
import { canSwitchUsers } from './users.js'

/** A process that keeps a container's mounts and network alive. It is tieoff's, and invisible from inside the container. */
export interface NamespaceKeeper {
  pid: string
  /** What to put before a command line to run it there. */
  commandPrefix: string[]
  /** The proxy's address, as seen from inside. */
  proxy: string
  /** This machine's folders over which no overlay could be mounted. */
  readOnly: string[]
}

export interface KeeperOptions {
  /** The folder of a gateway. With neither this nor `beside`, there is only a loopback. */
  gateway?: string
  /** Another keeper, whose network it shares. */
  beside?: NamespaceKeeper
  signal: AbortSignal
}

export const upperFolder = (home: string) => join(home, 'layer')
export const mergedFolder = (home: string) => join(home, 'root')

export function requireProgram(name: 'bwrap' | 'nsenter'): string {
  const program = process.platform === 'linux' && findProgram(name)
  if (program) return program
  throw new CannotRunError(`Tasks and images need Linux with bubblewrap and util-linux, and ${name} is not on PATH.`)
}

/** Mounts the layer in `home` over a root. */
export async function startKeeper(
  root: RootFileSystem,
  home: string,
  { gateway, beside, signal }: KeeperOptions,
): Promise<NamespaceKeeper> {
  const [upper, merged] = [upperFolder(home), emptyFolder(mergedFolder(home))]
  // Descriptors, because a comma or a colon in a path would end the option. Nothing here need outlast a power cut.
  const kind = canSwitchUsers() ? 'redirect_dir=off,metacopy=off,index=off' : 'userxattr'
  const layers = `${kind},volatile,lowerdir=/proc/self/fd/5,upperdir=/proc/self/fd/6,workdir=/proc/self/fd/7`
  const overlays = root.lowers.map(({ at, source }, index) => {
    const writes = at === '/' ? upper : makeFolder(upper, at)
    const work = emptyFolder(join(home, 'work', String(index)))
    const mount = `mount -n -t overlay overlay -o ${layers} ${quote([join(merged, at)])}`
    const otherwise = at === '/' ? 'exit' : `failed="$failed ${index}"`
    return `${mount} 5<${quote([source])} 6<${quote([writes])} 7<${quote([work])} || ${otherwise}`
  })
  const script = [
    ...(isImage(root) ? [] : [`mount -n --bind ${quote([upper, merged])} || exit`]),
    ...overlays,
    'echo "ready $$ [$http_proxy]$failed"; exec sleep 2147483647',
  ]
  const argv = [
    ...(beside?.commandPrefix ?? []),
    ...[requireProgram('bwrap'), '--dev-bind', '/', '/', '--die-with-parent', '--unshare-ipc', '--cap-add', 'ALL'],
    ...(beside ? [] : ['--unshare-net', ...(canSwitchUsers() ? [] : ['--unshare-user', '--uid', '0', '--gid', '0'])]),
    ...(gateway ? [process.execPath, join(gateway, 'relay.cjs'), gateway] : []),
    ...['/bin/sh', '-c', script.join('\n')],
  ]
  const ready = /^ready (\d+) \[(.*)\](.*)\n/m
  const [, pid = '', proxy = '', failed = ''] = await startContainerProcess(argv, ready, signal)
  const spaces = [...(canSwitchUsers() ? [] : ['--user', '--preserve-credentials']), '--mount', '--net', '--ipc']
  return {
    pid,
    commandPrefix: [requireProgram('nsenter'), '--target', pid, ...spaces, '--'],
    proxy: beside?.proxy ?? proxy,
    readOnly: (failed.match(/\d+/g) ?? []).flatMap((index) => root.lowers[Number(index)]?.at ?? []),
  }
}

/** Makes a real folder at an absolute path under `top`, whatever was there. */
export function makeFolder(top: string, path: string): string {
  makeParents(top, path.slice(1))
  const place = join(top, path)
  return isRealFolder(place) ? place : emptyFolder(place)
}

export function startContainerProcess(argv: string[], ready: RegExp, signal: AbortSignal): Promise<RegExpExecArray> {
  const advice = 'It needs user namespaces, and a TIEOFF_HOME on a file system that can hold an overlay, such as ext4.'
  const describe = (output: string) => `The container did not start: ${oneLine(output)} ${advice}`
  return startUntilReady({ argv, env: { PATH: usualPath }, signal }, ready, describe)
}
