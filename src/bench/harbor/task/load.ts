import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import {
  findImageTool,
  hashFiles,
  isImageExported,
  listPathsUnder,
  noImageTool,
  readDockerfile,
  requireProgram,
} from '../../../environment/index.js'
import { listGroups } from '../../../measures/index.js'
import {
  type Chain,
  environmentsOf,
  fillVariables,
  findSecondUser,
  findUnsupportedFeatures,
  type HarborTask,
  harborConfigPath,
  hostVariableNames,
  readHarborTask,
  type Step,
  variableTablesOf,
} from '../../../plan/index.js'
import type { Project } from '../../../project/index.js'
import type { Start, Store } from '../../../store/index.js'
import { InputError } from '../../../support/index.js'

export interface LoadedTask extends HarborTask {
  hostTools: boolean
  /** Whether it seems to start processes that later commands need. No snapshot holds those. */
  hasServices: boolean
}

export const testScript = '/tests/test.sh'

const ignoredFile = /\/(\.git|\.DS_Store|__pycache__|\.pytest_cache)$/
const startsProcess = /^[^#\n]*([^&\n]&\s*$|\b(nohup|setsid|service|daemon\w*|pg_ctl\w*)\b)/m

/** Reads a Harbor task as a chain, and refuses one that could not be run as it is meant. Nothing is built yet. */
export async function loadTask(root: string, store: Store, hostTools: boolean, runsHere = true) {
  const read = readHarborTask(root)
  const refusals = findUnsupportedFeatures(read).join(', and ')
  if (refusals) throw new InputError(`${root} needs ${refusals}, which tieoff does not support. Leave this task out.`)
  if (runsHere) await ensureRunnable(read, hostTools)
  const task: LoadedTask = { ...read, hostTools, hasServices: hasServices(read) }
  const plan = { path: harborConfigPath(root), chain: toChain(task), sealed: [], problems: [] }
  const project: Project = { root, plan, copies: [], sealedTests: [], isSealed: () => false, isLeftOut: () => false }
  // The tree with no files stands for the environment as it was built.
  const start: Start = { tree: await store.write(new Map()), ignores: {}, submodules: [], committed: {} }
  const parts = ['task.toml', 'instruction.md', 'environment', 'steps', 'tests', 'solution']
  const files = parts
    .map((name) => join(root, name))
    .filter(existsSync)
    .flatMap((path) => [path, ...listPathsUnder(path, (each) => ignoredFile.test(each))])
  // Tasks from one repository are alike, and would give too narrow an interval if each counted as its own.
  const repository = task.config.metadata.tieoff.repository ?? task.name
  return { path: root, name: basename(root), repository, project, start, key: hashFiles(root, files), task }
}

async function ensureRunnable(task: HarborTask, hostTools: boolean): Promise<void> {
  const { root, config, steps } = task
  const user = findSecondUser(task)
  if (user) throw new InputError(`${root} needs a second user (${user}), and that needs root. Run tieoff as root.`)
  for (const name of ['bwrap', 'nsenter'] as const) requireProgram(name)
  for (const variables of variableTablesOf(task, { isSolved: false })) fillVariables(task, variables)
  if (hostTools) {
    const isInImage = ({ verifier: { tests } }: HarborTask['steps'][0]) =>
      !tests.some((folder) => ['test.sh', 'Dockerfile'].some((name) => existsSync(join(folder, name))))
    if (steps.some(isInImage))
      throw new InputError(`${root} has its tests only in its verifier's image. Run it without --host-tools.`)
    return
  }
  const advice = "or pass --host-tools to run it on this machine's tools"
  const sources = environmentsOf(task).map(({ source }) => source)
  if (sources.some(({ name, context }) => !name && !context))
    throw new InputError(`${root} has neither environment/Dockerfile nor a docker_image. Add one, ${advice}.`)
  if (!sources.every(isImageExported) && !(await findImageTool()))
    throw new InputError(
      `${root} needs an image (${config.environment.docker_image ?? 'its Dockerfile'}), and ${noImageTool}. Install one, ${advice}.`,
    )
}

function hasServices({ environment, steps }: HarborTask): boolean {
  const { context } = environment.source
  const scripts = steps.map(({ workdir }) => join(workdir ?? '/dev/null', 'setup.sh')).filter(existsSync)
  return (
    [environment, ...steps].some(({ healthcheck }) => healthcheck) ||
    scripts.some((path) => startsProcess.test(readFileSync(path, 'utf8'))) ||
    (context !== undefined && readDockerfile(context).some(({ name }) => name === 'ENTRYPOINT'))
  )
}

function toChain({ name: title, config, steps }: HarborTask): Chain {
  const { builds_on: buildsOn = {}, after = {}, foundations = [] } = config.metadata.tieoff
  const toStep = ({ name, instruction, agent }: HarborTask['steps'][0]): Step => ({
    id: name,
    request: instruction,
    buildsOn: Object.hasOwn(buildsOn, name) ? (buildsOn[name] ?? []) : [],
    ...(Object.hasOwn(after, name) && { after: after[name] }),
    foundation: foundations.includes(name),
    checks: [{ kind: 'command', command: testScript, keeps: false }],
    files: [],
    replaces: { steps: [], patterns: [] },
    prepare: { files: [] },
    timeoutMs: agent.timeoutMs,
  })
  // Harbor lets an agent be silent for all of its time.
  const silenceMs = 2 ** 31 - 1
  const unused = { copy: [], env: {}, always: [], services: {}, network: false, allow: [], checks: 'tests' }
  return { title, settings: { silenceMs, ...unused }, steps: steps.map(toStep) }
}

/** Says which of the user's variables some tasks will be handed. If they run here, one that is missing is refused. */
export function describeTaskVariables(tasks: LoadedTask[], use: { isSolved: boolean; runsHere: boolean }): string[] {
  const taken = tasks.flatMap((task) => {
    const tables = variableTablesOf(task, use)
    if (use.runsHere) for (const variables of tables) fillVariables(task, variables)
    return [...new Set(tables.flatMap(hostVariableNames))].map((variable) => ({ variable, task: task.name }))
  })
  const list = listGroups(taken, ({ variable }) => variable).map(
    ([{ variable, task }, ...others]) =>
      `${variable} (${task}${others.length > 0 ? ` and ${others.length} more` : ''})`,
  )
  const source = use.runsHere ? 'this machine' : 'the workers'
  return list.length > 0 ? [`Tasks take these variables from ${source}, where they are set: ${list.join(', ')}.`] : []
}
