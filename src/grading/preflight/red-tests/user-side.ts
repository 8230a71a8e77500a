import { existsSync, readFileSync } from 'node:fs'
import { basename, isAbsolute, join, relative, resolve } from 'node:path'
import { listSitePackages } from '../../../environment/index.js'
import {
  credentials,
  findMissingEngine,
  homeFolder,
  inheritedEnvironment,
  temporaryFolders,
} from '../../../sandbox/index.js'
import { listIgnoredPaths } from '../../../store/index.js'
import { isWithin, memoize, parentsOf } from '../../../support/index.js'
import { findUsersVirtualenv, type TestEnvironment } from '../../../test-environment/index.js'
import type { UserSide } from './causes.js'

const endings = ['', '.py', '.js', '.ts', '.tsx', '.mjs', '.cjs', '.json', '.rb']

/** Compares the user's checkout and shell with the graded tree in `folder`. It runs no test, and connects to nothing. */
export async function readUserSide({ runtime, settings, seal }: TestEnvironment, folder: string): Promise<UserSide> {
  const { root, sealed } = runtime.setupConfig
  const all = await listIgnoredPaths(root)
  const isInstalled = (path: string) =>
    /^(node_modules|__pycache__)$/.test(basename(path)) || existsSync(join(root, path, 'pyvenv.cfg'))
  const isSealed = (path: string) => sealed.some((file) => isWithin(resolve(root, file), join(root, path)))
  const ignored = all.filter((path) => !isInstalled(path) && !isSealed(path))
  const bases = [...new Set(['.', ...ignored.flatMap(parentsOf)])]
  const isOnlyUsers = (path: string) => existsSync(join(root, path)) && !existsSync(join(folder, path))

  const findIgnored = (name: string) => {
    // A relative import starts from a file that the message may not name.
    const path = isAbsolute(name) ? relative(folder, name) : name.replace(/^(\.\.?\/)+/, '')
    const spellings = [path, path.replaceAll('.', '/')].flatMap((each) => endings.map((ending) => each + ending))
    const places = (isAbsolute(name) ? ['.'] : bases).flatMap((base) => spellings.map((each) => join(base, each)))
    const found = places.filter((place) => ignored.some((top) => isWithin(place, top))).find(isOnlyUsers)
    return found && ignored.find((top) => isWithin(found, top))
  }
  const virtualenv = findUsersVirtualenv(root, {})
  const findInstalled = (name: string) => {
    const path = name.replaceAll('.', '/')
    const has = (site: string) => ['', '.py'].some((ending) => existsSync(join(site, path + ending)))
    if (virtualenv && listSitePackages(virtualenv).some(has)) return virtualenv
    return all.find((place) => basename(place) === 'node_modules' && isOnlyUsers(join(place, name)))
  }
  const findOutside: UserSide['findOutside'] = (name) => {
    const place = resolve(folder, name)
    if (isWithin(place, folder)) return undefined
    if (!existsSync(place)) {
      const [path] = /^(\.\.\/)+[^/]+/.exec(relative(folder, place)) ?? []
      const isBeside = path && !/^(\.\.\/){3}/.test(path) && isOnlyUsers(relative(folder, place))
      return isBeside ? { path, place: 'other' } : undefined
    }
    const isShown = runtime.sandboxPolicy.tools.some((tool) => isWithin(place, tool))
    if (seal.sandbox.name === 'none' || isShown) return undefined
    if (isWithin(place, root)) return { path: place, place: 'checkout' }
    if (runtime.sandboxPolicy.hidden.some((hidden) => isWithin(place, hidden) || isWithin(hidden, place)))
      return undefined
    // A message often names the toolchain's own files, which tests do see.
    if (/\/(node_modules|site-packages|lib|bin|pkg|registry)\//.test(place)) return undefined
    if (isWithin(place, homeFolder())) return { path: place, place: 'home' }
    return temporaryFolders().some((top) => place.startsWith(`${top}/`)) ? { path: place, place: 'other' } : undefined
  }
  const [given, users] = [inheritedEnvironment(settings.allow), inheritedEnvironment(Object.keys(credentials))]
  return {
    findIgnored: memoize(findIgnored),
    findInstalled,
    findOutside,
    isListening,
    findEngine: () => (seal.sandbox.name === 'none' ? undefined : findMissingEngine(settings.allow)),
    withheld: Object.keys(users).filter((name) => !given[name] && users[name] && !(name in settings.env)),
    hasNetwork: settings.network || seal.sandbox.name === 'none',
  }
}

/** Only Linux lists its sockets in a file. */
function isListening(port: number): boolean {
  const listener = new RegExp(`:${port.toString(16).padStart(4, '0')} \\w+:0000 0A `, 'i')
  return ['tcp', 'tcp6'].some(
    (name) => existsSync(`/proc/net/${name}`) && listener.test(readFileSync(`/proc/net/${name}`, 'utf8')),
  )
}
