import { resolve } from 'node:path'
import {
  hashFiles,
  Installations,
  prepareImageRoot,
  pythonSourceRoots,
  type Runtime,
  type SetupConfig,
  sandboxInImage,
} from '../environment/index.js'
import {
  findHelperSurface,
  findRunnersInCommand,
  findSuites,
  inlineRustTests,
  projectSurfaces,
  type Suite,
  type Surface,
} from '../runners/index.js'
import { measureSeal, type Sandbox, type Seal } from '../sandbox/index.js'
import { type Files, filterFiles, overlayFiles, stateFolder } from '../store/index.js'
import { CannotRunError, InputError, isWithin, realPath } from '../support/index.js'
import { createSandboxPolicy, findLentVirtualenv } from './sandbox-policy.js'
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
  const [seal, suites] = await Promise.all([
    measureSeal(sandboxPolicy, stateFolder(), markers),
    findSuites(viewTree(store, withChecks), settings.suite, checkFiles),
  ])
  onSeal?.(seal)
  const sandbox = await sandboxForImage(source, seal.sandbox, { signal, onActivity })
  const setupConfig = createSetupConfig(source, [...withChecks.keys()])
  const runtime = { sandbox, sandboxPolicy, store, setupConfig, signal, onActivity }
  const tests = { suites, ...(await detectSurface(source, suites)) }
  const adapted = (await adaptRuntime?.(runtime)) ?? runtime
  return withOwnCheckouts({ runtime: adapted, seal, settings, startFiles: files, commands, ...tests })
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

function createSetupConfig(source: FullSource, paths: string[]): SetupConfig {
  const { root, settings, copies, sealedPaths, chainFolder } = source
  const { setup, build, env } = settings
  const isPython = paths.some((path) => path.endsWith('.py')) || /\b(pip|python)3?\b/.test(setup ?? '')
  const python = {
    sourceRoots: pythonSourceRoots(paths),
    installs: Boolean(setup || build),
    lent: findLentVirtualenv(root, settings),
  }
  return {
    root,
    image: hashImageSource(source),
    setup,
    env,
    copies,
    sealed: sealedPaths,
    python: isPython ? python : undefined,
    ...(chainFolder?.isPinned && { isPinned: true }),
  }
}

type ImageSource = Pick<TestSource, 'root' | 'settings' | 'sealedPaths'>

const buildLimitMs = 3_600_000

function findBuildContext({ root, settings, sealedPaths = [] }: ImageSource): string | undefined {
  const folder = settings.image?.folder
  if (folder === undefined) return undefined
  const context = realPath(resolve(root, folder))
  const exposed = sealedPaths.find((path) => isWithin(realPath(resolve(root, path)), context))
  if (!exposed) return context
  throw new InputError(
    `The Dockerfile's folder holds ${exposed}, which the image could hand to the agent. Put the Dockerfile in a folder of its own.`,
  )
}

/** Changes when the settings name another image, or a file beside its Dockerfile changes. */
export function hashImageSource(source: ImageSource): string | undefined {
  const context = findBuildContext(source)
  return context ? hashFiles(context) : source.settings.image?.name
}

/** The sandbox in which commands run: that of this machine, or one in the image that the settings name. */
async function sandboxForImage(
  source: ImageSource,
  sandbox: Sandbox,
  { signal, onActivity }: Pick<Runtime, 'signal' | 'onActivity'>,
): Promise<Sandbox> {
  const { image } = source.settings
  if (!image) return sandbox
  if (sandbox.name !== 'bubblewrap')
    throw new CannotRunError('A plan with an image needs bubblewrap, which does not work here. Run `tieoff doctor`.')
  onActivity('getting the image')
  const wanted = { name: image.name, context: findBuildContext(source), timeoutMs: buildLimitMs }
  return sandboxInImage(sandbox, await prepareImageRoot(wanted, signal))
}
