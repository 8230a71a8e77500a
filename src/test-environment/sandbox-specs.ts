import { basename, join } from 'node:path'
import { findVirtualenv, type Installation, siblingFolders, type Variables } from '../environment/index.js'
import { type Mount, prepareClosedSpec, type SandboxSpec } from '../sandbox/index.js'
import type { Files } from '../store/index.js'
import { parentsOf, realPath } from '../support/index.js'
import type { TestEnvironment } from './test-environment.js'
import type { TestSurface } from './test-surface.js'

// Each mount makes the next one slower. Beyond these, a write to a test is still noticed afterwards.
const mostMounts = 300

/** What a command on a prepared tree can reach. It writes to the tree, to compiled output and to `more`. */
export function commandSandboxSpec(
  { runtime, settings, installations }: TestEnvironment,
  { folder, stores }: Installation,
  more: string[],
): SandboxSpec {
  const write = [folder, installations.compiled, ...more]
  const home = { ...stores, keep: false }
  const read = [installations.guard, installations.repository.objects, ...siblingFolders(runtime.setupConfig, folder)]
  return prepareClosedSpec(runtime.sandboxPolicy, { write, read, home }, settings.network)
}

/**
 * The app is the agent's code, and runs beside the checks. It cannot see the runners' reports or write to the tests, and
 * what it writes to dependencies stays its own. `built` is all that the tree held after the build.
 */
export function serviceSandboxSpec(
  environment: TestEnvironment,
  installation: Installation,
  { built, tests }: { built: string[]; tests: string[] },
): SandboxSpec {
  const { folder, virtualenv } = installation
  // The agent's code may have put a link there, which a mount would follow.
  const inTree = (paths: string[]) => paths.map((path) => join(folder, path)).filter((path) => realPath(path) === path)
  const store = join(environment.installations.data, 'none')
  const packages = built.filter((path) => basename(path) === 'node_modules')
  const own = basename(findVirtualenv(folder) ?? '')
  const layers = [virtualenv, ...inTree([...packages, ...(own ? [own] : [])])].map(
    (path): Mount => ({ kind: 'layer', path, store, keep: false, otherwise: 'read' }),
  )
  // A check's git would run a program that the repository's settings name.
  const readOnly = inTree([...tests, '.git']).map((path): Mount => ({ kind: 'read', path }))
  const spec = commandSandboxSpec(environment, installation, [])
  return { ...spec, mounts: [...spec.mounts, ...readOnly, ...layers] }
}

/** The test surface and the sealed files, by their folder wherever that holds nothing else. Folders come first. */
export function findTestPaths(surface: TestSurface, files: Files, sealed: string[]): string[] {
  const isTest = (path: string) => surface.has(path) || surface.isMixed(path) || sealed.includes(path)
  const paths = [...files.keys()]
  // A package whose only file is its manifest is no folder of tests.
  const shared = new Set(paths.filter((path) => !isTest(path) || surface.isMixed(path)).flatMap(parentsOf))
  const outermost = paths.filter(isTest).map((path) => parentsOf(path).find((parent) => !shared.has(parent)) ?? path)
  return [...new Set(outermost)].sort((a, b) => Number(files.has(a)) - Number(files.has(b))).slice(0, mostMounts)
}

export function commandVariables(
  { settings, installations }: TestEnvironment,
  installation: Installation,
  given: Variables,
): Variables {
  const own = { GOCACHE: join(installations.compiled, 'go'), TIEOFF_NETWORK: settings.network ? '1' : '' }
  return { CI: 'true', ...installation.variables(given), ...own }
}
