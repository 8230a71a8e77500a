// A socket such as tmux's or Docker's runs commands outside the sandbox, and works even on a read-only mount.

import { existsSync, lstatSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { parentsOf, realPath, tryOrUndefined } from '../support/index.js'
import { allowedPaths, findAllowedPaths, homeFolder } from './home/home-paths.js'

const isSocket = (path: string) => tryOrUndefined(() => statSync(path).isSocket()) === true

/** The sockets that a plan's `allow` names by their own path, which may be a link. A folder lets in none of its sockets. */
export function findAllowedSockets(allow: string[]): string[] {
  return allowedPaths(allow).filter(isSocket)
}

/** The sockets that listen on this machine now, free of links. Only Linux lists them in a file. */
export function listListeningSockets(): string[] {
  if (!existsSync('/proc/net/unix')) return []
  const paths = readFileSync('/proc/net/unix', 'utf8').matchAll(/^\S+ \S+ \S+ 00010000 \S+ \S+ +\d+ (\/.*)$/gm)
  return [...paths].map(([, path = '']) => realPath(path)).filter(isSocket)
}

/** Each link that a path passes through, by where it really lies. */
export function listLinks(path: string): { path: string; target: string }[] {
  const isLink = (place: string) => tryOrUndefined(() => lstatSync(place).isSymbolicLink())
  if (!existsSync(path)) return []
  return [...parentsOf(path), path].filter(isLink).flatMap((link) => {
    const [folder, target] = [realPath(dirname(link)), readlinkSync(link)]
    return [{ path: join(folder, basename(link)), target }, ...listLinks(resolve(folder, target))]
  })
}

/** Where Docker Desktop, Colima, OrbStack and Rancher Desktop put their socket. */
const enginesInHome = ['.docker/run', '.docker/desktop', '.colima/default', '.orbstack/run', '.rd']

/** The socket of the user's container engine, if `allow` lacks it. It is looked for and never connected to. */
export function findMissingEngine(allow: string[]): string | undefined {
  const engine = findEngineSocket()
  return engine && !findAllowedPaths(allow).includes(realPath(engine)) ? engine : undefined
}

function findEngineSocket(): string | undefined {
  const { DOCKER_HOST, XDG_RUNTIME_DIR } = process.env
  if (DOCKER_HOST) return /^unix:\/\/(\/.*)/.exec(DOCKER_HOST)?.slice(1).find(isSocket)
  const rootless = XDG_RUNTIME_DIR
    ? ['docker.sock', 'podman/podman.sock'].map((name) => join(XDG_RUNTIME_DIR, name))
    : []
  const inHome = enginesInHome.map((folder) => join(homeFolder(), folder, 'docker.sock'))
  return ['/var/run/docker.sock', ...rootless, ...inHome].find(isSocket)
}

/** What a plan gives away with these sockets. Nobody can tell from outside what the program behind one will do. */
export function describeSocketRisk(sockets: string[]): string {
  return `Through ${sockets.join(' and ')}, the agent and its code can do all that the program behind it can. A container engine can mount any folder, so that means reading and changing the sealed checks and all your files, often as root.`
}
