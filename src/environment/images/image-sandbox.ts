import { existsSync, lstatSync, readlinkSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import {
  type Command,
  findAbsolutePaths,
  findProgram,
  type Mount,
  type Sandbox,
  type SandboxSpec,
  searchPath,
} from '../../sandbox/index.js'
import { stateFolder } from '../../store/index.js'
import { hashOf, isWithin, listFolder } from '../../support/index.js'
import { prepareHostBinaries } from './host-binaries.js'
import { listPrivateFolders } from './host-root.js'
import type { RootFileSystem } from './root.js'

/** The same sandbox, in which an image stands where this machine's own system did. */
export function sandboxInImage(sandbox: Sandbox, root: RootFileSystem): Sandbox {
  const top = root.lowers[0]?.source ?? ''
  return {
    ...sandbox,
    run(command, confinement) {
      const programs = command.argv.filter((word) => isAgentsProgram(word) && word !== process.execPath)
      const guests = prepareHostBinaries(
        programs,
        join(stateFolder(), 'images', `guests-${hashOf([process.execPath, process.env.PATH, programs])}`),
      )
      const brought = [...guests.binds, ...namedFilesOf(command, confinement).map((path) => ({ path }))]
      const mounts = [...confinement.mounts, ...brought.map((bind): Mount => ({ kind: 'read', ...bind }))]
      const env = variablesOf(command.env, root, mounts, guests.folder)
      const points = ['/proc', '/dev', ...mounts.map(({ path }) => path)]
      return sandbox.run(
        { ...command, argv: guests.inside(command.argv), env },
        { ...confinement, mounts, root: shown(top, '/', points) },
      )
    },
  }
}

/** Only an agent's adapter names a program by its place on PATH. */
const isAgentsProgram = (word: string) =>
  word.startsWith('/') && word !== '/bin/sh' && findProgram(basename(word)) === word

/** A script that a command names lies in no image. */
function namedFilesOf({ argv }: Command, { mounts }: SandboxSpec): string[] {
  const absent = listPrivateFolders()
  return findAbsolutePaths(argv).filter(
    (path) =>
      absent.some((folder) => isWithin(path, folder)) &&
      !mounts.some((mount) => isWithin(path, mount.path)) &&
      statSync(path, { throwIfNoEntry: false })?.isFile(),
  )
}

/** The image's variables take the place of the user's, and not of those that the plan or tieoff has set. */
function variablesOf(env: Command['env'], root: RootFileSystem, mounts: Mount[], guests: string): Command['env'] {
  const isInSight = (path: string) => mounts.some((mount) => mount.kind !== 'hide' && isWithin(path, mount.path))
  const isUsers = (name: string) => env[name] === process.env[name]
  const kept = Object.entries(env).filter(
    ([name, value]) => !isUsers(name) || !value.startsWith('/') || isInSight(value),
  )
  const given = Object.entries(root.env).filter(([name]) => name !== 'HOME' && (isUsers(name) || !(name in env)))
  const hosts = searchPath()
  const path = (env.PATH ?? '')
    .split(':')
    .flatMap((entry) => (hosts.includes(entry) ? (root.env.PATH ?? '').split(':') : entry))
  return { ...Object.fromEntries([...kept, ...given]), PATH: [...new Set([...path, guests])].join(':') }
}

/** A folder of the image as mounts: whole, or entry by entry where a mount point has to be made in it. */
function shown(top: string, path: string, points: string[]): Mount[] {
  const source = join(top, path)
  const stats = lstatSync(source)
  if (points.includes(path)) return []
  if (stats.isSymbolicLink()) return [{ kind: 'link', path, target: readlinkSync(source) }]
  const isCovered = (point: string) => points.some((other) => other !== point && isWithin(point, other))
  const lacks = points.some((point) => isWithin(point, path) && !isCovered(point) && !existsSync(join(top, point)))
  if (path !== '/' && !(lacks && stats.isDirectory())) return [{ kind: 'read', path, source }]
  return listFolder(source).flatMap((name) => shown(top, join(path, name), points))
}
