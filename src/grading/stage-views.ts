import { basename, join } from 'node:path'
import type { Installation } from '../environment/installation.js'
import { virtualenvIn } from '../environment/python.js'
import type { Variables } from '../environment/variables.js'
import type { Confinement, Mount } from '../sandbox/sandbox.js'
import { closedView } from '../sandbox/views.js'
import type { Grader } from './assignment.js'

/** What a command on a stage can reach. It writes to the tree, to compiled output and to `more`. */
export function viewOf({ host, chain, installations }: Grader, { folder }: Installation, more: string[]): Confinement {
  const write = [folder, installations.compiled, ...more]
  const home = { store: installations.downloads, keep: false }
  return closedView(host.bounds, { write, home }, chain.settings.network)
}

/**
 * The app is the agent's code, and runs beside the checks. It cannot see the runners' reports, and what it writes to
 * the dependencies among `paths` stays its own.
 */
export function viewOfService(grader: Grader, installation: Installation, paths: Iterable<string>): Confinement {
  const { folder, virtualenv } = installation
  const packages = [...paths].filter((path) => basename(path) === 'node_modules').map((path) => join(folder, path))
  const store = join(grader.installations.data, 'none')
  const layers = [virtualenv, virtualenvIn(folder) ?? [], packages]
    .flat()
    .map((path): Mount => ({ kind: 'layer', path, store, keep: false, otherwise: 'read' }))
  const view = viewOf(grader, installation, [])
  return { ...view, mounts: [...view.mounts, ...layers] }
}

export function variablesOf({ chain, installations }: Grader, installation: Installation, given: Variables): Variables {
  const own = { GOCACHE: join(installations.compiled, 'go'), TIEOFF_NETWORK: chain.settings.network ? '1' : '' }
  return { CI: 'true', ...installation.variables(given), ...own }
}
