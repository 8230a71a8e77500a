import { resolve } from 'node:path'
import type { Host, Recipe } from '../environment/host.js'
import { Installations } from '../environment/installations.js'
import { sourceRootsOf } from '../environment/python.js'
import type { Grader } from '../grading/assignment.js'
import { environmentSurface } from '../grading/environment-surface.js'
import { commandsOf, testFilesOf } from '../grading/layout.js'
import { namedFilesOf } from '../grading/own-files.js'
import { projectOf, skimOf, textOf } from '../grading/project.js'
import { suiteFor } from '../grading/run-tests.js'
import { TestSurface } from '../grading/surface.js'
import { inlineRustTests } from '../runners/cargo/inline-tests.js'
import { runnersStartedBy } from '../runners/started-by.js'
import { findSuites } from '../runners/suites.js'
import { supportSurface } from '../runners/test-support.js'
import { surfacesOf } from '../runners/usual-surface.js'
import { measureSeal, type Seal } from '../sandbox/seal.js'
import type { Start } from '../store/events.js'
import { blobOf, type Files, isLink, layOver, modeOf } from '../store/files.js'
import { stateFolder } from '../store/state-folder.js'
import type { Store } from '../store/store.js'
import { boundsOf, lentVirtualenv } from './bounds.js'
import { imageKeyOf, withImage } from './image.js'
import { secretsOf } from './mask.js'
import type { Watcher } from './progress.js'
import { PlanError, type Project } from './project.js'

export interface GraderOptions extends Watcher {
  roundLimitMs: number
  agentCommand?: string
  author?: string
  isAttended?: boolean
  secrets?: string[]
}

/** Seals the plan's files in the store, measures the seal, and finds the suites. Close `grader.installations` after. */
export async function openGrader(
  project: Project,
  store: Store,
  start: Start,
  options: GraderOptions,
): Promise<{ grader: Grader; seal: Seal }> {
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
  const whole = layOver(files, new Map(laid.filter(([path]) => checkFiles.includes(path))))

  const links = await Promise.all(
    [...files.values()]
      .filter(isLink)
      .slice(0, 200)
      .map((entry) => textOf(store, entry)),
  )
  const bounds = await boundsOf(project, links, options.agentCommand)
  const [measured, suites] = await Promise.all([
    measureSeal(bounds, stateFolder(), [plan.path, ...plan.sealed.slice(0, 1).map((path) => resolve(root, path))]),
    findSuites(projectOf(store, whole), chain.settings.suite, checkFiles),
  ])
  const reason = 'the agent works in your checkout, where the plan and the checks lie'
  const seal: Seal = options.isAttended ? { ...measured, isolation: 'tamper-evident', reason } : measured
  options.onProgress?.({ type: 'opened', project, seal })
  const host: Host = {
    sandbox: await withImage(project, seal.sandbox, options),
    bounds,
    store,
    recipe: recipeOf(project, [...whole.keys()]),
    signal: options.signal ?? new AbortController().signal,
    doing: (activity) => options.onProgress?.({ type: 'doing', activity }),
  }
  const last = layOver(files, new Map(laid))
  const everything = projectOf(store, last)
  const started = await Promise.all(
    commandsOf(chain).map(async (command) => ({ command, ...(await runnersStartedBy(command, everything)) })),
  )
  const surfaces = [...surfacesOf(suites), ...started.flatMap((each) => each.surfaces)]
  for (const command of chain.settings.always) surfaces.push(...(await runnersStartedBy(command, everything)).surfaces)
  if (plan.folder) surfaces.push({ tests: plan.folder.surface, settings: [], mixed: [] })
  if (!chain.steps.some(({ ledger }) => ledger)) surfaces.push(inlineRustTests)
  if (chain.steps.some(({ surface }) => surface)) surfaces.push(environmentSurface)
  const surface = new TestSurface(surfaces, store)
  // A chain folder's steps were proved under the surface that it lists.
  const support = plan.folder
    ? []
    : [await supportSurface(skimOf(store, last), (path) => surface.has(path), checkFiles)]
  const parts = {
    host,
    chain,
    start,
    sealed,
    suites,
    started: new Map(started.map((each) => [each.command, each.suites])),
    surface: surface.joinedWith(support),
    roundLimitMs: options.roundLimitMs,
    author: options.author,
    secrets: options.secrets ?? (plan.folder ? undefined : secretsOf(project, {})),
    hiddenTestsOnly: plan.folder !== undefined || chain.steps.some((step) => step.surface),
  }
  const problems = chain.steps.flatMap((step) =>
    namedFilesOf(parts, step)
      .filter(({ file }) => !suiteFor(parts, file))
      .map(({ file }) => ({ severity: 'error' as const, line: step.line ?? 1, message: unrunnable(file) })),
  )
  if (problems.length > 0) throw new PlanError({ ...plan, problems })
  return { grader: { ...parts, installations: new Installations(host) }, seal }
}

function unrunnable(file: string): string {
  return `No test runner here can run ${file}. Name a test file, write a script as \`./${file}\`, or set "suite" with a command and its report.`
}

function recipeOf(project: Project, paths: string[]): Recipe {
  const { root, plan, copies } = project
  const { setup, build, env } = plan.chain.settings
  const isPython = paths.some((path) => path.endsWith('.py')) || /\b(pip|python)3?\b/.test(setup ?? '')
  const python = { sourceRoots: sourceRootsOf(paths), installs: Boolean(setup || build), lent: lentVirtualenv(project) }
  return {
    root,
    image: imageKeyOf(project),
    setup,
    env,
    copies,
    sealed: [plan.path, ...plan.sealed],
    python: isPython ? python : undefined,
    ...(plan.folder?.isPinned && { isPinned: true }),
  }
}
