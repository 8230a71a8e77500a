import { basename, join } from 'node:path'
import type { Installation } from '../environment/installation.js'
import { virtualenvIn } from '../environment/python.js'
import type { Variables } from '../environment/variables.js'
import type { Confinement, Mount } from '../sandbox/sandbox.js'
import { closedView } from '../sandbox/views.js'
import { parentsOf, realPath } from '../support/paths.js'
import type { Grader } from './assignment.js'
import type { Stage } from './stage.js'

// Each mount makes the next one slower. Beyond these, a write to a test is still noticed afterwards.
const mostMounts = 300

/** What a command on a stage can reach. It writes to the tree, to compiled output and to `more`. */
export function viewOf({ host, chain, installations }: Grader, { folder }: Installation, more: string[]): Confinement {
  const write = [folder, installations.compiled, ...more]
  const home = { store: installations.downloads, keep: false }
  return closedView(host.bounds, { write, read: [installations.guard], home }, chain.settings.network)
}

/**
 * The app is the agent's code, and runs beside the checks. It cannot see the runners' reports or write to the tests, and
 * what it writes to dependencies stays its own. `built` is all that the tree held after the build.
 */
export function viewOfService(grader: Grader, installation: Installation, stage: Stage, built: string[]): Confinement {
  const { folder, virtualenv } = installation
  // The agent's code may have put a link there, which a mount would follow.
  const inTree = (paths: string[]) => paths.map((path) => join(folder, path)).filter((path) => realPath(path) === path)
  const store = join(grader.installations.data, 'none')
  const packages = built.filter((path) => basename(path) === 'node_modules')
  const own = basename(virtualenvIn(folder) ?? '')
  const layers = [virtualenv, ...inTree([...packages, ...(own ? [own] : [])])].map(
    (path): Mount => ({ kind: 'layer', path, store, keep: false, otherwise: 'read' }),
  )
  const tests = inTree(testPaths(grader, stage)).map((path): Mount => ({ kind: 'read', path }))
  const view = viewOf(grader, installation, [])
  return { ...view, mounts: [...view.mounts, ...tests, ...layers] }
}

/** The test surface and the sealed files, by their folder wherever that holds nothing else. Folders come first. */
function testPaths({ surface }: Grader, { files, options: { sealed } }: Stage): string[] {
  if (!sealed) return []
  const isTest = (path: string) => surface.has(path) || surface.isMixed(path) || sealed.includes(path)
  const paths = [...files.keys()]
  // A package whose only file is its manifest is no folder of tests.
  const shared = new Set(paths.filter((path) => !isTest(path) || surface.isMixed(path)).flatMap(parentsOf))
  const outermost = paths.filter(isTest).map((path) => parentsOf(path).find((parent) => !shared.has(parent)) ?? path)
  return [...new Set(outermost)].sort((a, b) => Number(files.has(a)) - Number(files.has(b))).slice(0, mostMounts)
}

export function variablesOf({ chain, installations }: Grader, installation: Installation, given: Variables): Variables {
  const own = { GOCACHE: join(installations.compiled, 'go'), TIEOFF_NETWORK: chain.settings.network ? '1' : '' }
  return { CI: 'true', ...installation.variables(given), ...own }
}
