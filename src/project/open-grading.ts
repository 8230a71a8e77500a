import { mkdirSync, mkdtempSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { ProgressOptions } from '../engine/index.js'
import { Installations, pythonSourceRoots, type Runtime, type SetupConfig } from '../environment/index.js'
import {
  checkCommandsOf,
  environmentSurface,
  type GradingContext,
  namedTestFiles,
  testFilesOf,
} from '../grading/index.js'
import {
  findHelperSurface,
  findRunnersInCommand,
  findSuites,
  inlineRustTests,
  projectSurfaces,
} from '../runners/index.js'
import { measureSeal, type Seal } from '../sandbox/index.js'
import {
  blobOf,
  type Files,
  isLink,
  modeOf,
  overlayFiles,
  projectFolder,
  type Start,
  Store,
  stateFolder,
} from '../store/index.js'
import { removePath } from '../support/index.js'
import {
  createSandboxPolicy,
  findLentVirtualenv,
  readStoredText,
  suiteFor,
  TestSurface,
  viewTree,
  viewTreeUncached,
} from '../test-environment/index.js'
import { chooseLimits } from './flags.js'
import { hashImageSource, withImage } from './image.js'
import { PlanError, type Project } from './project.js'
import { collectSecrets } from './secrets.js'

export interface GradingOptions extends ProgressOptions {
  roundLimitMs: number
  agentCommand?: string
  author?: string
  isAttended?: boolean
  secrets?: string[]
}

/** Seals the plan's files in the store, measures the seal, and finds the suites. Close `grader.installations` after. */
export async function openGradingContext(
  project: Project,
  store: Store,
  start: Start,
  options: GradingOptions,
): Promise<{ grader: GradingContext; seal: Seal }> {
  const { root, plan } = project
  const { chain } = plan
  const entries = await store.addFiles(plan.sealed.map((path) => resolve(root, path)))
  const sealed: Files = new Map(
    plan.sealed.map((path, index) => {
      const entry = entries[index] ?? ''
      return [path, `${plan.folder?.modeOf(path) ?? modeOf(entry)} ${blobOf(entry)}`]
    }),
  )
  const files = await store.files(start.tree)
  const laid = chain.steps
    .flatMap((step) => step.files)
    .map(({ from, to }): [string, string] => [to, sealed.get(from) ?? ''])
  const checkFiles = chain.steps.flatMap(testFilesOf)
  // Of the sealed files only the tests count: a later step's settings must not decide how the suite runs now.
  const whole = overlayFiles(files, new Map(laid.filter(([path]) => checkFiles.includes(path))))

  const links = await Promise.all(
    [...files.values()]
      .filter(isLink)
      .slice(0, 200)
      .map((entry) => readStoredText(store, entry)),
  )
  const bounds = await createSandboxPolicy(project, links, options.agentCommand)
  const [measured, suites] = await Promise.all([
    measureSeal(bounds, stateFolder(), [plan.path, ...plan.sealed.slice(0, 1).map((path) => resolve(root, path))]),
    findSuites(viewTree(store, whole), chain.settings.suite, checkFiles),
  ])
  const reason = 'the agent works in your checkout, where the plan and the checks lie'
  const seal: Seal = options.isAttended ? { ...measured, isolation: 'tamper-evident', reason } : measured
  options.onProgress?.({ type: 'opened', project, seal })
  const host: Runtime = {
    sandbox: await withImage(project, seal.sandbox, options),
    sandboxPolicy: bounds,
    store,
    setupConfig: recipeOf(project, [...whole.keys()]),
    signal: options.signal ?? new AbortController().signal,
    onActivity: (activity) => options.onProgress?.({ type: 'doing', activity }),
  }
  const last = overlayFiles(files, new Map(laid))
  const everything = viewTree(store, last)
  const started = await Promise.all(
    checkCommandsOf(chain).map(async (command) => ({ command, ...(await findRunnersInCommand(command, everything)) })),
  )
  const surfaces = [...projectSurfaces(suites), ...started.flatMap((each) => each.surfaces)]
  for (const command of chain.settings.always)
    surfaces.push(...(await findRunnersInCommand(command, everything)).surfaces)
  if (plan.folder) surfaces.push({ tests: plan.folder.surface, settings: [], mixed: [] })
  if (!chain.steps.some(({ ledger }) => ledger)) surfaces.push(inlineRustTests)
  if (chain.steps.some(({ surface }) => surface)) surfaces.push(environmentSurface)
  const surface = new TestSurface(surfaces, store)
  // A chain folder's steps were proved under the surface that it lists.
  const support = plan.folder
    ? []
    : [await findHelperSurface(viewTreeUncached(store, last), (path) => surface.has(path), checkFiles)]
  const parts = {
    runtime: host,
    chain,
    start,
    sealed,
    suites,
    suitesByCommand: new Map(started.map((each) => [each.command, each.suites])),
    surface: surface.joinedWith(support),
    roundLimitMs: options.roundLimitMs,
    author: options.author,
    secrets: options.secrets ?? (plan.folder ? undefined : collectSecrets(project, {})),
    hiddenTestsOnly: plan.folder !== undefined || chain.steps.some((step) => step.surface),
  }
  const problems = chain.steps.flatMap((step) =>
    namedTestFiles(parts, step)
      .filter(({ file }) => !suiteFor(parts, file))
      .map(({ file }) => ({ severity: 'error' as const, line: step.line ?? 1, message: unrunnable(file) })),
  )
  if (problems.length > 0) throw new PlanError({ ...plan, problems })
  return { grader: { ...parts, installations: new Installations(host) }, seal }
}

function unrunnable(file: string): string {
  return `No test runner here can run ${file}. Name a test file, write a script as \`./${file}\`, or set "suite" with a command and its report.`
}

function recipeOf(project: Project, paths: string[]): SetupConfig {
  const { root, plan, copies } = project
  const { setup, build, env } = plan.chain.settings
  const isPython = paths.some((path) => path.endsWith('.py')) || /\b(pip|python)3?\b/.test(setup ?? '')
  const python = {
    sourceRoots: pythonSourceRoots(paths),
    installs: Boolean(setup || build),
    lent: findLentVirtualenv(project),
  }
  return {
    root,
    image: hashImageSource(project),
    setup,
    env,
    copies,
    sealed: [plan.path, ...plan.sealed],
    python: isPython ? python : undefined,
    ...(plan.folder?.isPinned && { isPinned: true }),
  }
}

/** Lends a grader that belongs to no run. */
export async function withGrader<T>(
  project: Project,
  watcher: ProgressOptions & { agentCommand?: string },
  startOf: (store: Store) => Promise<Start>,
  use: (grader: GradingContext, seal: Seal) => Promise<T>,
): Promise<T> {
  const parent = join(projectFolder(project.root), 'passing')
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(parent, 'store-')))
  try {
    const roundLimitMs = chooseLimits({}, project.plan.chain.settings).timeoutMs
    const { grader, seal } = await openGradingContext(project, store, await startOf(store), {
      ...watcher,
      roundLimitMs,
    })
    return await use(grader, seal).finally(() => grader.installations.close())
  } finally {
    removePath(store.folder)
  }
}
