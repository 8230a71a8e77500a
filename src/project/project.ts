import { existsSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import type { AttemptState, PlannedProject } from '../engine/index.js'
import { findCopies } from '../environment/index.js'
import { findUnmetNeeds, joinedIdsOf, type Plan, type PlanProblem, testFilesOf } from '../plan/index.js'
import { credentials } from '../sandbox/index.js'
import {
  findUncommittedWithSecrets,
  isSecretFile,
  listCheckoutFiles,
  listIgnoredPaths,
  type StartExclusions,
  stateFolder,
} from '../store/index.js'
import { InputError, isWithin, parentsOf, realPath } from '../support/index.js'
import { readPlanOfRun } from './find-plan.js'
import { collectSecrets } from './secrets.js'
import { findSocketWarnings } from './socket-warnings.js'

/** A repository, and a plan for it that can be run. */
export interface Project extends PlannedProject, StartExclusions {}

/** A plan has errors. Its message lists them all. */
export class PlanError extends InputError {
  constructor(readonly plan: Plan) {
    super(plan.problems.map((problem) => describeProblem(plan.path, problem)).join('\n'))
    this.details = { problems: plan.problems }
  }
}

export function describeProblem(planPath: string, { line, severity, message }: PlanProblem): string {
  const path = relative(process.cwd(), planPath)
  return `${path.startsWith('..') ? planPath : path}:${line}: ${severity}: ${message}`
}

/** Where each agent reads a project's hooks. These files name paths of this machine, so they stay off the branch. */
export const hookFiles = {
  claude: '.claude/settings.local.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
}
const hookSettings = new Set(Object.values(hookFiles))

export async function openProject(root: string, read: Plan, isAttended = false): Promise<Project> {
  const problems = [
    ...read.problems,
    ...findUnknownAllows(read),
    ...findSocketWarnings(read),
    ...findUnmetNeeds(read.chain),
  ]
  const plan = { ...read, problems: problems.sort((a, b) => a.line - b.line) }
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
  const packages = setup ? [] : await findInstalledPaths(root)
  const { untracked } = await listCheckoutFiles(root)
  const copies = new Set([
    ...(await findCopies(root, copy)),
    // Tests may need the user's secret files, and no commit may have them.
    ...untracked.filter((path) => isSecretFile(root, path)),
    ...(await findCopies(root, packages)),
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
  return plan.folder ? project : withholdSecretFiles(project, untracked)
}

/** The project of a run that has begun, under its plan as that now stands. */
export async function reopenProject(state: AttemptState): Promise<Project> {
  const { started, launch, voided } = state
  const { root } = started
  if (voided) throw new InputError(voided.message)
  if (!existsSync(root))
    throw new InputError(`This run's repository, ${root}, is gone. Put it back there, or start a new run.`)
  return openProject(root, readPlanOfRun(state), launch.attended)
}

/** Node's packages, and the version file that installing a Python project has written, as setuptools-scm does. */
async function findInstalledPaths(root: string): Promise<string[]> {
  const isInstalled = (path: string) => /^(node_modules|_*(scm_)?version_*\.py)$/.test(basename(path))
  const ignored = (await listIgnoredPaths(root)).filter(isInstalled)
  return [...ignored, 'node_modules'].filter((path) => existsSync(join(root, path)))
}

/** A copy would be graded and never delivered, so an ordinary file with a secret in it is kept out of every tree. */
async function withholdSecretFiles(project: Project, untracked: string[]): Promise<Project> {
  const { root, plan, isLeftOut } = project
  const isWork = (path: string) => !isLeftOut(path)
  const found = await findUncommittedWithSecrets(root, untracked.filter(isWork), collectSecrets(project, {}))
  const withheld = found.filter(isWork)
  const warnings = withheld.map((path): PlanProblem => {
    const message = `${path} holds a secret, so a run starts without what is uncommitted in it. Take the secret out to bring it along.`
    return { severity: 'warning', line: 1, message }
  })
  return { ...project, withheld, plan: { ...plan, problems: [...warnings, ...plan.problems] } }
}

/** The step that a person means by `2`, `#2` or `02`, or by the id of any task that is joined in it. */
export function findStep<T extends { id: string; request?: string }>(
  steps: T[],
  typed: string,
  idOf: (step: T) => string,
): T {
  const plain = (id: string) => id.toLowerCase().replace(/^(step[ -]?|#)?0*(?=.)|[.)]$/g, '')
  const namesOf = (step: T) => [idOf(step), ...joinedIdsOf(step.request ?? '')].map(plain)
  const found = steps.find((step) => idOf(step) === typed) ?? steps.find((step) => namesOf(step).includes(plain(typed)))
  if (!found) throw new InputError(`There is no step ${typed}. The steps are ${steps.map(idOf).join(', ')}.`)
  return found
}

function findUnknownAllows({ chain }: Plan): PlanProblem[] {
  const names = Object.keys(credentials)
  const unknown = chain.settings.allow.filter((entry) => !names.includes(entry) && !/^[~/]/.test(entry))
  return unknown.map((entry) => ({
    severity: 'error',
    line: 1,
    message: `"allow" names ${entry}. Give one of ${names.join(', ')}, or a path that starts with ~ or /.`,
  }))
}
