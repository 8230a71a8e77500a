import { basename, join } from 'node:path'
import { findVirtualenv, type Installation, type Variables } from '../environment/index.js'
import type { GradingContext } from '../grading/index.js'
import { type Mount, prepareClosedSpec, type SandboxSpec } from '../sandbox/index.js'
import { parentsOf, realPath } from '../support/index.js'
import type { PreparedTree } from './prepared-tree.js'

// Each mount makes the next one slower. Beyond these, a write to a test is still noticed afterwards.
const mostMounts = 300

/** What a command on a stage can reach. It writes to the tree, to compiled output and to `more`. */
export function commandSandboxSpec(
  { runtime: host, chain, installations }: GradingContext,
  { folder }: Installation,
  more: string[],
): SandboxSpec {
  const write = [folder, installations.compiled, ...more]
  const home = { store: installations.downloads, keep: false }
  return prepareClosedSpec(host.sandboxPolicy, { write, read: [installations.guard], home }, chain.settings.network)
}

/**
 * The app is the agent's code, and runs beside the checks. It cannot see the runners' reports or write to the tests, and
 * what it writes to dependencies stays its own. `built` is all that the tree held after the build.
 */
export function serviceSandboxSpec(
  grader: GradingContext,
  installation: Installation,
  stage: PreparedTree,
  built: string[],
): SandboxSpec {
  const { folder, virtualenv } = installation
  // The agent's code may have put a link there, which a mount would follow.
  const inTree = (paths: string[]) => paths.map((path) => join(folder, path)).filter((path) => realPath(path) === path)
  const store = join(grader.installations.data, 'none')
  const packages = built.filter((path) => basename(path) === 'node_modules')
  const own = basename(findVirtualenv(folder) ?? '')
  const layers = [virtualenv, ...inTree([...packages, ...(own ? [own] : [])])].map(
    (path): Mount => ({ kind: 'layer', path, store, keep: false, otherwise: 'read' }),
  )
  const tests = inTree(testPaths(grader, stage)).map((path): Mount => ({ kind: 'read', path }))
  const view = commandSandboxSpec(grader, installation, [])
  return { ...view, mounts: [...view.mounts, ...tests, ...layers] }
}

/** The test surface and the sealed files, by their folder wherever that holds nothing else. Folders come first. */
function testPaths({ surface }: GradingContext, { files, options: { sealed } }: PreparedTree): string[] {
  if (!sealed) return []
  const isTest = (path: string) => surface.has(path) || surface.isMixed(path) || sealed.includes(path)
  const paths = [...files.keys()]
  // A package whose only file is its manifest is no folder of tests.
  const shared = new Set(paths.filter((path) => !isTest(path) || surface.isMixed(path)).flatMap(parentsOf))
  const outermost = paths.filter(isTest).map((path) => parentsOf(path).find((parent) => !shared.has(parent)) ?? path)
  return [...new Set(outermost)].sort((a, b) => Number(files.has(a)) - Number(files.has(b))).slice(0, mostMounts)
}

export function commandVariables(
  { chain, installations }: GradingContext,
  installation: Installation,
  given: Variables,
): Variables {
  const own = { GOCACHE: join(installations.compiled, 'go'), TIEOFF_NETWORK: chain.settings.network ? '1' : '' }
  return { CI: 'true', ...installation.variables(given), ...own }
}
