import { existsSync, lstatSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { type AttemptWithAgent, conversationFolderName } from '../../../engine/index.js'
import { agentCachesFolder, globInHome, homeFolder, prepareHomeMounts } from '../../../sandbox/index.js'
import { isWithin, listFolder, realPath } from '../../../support/index.js'

/**
 * The folder of a step's conversation. `resumePaths` are what the agent resumes from, and `isWorkersOwn` tells what
 * came from this worker's own home. Finding the mounts also gives a new folder this worker's settings.
 */
export function prepareAgentHome({ workdir, recorder, agent }: AttemptWithAgent, step: string) {
  const conversation = conversationFolderName(recorder.state.launch.policy, step)
  const folder = join(workdir, 'conversations', conversation)
  const store = join(folder, 'home')
  const mounts = prepareHomeMounts(
    { store: join(workdir, 'unused'), keep: true, agent: { store, state: agent.state } },
    globInHome(['.*']),
    true,
  )
  const layers = mounts.flatMap((mount) => (mount.kind === 'layer' ? mount : []))
  const copies = agent.state.flatMap(({ path, fresh = [], logins = [], keys = [] }) => {
    const real = realPath(resolve(homeFolder(), path))
    const mount = mounts.findLast((each) => each.path === real)
    const isFresh = picomatch(fresh, { dot: true })
    const settings = listFolder(real).filter((name) => !isFresh(name))
    const names = [...settings, ...logins, ...keys]
    return mount?.kind === 'write' && mount.source ? { copy: mount.source, names } : []
  })
  // A container has no layers over the settings, so it is given whole copies of their folders.
  const whole = listFolder(store).flatMap((name) => (name.endsWith('.own') ? join(store, name) : []))
  const own = new Set([
    ...whole.filter((target) => !copies.some(({ copy }) => copy === target)),
    ...copies.map(({ copy }) => `${copy}.logins`),
    agentCachesFolder(store),
    ...layers.map((layer) => join(layer.store, 'work')),
    ...copies.flatMap(({ copy, names }) => (isNonFolder(copy) ? copy : names.map((name) => join(copy, name)))),
  ])
  const isEdited = (target: string) =>
    layers.some(({ path, store }) => {
      const writes = join(store, 'writes')
      return isWithin(target, writes) && isNonFolder(join(path, relative(writes, target)))
    })
  const resumePaths = [join(folder, 'scratch'), ...copies.map(({ copy }) => copy)]
  return { conversation, folder, resumePaths, isWorkersOwn: (target: string) => own.has(target) || isEdited(target) }
}

function isNonFolder(path: string): boolean {
  return existsSync(path) && !lstatSync(path).isDirectory()
}
