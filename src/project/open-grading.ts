import { mkdirSync, mkdtempSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { openedProgress, type ProgressOptions } from '../engine/index.js'
import { environmentSurface, type GradingContext, namedTestFiles } from '../grading/index.js'
import { checkCommandsOf, type Plan, testFilesOf } from '../plan/index.js'
import { inlineRustTests, type Surface } from '../runners/index.js'
import type { Seal } from '../sandbox/index.js'
import { blobOf, captureStart, type Files, modeOf, projectFolder, type Start, Store } from '../store/index.js'
import { removePath } from '../support/index.js'
import {
  openTestEnvironment,
  suiteFor,
  type TestEnvironment,
  type TestEnvironmentOptions,
  type TestSource,
} from '../test-environment/index.js'
import { chooseLimits } from './flags.js'
import { PlanError, type Project } from './project.js'
import { collectSecrets } from './secrets.js'

interface EnvironmentOptions extends ProgressOptions, Pick<TestEnvironmentOptions, 'adaptRuntime'> {
  agentCommand?: string
  isAttended?: boolean
}

export type GradingOptions = EnvironmentOptions &
  Pick<GradingContext, 'roundLimitMs' | 'author' | 'noSandbox' | 'secrets' | 'onFlake' | 'checkRunners'>

/** Seals the plan's files in the store, measures the seal, and finds the suites. Dispose of the context after. */
export async function openGrading(
  project: Project,
  store: Store,
  start: Start,
  options: GradingOptions,
): Promise<GradingContext> {
  const { plan } = project
  const { chain } = plan
  const sealed = await storeSealedFiles(project, store)
  const environment = await openProjectEnvironment(project, options, {
    store,
    files: await store.files(start.tree),
    head: start.head,
    sealedFiles: new Map(chain.steps.flatMap(({ files }) => files).map(({ from, to }) => [to, sealed.get(from) ?? ''])),
    checkFiles: chain.steps.flatMap(testFilesOf),
    commands: checkCommandsOf(chain.steps),
    surfaces: planSurfaces(plan),
  })
  const problems = chain.steps.flatMap((step) =>
    namedTestFiles(environment, step)
      .filter(({ file }) => !suiteFor(environment, file))
      .map(({ file }) => ({ severity: 'error' as const, line: step.line ?? 1, message: describeUnrunnable(file) })),
  )
  if (problems.length > 0) {
    environment[Symbol.dispose]()
    throw new PlanError({ ...plan, problems })
  }
  const { roundLimitMs, author, noSandbox, onFlake, checkRunners } = options
  const secrets = options.secrets ?? (plan.folder ? undefined : collectSecrets(project, {}))
  const hiddenTestsOnly = plan.folder !== undefined || chain.steps.some((step) => step.surface)
  return {
    ...environment,
    chain,
    start,
    sealed,
    roundLimitMs,
    author,
    noSandbox,
    secrets,
    hiddenTestsOnly,
    onFlake,
    checkRunners,
  }
}

/** Calls `use` with a grading context that belongs to no run, and then disposes of it. */
export function withGrading<T>(
  project: Project,
  options: Omit<GradingOptions, 'roundLimitMs'>,
  storeStart: (store: Store) => Promise<Start>,
  use: (context: GradingContext) => Promise<T>,
): Promise<T> {
  return withTemporaryStore(project, async (store) => {
    const roundLimitMs = chooseLimits({}, project.plan.chain.settings).timeoutMs
    const context = await openGrading(project, store, await storeStart(store), { ...options, roundLimitMs })
    return use(context).finally(context[Symbol.dispose])
  })
}

/** Calls `use` with a test environment for the checkout, or for its commit `from`. Of the plan, only the settings count. */
export function withTestEnvironment<T>(
  project: Project,
  { from, commands, ...options }: EnvironmentOptions & { from?: string; commands?: string[] },
  use: (environment: TestEnvironment, start: Start) => Promise<T>,
): Promise<T> {
  return withTemporaryStore(project, async (store) => {
    const start = await captureStart(project.root, store, project, from)
    const files = await store.files(start.tree)
    const environment = await openProjectEnvironment(project, options, { store, files, head: start.head, commands })
    return use(environment, start).finally(environment[Symbol.dispose])
  })
}

async function openProjectEnvironment(
  project: Project,
  { signal, onProgress, adaptRuntime, agentCommand, isAttended }: EnvironmentOptions,
  source: Omit<TestSource, 'root' | 'settings'>,
): Promise<TestEnvironment> {
  const { root, plan, copies } = project
  const sealedPaths = [plan.path, ...plan.sealed]
  const reason = 'the agent works in your checkout, where the plan and the checks lie'
  const weaken = (seal: Seal): Seal => (isAttended ? { ...seal, isolation: 'tamper-evident', reason } : seal)
  const environment = await openTestEnvironment(
    { ...source, root, settings: plan.chain.settings, copies, agentCommand, sealedPaths, chainFolder: plan.folder },
    {
      signal,
      adaptRuntime,
      onActivity: (activity) => onProgress?.({ type: 'doing', activity }),
      onSeal: (seal) => onProgress?.(openedProgress(project, weaken(seal))),
    },
  )
  return { ...environment, seal: weaken(environment.seal) }
}

export async function storeSealedFiles({ root, plan }: Project, store: Store): Promise<Files> {
  const entries = await store.addFiles(plan.sealed.map((path) => resolve(root, path)))
  const withMode = (path: string, entry = '') => `${plan.folder?.modeOf(path) ?? modeOf(entry)} ${blobOf(entry)}`
  return new Map(plan.sealed.map((path, index) => [path, withMode(path, entries[index])]))
}

/** What belongs to the test surface because of the kind of plan, whichever runners there are. */
function planSurfaces({ folder, chain }: Plan): Surface[] {
  const surfaces: Surface[] = folder ? [{ tests: folder.surface, settings: [], mixed: [] }] : []
  if (!chain.steps.some(({ ledger }) => ledger)) surfaces.push(inlineRustTests)
  if (chain.steps.some(({ surface }) => surface)) surfaces.push(environmentSurface)
  return surfaces
}

function describeUnrunnable(file: string): string {
  return `No test runner here can run ${file}. Name a test file, write a script as \`./${file}\`, or set "suite" with a command and its report.`
}

async function withTemporaryStore<T>({ root }: Project, use: (store: Store) => Promise<T>): Promise<T> {
  const parent = join(projectFolder(root), 'passing')
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(parent, 'store-')))
  return use(store).finally(() => removePath(store.folder))
}
