import { existsSync, lstatSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import type { WithAgent } from '../../engine/attempt.js'
import { conversationOf } from '../../engine/call-agent.js'
import { cachesIn, homeFolder, homeMounts } from '../../sandbox/home.js'
import { placesInHome } from '../../sandbox/home-paths.js'
import { isWithin, namesIn, realPath } from '../../support/paths.js'

/**
 * The folder of a step's conversation. `states` are the places in it that the agent resumes from, and `isWorkers` tells what
 * came from this worker's own home. Finding the mounts also gives a new folder this worker's settings.
 */
export function homeOf({ desk, recorder, agent }: WithAgent, step: string) {
  const conversation = conversationOf(recorder.state.launch.policy, step)
  const folder = join(desk, 'conversations', conversation)
  const store = join(folder, 'home')
  const mounts = homeMounts(
    { store: join(desk, 'unused'), keep: true, agent: { store, state: agent.state } },
    placesInHome(['.*']),
    true,
  )
  const layers = mounts.flatMap((mount) => (mount.kind === 'layer' ? mount : []))
  const copies = agent.state.flatMap(({ path, fresh = [], logins = [], renamedLogins = [] }) => {
    const real = realPath(resolve(homeFolder(), path))
    const mount = mounts.findLast((each) => each.path === real)
    const isFresh = picomatch(fresh, { dot: true })
    const settings = namesIn(real).filter((name) => !isFresh(name))
    const names = [...settings, ...logins, ...renamedLogins.flatMap((name) => [name, `${name}.real`])]
    return mount?.kind === 'write' && mount.source ? { copy: mount.source, names } : []
  })
  // A container has no layers over the settings, so it is given whole copies of their folders.
  const whole = namesIn(store).flatMap((name) => (name.endsWith('.own') ? join(store, name) : []))
  const own = new Set([
    ...whole.filter((place) => !copies.some(({ copy }) => copy === place)),
    cachesIn(store),
    ...layers.map((layer) => join(layer.store, 'work')),
    ...copies.flatMap(({ copy, names }) => (isFile(copy) ? copy : names.map((name) => join(copy, name)))),
  ])
  const isEdited = (place: string) =>
    layers.some(({ path, store }) => {
      const writes = join(store, 'writes')
      return isWithin(place, writes) && isFile(join(path, relative(writes, place)))
    })
  const states = [join(folder, 'scratch'), ...copies.map(({ copy }) => copy)]
  return { conversation, folder, states, isWorkers: (place: string) => own.has(place) || isEdited(place) }
}

function isFile(path: string): boolean {
  return existsSync(path) && !lstatSync(path).isDirectory()
}
