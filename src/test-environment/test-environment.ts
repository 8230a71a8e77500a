import { resolve } from 'node:path'
import { Installations, type Runtime } from '../environment/index.js'
import {
  findHelperSurface,
  findRunnersInCommand,
  findSuites,
  inlineRustTests,
  projectSurfaces,
  type Suite,
  type Surface,
} from '../runners/index.js'
import { measureSeal, type SandboxPolicy, type Seal } from '../sandbox/index.js'
import { changedPaths, type Files, filterFiles, overlayFiles, stateFolder } from '../store/index.js'
import { sandboxForImage } from './image.js'
import { createSandboxPolicy } from './sandbox-policy.js'
import { createSetupConfig } from './setup-config.js'
import { completeSource, type FullSource, type TestSettings, type TestSource } from './source.js'
import { viewTree, viewTreeUncached } from './stored-tree.js'
import { TestSurface } from './test-surface.js'

/** Installs, builds and serves any tree of one project, and runs its tests there. Disposing of it frees its checkouts. */
export interface TestEnvironment extends Disposable {
  runtime: Runtime
  seal: Seal
  settings: TestSettings
  /** The tree in which the suites were detected. */
  startFiles: Files
  /** The commands that checks will run. */
  commands: string[]
  suites: Suite[]
  /** For each of `commands`, the test runners that it starts. */
  suitesByCommand: Map<string, Suite[]>
  surface: TestSurface
  installations: Installations
}

export interface TestEnvironmentOptions {
  signal?: AbortSignal
  onActivity?(activity: string): void
  /** Called once the seal has been measured, which is before an image is fetched. */
  onSeal?(seal: Seal): void
  /** Changes how every command runs, `setup` included: it may hide more paths, or wrap the sandbox. */
  adaptRuntime?(runtime: Runtime): Runtime | Promise<Runtime>
}

/** Measures the seal and detects the suites. Nothing is installed until a tree is used. */
export async function openTestEnvironment(
  given: TestSource,
  { signal = new AbortController().signal, onActivity = () => {}, onSeal, adaptRuntime }: TestEnvironmentOptions = {},
): Promise<TestEnvironment> {
  const source = completeSource(given)
  const { root, store, settings, files, commands, checkFiles } = source
  // Of the sealed files only the tests count: a later step's settings must not decide how the suite runs now.
  const sealedTests = filterFiles(source.sealedFiles, (path) => checkFiles.includes(path))
  const withChecks = overlayFiles(files, sealedTests)
  const sandboxPolicy = await createSandboxPolicy(source)
  const markers = source.sealedPaths.slice(0, 2).map((path) => resolve(root, path))
  const [seal, suites, setupConfig] = await Promise.all([
    measureSeal(sandboxPolicy, stateFolder(), markers).then((measured) => countSockets(measured, sandboxPolicy)),
    findSuites(viewTree(store, withChecks), settings.suite, checkFiles),
    createSetupConfig(source, [...withChecks.keys()], sandboxPolicy.hidden),
  ])
  onSeal?.(seal)
  const sandbox = await sandboxForImage(source, seal.sandbox, { signal, onActivity })
  const isUsersTree = (tree: Files) => source.isHistoryOnly || changedPaths(files, tree).length === 0
  const runtime = { sandbox, sandboxPolicy, store, setupConfig, signal, onActivity, isUsersTree }
  const tests = { suites, ...(await detectSurface(source, suites)) }
  const adapted = (await adaptRuntime?.(runtime)) ?? runtime
  return withOwnCheckouts({ runtime: adapted, seal, settings, startFiles: files, commands, ...tests })
}

/** The program behind a socket acts outside the sandbox, where no probe can follow it. */
function countSockets(seal: Seal, { sockets = [] }: SandboxPolicy): Seal {
  if (sockets.length === 0 || seal.isolation !== 'enforced') return seal
  return { ...seal, isolation: 'tamper-evident', reason: `the plan allows the socket ${sockets.join(' and ')}` }
}

/** An environment that shares no checkout with any other, so that its tree can be used beside theirs. */
export function withOwnCheckouts<T extends Pick<TestEnvironment, 'runtime'>>(parts: T) {
  const installations = new Installations(parts.runtime)
  return { ...parts, installations, [Symbol.dispose]: () => installations.close() }
}

/** The same environment and checkouts, with each suite wrapped: to cache its runs, say, or to narrow them. */
export function wrapSuites<T extends TestEnvironment>(environment: T, wrap: (suite: Suite) => Suite): T {
  return { ...environment, suites: environment.suites.map(wrap) }
}

/** The test surface of the suites, and of any runner that a command starts. */
async function detectSurface(source: FullSource, suites: Suite[]) {
  const { store, settings, commands, checkFiles, surfaces = [inlineRustTests] } = source
  const everything = overlayFiles(source.files, source.sealedFiles)
  const findRunners = async (command: string) => ({
    command,
    ...(await findRunnersInCommand(command, viewTree(store, everything))),
  })
  const ofChecks = await Promise.all([...new Set(commands)].map(findRunners))
  const ofAlways = await Promise.all(settings.always.map(findRunners))
  const ofCommands: Surface[] = [...ofChecks, ...ofAlways].flatMap((runners) => runners.surfaces)
  const surface = new TestSurface([...projectSurfaces(suites), ...ofCommands, ...surfaces], store)
  const suitesByCommand = new Map(ofChecks.map((runners) => [runners.command, runners.suites]))
  // A chain folder's steps were proved under the surface that it lists.
  if (source.chainFolder) return { surface, suitesByCommand }
  const helpers = await findHelperSurface(viewTreeUncached(store, everything), (path) => surface.has(path), checkFiles)
  return { surface: surface.joinedWith([helpers]), suitesByCommand }
}
