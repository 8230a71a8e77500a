import { existsSync, lstatSync, readlinkSync } from 'node:fs'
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
import { hashOf, isFile, isWithin, listFolder } from '../../support/index.js'
import { prepareHostBinaries } from './host-binaries.js'
import { listPrivateFolders } from './host-root.js'
import type { RootFileSystem } from './root.js'

/** The same sandbox, with an image's root file system in place of this machine's. */
export function sandboxInImage(sandbox: Sandbox, root: RootFileSystem): Sandbox {
  const top = root.lowers[0]?.source ?? ''
  return {
    ...sandbox,
    run(command, spec) {
      const programs = command.argv.filter((word) => isAgentsProgram(word) && word !== process.execPath)
      const key = hashOf([process.execPath, process.env.PATH, programs])
      const binaries = prepareHostBinaries(programs, join(stateFolder(), 'images', `host-binaries-${key}`))
      const brought = [...binaries.binds, ...findNamedFiles(command, spec).map((path) => ({ path }))]
      const mounts = [...spec.mounts, ...brought.map((bind): Mount => ({ kind: 'read', ...bind }))]
      const env = imageVariables(command.env, root, mounts, binaries.folder)
      const points = ['/proc', '/dev', ...mounts.map(({ path }) => path)]
      const argv = binaries.inside(command.argv)
      return sandbox.run({ ...command, argv, env }, { ...spec, mounts, root: listImageMounts(top, '/', points) })
    },
  }
}

/** Only an agent's adapter names a program by its place on PATH. */
const isAgentsProgram = (word: string) =>
  word.startsWith('/') && word !== '/bin/sh' && findProgram(basename(word)) === word

/** A script that a command names lies in no image. */
function findNamedFiles({ argv }: Command, { mounts }: SandboxSpec): string[] {
  const absent = listPrivateFolders()
  const isAbsent = (path: string) => absent.some((folder) => isWithin(path, folder))
  const isMounted = (path: string) => mounts.some((mount) => isWithin(path, mount.path))
  return findAbsolutePaths(argv).filter((path) => isAbsent(path) && !isMounted(path) && isFile(path))
}

/** The image's variables take the place of the user's, and not of those that the plan or tieoff has set. */
function imageVariables(env: Command['env'], root: RootFileSystem, mounts: Mount[], binaries: string): Command['env'] {
  const isVisible = (path: string) => mounts.some((mount) => mount.kind !== 'hide' && isWithin(path, mount.path))
  const isUsers = (name: string) => env[name] === process.env[name]
  const kept = Object.entries(env).filter(
    ([name, value]) => !isUsers(name) || !value.startsWith('/') || isVisible(value),
  )
  const given = Object.entries(root.env).filter(([name]) => name !== 'HOME' && (isUsers(name) || !(name in env)))
  const hostEntries = searchPath()
  const path = (env.PATH ?? '')
    .split(':')
    .flatMap((entry) => (hostEntries.includes(entry) ? (root.env.PATH ?? '').split(':') : entry))
  return { ...Object.fromEntries([...kept, ...given]), PATH: [...new Set([...path, binaries])].join(':') }
}

/** A folder of the image as mounts: whole, or entry by entry where a mount point has to be made in it. */
function listImageMounts(top: string, path: string, points: string[]): Mount[] {
  const source = join(top, path)
  const stats = lstatSync(source)
  if (points.includes(path)) return []
  if (stats.isSymbolicLink()) return [{ kind: 'link', path, target: readlinkSync(source) }]
  const isCovered = (point: string) => points.some((other) => other !== point && isWithin(point, other))
  const lacks = points.some((point) => isWithin(point, path) && !isCovered(point) && !existsSync(join(top, point)))
  if (path !== '/' && !(lacks && stats.isDirectory())) return [{ kind: 'read', path, source }]
  return listFolder(source).flatMap((name) => listImageMounts(top, join(path, name), points))
}
