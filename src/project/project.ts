import { existsSync } from 'node:fs'
import { basename, join, relative, resolve } from 'node:path'
import { findCopies } from '../environment/index.js'
import { testFilesOf } from '../grading/index.js'
import type { Plan, PlanProblem } from '../plan/index.js'
import { credentials } from '../sandbox/index.js'
import {
  changedPaths,
  findRoot,
  findUncommittedWithSecrets,
  isSecretFile,
  listCheckoutFiles,
  listIgnoredPaths,
  type StartExclusions,
  type Store,
  stateFolder,
  type TreeId,
  takeFrom,
} from '../store/index.js'
import { InputError, isWithin, parentsOf, realPath } from '../support/index.js'
import { readPlanOrBacklog } from './find-plan.js'
import { qaProblems } from './plan-problems.js'
import { collectSecrets } from './secrets.js'

/** A repository, and a plan for it that can be run. */
export interface Project extends StartExclusions {
  root: string
  plan: Plan
  /** Untracked files and folders that are brought into every tree. */
  copies: string[]
  /** Whether a path of the checkout is kept from the agent. */
  isSealed(path: string): boolean
}

/** A plan has errors. Its message lists them all. */
export class PlanError extends InputError {
  constructor(readonly plan: Plan) {
    super(plan.problems.map((problem) => describeProblem(plan, problem)).join('\n'))
    this.details = { problems: plan.problems }
  }
}

export function describeProblem(plan: Plan, { line, severity, message }: PlanProblem): string {
  const path = relative(process.cwd(), plan.path)
  return `${path.startsWith('..') ? plan.path : path}:${line}: ${severity}: ${message}`
}

/** The plan or backlog at `path`, or else `CHAIN.md` in the current folder or at the top of the repository. */
export async function findPlan(cwd: string, path?: string): Promise<{ root: string; plan: Plan }> {
  const root = await findRoot(cwd)
  const usual = [cwd, root].map((folder) => join(folder, 'CHAIN.md'))
  const chosen =
    path === undefined ? (usual.find((file) => existsSync(file)) ?? join(cwd, 'CHAIN.md')) : resolve(cwd, path)
  return { root, plan: await readPlanOrBacklog(chosen, root) }
}

/** Where each agent reads a project's hooks. These files name paths of this machine, so they stay off the branch. */
export const hookFiles = {
  claude: '.claude/settings.local.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
}
const hookSettings = new Set(Object.values(hookFiles))

export async function openProject(root: string, read: Plan, isAttended = false): Promise<Project> {
  const plan = {
    ...read,
    problems: [...read.problems, ...unrunnable(read), ...qaProblems(read.chain)].sort((a, b) => a.line - b.line),
  }
  if (plan.problems.some(({ severity }) => severity === 'error')) throw new PlanError(plan)
  if (isWithin(stateFolder(), root)) {
    throw new InputError(
      `tieoff's state folder, ${stateFolder()}, lies inside the repository. Set TIEOFF_HOME to a folder outside it.`,
    )
  }
  const { copy, setup, checks } = plan.chain.settings
  const sealed = new Set([...plan.sealed, ...[plan.path, realPath(plan.path)].map((path) => relative(root, path))])
  const isSealed = (path: string) => sealed.has(path) || isWithin(path, checks)
  // With no `setup`, the user's own packages are the only ones to be had.
  const lent = setup
    ? []
    : [...(await listIgnoredPaths(root)).filter((path) => basename(path) === 'node_modules'), 'node_modules']
  const { untracked } = await listCheckoutFiles(root)
  const copies = new Set([
    ...(await findCopies(root, copy)),
    // Tests may need the user's secret files, and no commit may have them.
    ...untracked.filter((path) => isSecretFile(root, path)),
    ...(await findCopies(
      root,
      lent.filter((path) => existsSync(join(root, path))),
    )),
  ])
  const project: Project = {
    root,
    plan,
    copies: [...copies].filter((path) => !isSealed(path) && !parentsOf(path).some((parent) => copies.has(parent))),
    isSealed,
    sealedTests: [...new Set(plan.chain.steps.flatMap(testFilesOf))].filter(isSealed),
    isLeftOut: (path) =>
      isSealed(path) ||
      (isAttended && hookSettings.has(path)) ||
      [...parentsOf(path), path].some((part) => copies.has(part)),
  }
  return plan.folder ? project : withholdingSecrets(project, untracked)
}

/** A copy would be graded and never delivered, so an ordinary file with a secret in it is kept out of every tree. */
async function withholdingSecrets(project: Project, untracked: string[]): Promise<Project> {
  const { root, plan, isLeftOut } = project
  const isWork = (path: string) => !isLeftOut(path)
  const withheld = (
    await findUncommittedWithSecrets(root, untracked.filter(isWork), collectSecrets(project, {}))
  ).filter(isWork)
  const warnings = withheld.map(
    (path): PlanProblem => ({
      severity: 'warning',
      line: 1,
      message: `${path} holds a secret, so a run starts without what is uncommitted in it. Take the secret out to bring it along.`,
    }),
  )
  return { ...project, withheld, plan: { ...plan, problems: [...warnings, ...plan.problems] } }
}

/** The step that a person means by `2`, `#2` or `02`. */
export function findStep<T>(steps: T[], typed: string, idOf: (step: T) => string): T {
  const plain = (id: string) => id.toLowerCase().replace(/^(step[ -]?|#)?0*(?=.)|[.)]$/g, '')
  const found = steps.find((step) => idOf(step) === typed) ?? steps.find((step) => plain(idOf(step)) === plain(typed))
  if (!found) throw new InputError(`There is no step ${typed}. The steps are ${steps.map(idOf).join(', ')}.`)
  return found
}

/** Work may have put a file where a sealed one belongs. The branch keeps the sealed one. */
export async function withoutSealedPaths(project: Project, store: Store, base: TreeId, tree: TreeId): Promise<TreeId> {
  const [before, after] = await Promise.all([store.files(base), store.files(tree)])
  const folders = new Set(project.plan.sealed.flatMap(parentsOf))
  const isInTheWay = (path: string) =>
    [...parentsOf(path), path].some(project.isSealed) || (folders.has(path) && after.has(path))
  const paths = changedPaths(before, after).filter(isInTheWay)
  return paths.length === 0 ? tree : store.write(takeFrom(after, before, paths))
}

/** What a plan may say, but which keeps it from running. */
function unrunnable({ chain }: Plan): PlanProblem[] {
  const error = (message: string, line = 1): PlanProblem => ({ severity: 'error', line, message })
  const names = Object.keys(credentials)
  const unknown = chain.settings.allow.filter((entry) => !names.includes(entry) && !/^[~/]/.test(entry))
  return [
    ...unknown.map((entry) =>
      error(`"allow" names ${entry}. Give one of ${names.join(', ')}, or a path that starts with ~ or /.`),
    ),
    ...chain.steps.flatMap(({ checks, line }) =>
      checks.flatMap((check) =>
        check.kind === 'baseline' && !check.recording
          ? error(`The plan cannot run without its baseline ${check.name}.`, line)
          : [],
      ),
    ),
  ]
}
