import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { ImageSource } from '../../environment/images/root.js'
import { CannotRunError, InputError } from '../../support/errors.js'
import { namesIn } from '../../support/paths.js'
import { decodeText, plainText } from '../../support/text.js'
import {
  type Artifact,
  type Collect,
  type EnvironmentTable,
  type HealthCheck,
  onlyStep,
  readConfig,
  type StepTable,
  type TaskConfig,
} from './config.js'

/** Every host, or only these. */
export type Reach = 'public' | string[]

export interface TaskEnvironment {
  source: ImageSource
  /** A folder to lay over the working folder, which a task with no Dockerfile has in place of COPY. */
  given?: string
  workdir?: string
  env: Record<string, string>
  reach: Reach
  healthcheck?: HealthCheck
}

export interface Verifier {
  /** Absent for one that shares the agent's. */
  environment?: TaskEnvironment
  /** The folders that make up /tests, in order. */
  tests: string[]
  /** Whether its image holds /tests already. */
  isBundled: boolean
  user?: string
  timeoutMs: number
  env: Record<string, string>
  reach: Reach
  collect: Collect[]
}

export interface TaskStep {
  name: string
  instruction: string
  /** The folders that it has, of `workdir/` and `solution/`. */
  workdir?: string
  solution?: string
  healthcheck?: HealthCheck
  agent: { user?: string; timeoutMs?: number; reach: Reach }
  verifier: Verifier
  artifacts: Artifact[]
  minReward?: Record<string, number>
}

/** A task in Harbor's format, with all that a step inherits filled in. Paths are absolute. */
export interface Task {
  root: string
  name: string
  config: TaskConfig
  environment: TaskEnvironment
  steps: TaskStep[]
}

export const configIn = (folder: string) => join(folder, 'task.toml')
export const isTask = (folder: string) => existsSync(configIn(folder))

const isFile = (...parts: string[]) => existsSync(join(...parts)) && statSync(join(...parts)).isFile()
const ifFolder = (path: string) => (existsSync(path) && statSync(path).isDirectory() ? path : undefined)

// A timer holds no more than this.
export const millisecondsOf = (seconds: number) => Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1)

/** The agent's, and those of its separate verifiers. */
export const environmentsOf = ({ environment, steps }: Task) => [
  environment,
  ...steps.flatMap(({ verifier }) => verifier.environment ?? []),
]

export function stepNamed({ steps }: Task, name: string | undefined): TaskStep {
  const step = steps.find((each) => each.name === name)
  if (!step) throw new CannotRunError(`Step ${name} is no longer in the task.`)
  return step
}

export function readTask(root: string): Task {
  const config = readConfig(configIn(root))
  const names = config.steps.map(({ name }) => name.normalize().toLowerCase())
  const twice = config.steps.find((_, index) => names.indexOf(names[index] ?? '') < index)
  if (twice) throw new InputError(`${configIn(root)} has two steps named ${twice.name}. Rename one.`)
  const folder = join(root, 'environment')
  const isGiven = !isFile(folder, 'Dockerfile') && namesIn(folder).length > 0
  const environment = { ...environmentOf(config.environment, folder), given: isGiven ? folder : undefined }
  const task = { root, name: config.task?.name ?? basename(root), config, environment }
  const steps = config.steps.map((table) => stepOf(task, table, join(root, 'steps', table.name)))
  return { ...task, steps: steps.length > 0 ? steps : [stepOf(task, onlyStep('1'), root)] }
}

function environmentOf(table: EnvironmentTable, folder: string, name = table.docker_image): TaskEnvironment {
  const { workdir, env, healthcheck, allow_internet: isOpen } = table
  const context = isFile(folder, 'Dockerfile') ? folder : undefined
  const source = { name: name || undefined, context, timeoutMs: millisecondsOf(table.build_timeout_sec) }
  return { source, workdir, env, healthcheck, reach: reachOf(table) ?? (isOpen === false ? [] : 'public') }
}

function reachOf(table: Pick<EnvironmentTable, 'network_mode' | 'allowed_hosts'>): Reach | undefined {
  const { network_mode: mode, allowed_hosts: hosts = [] } = table
  return mode && (mode === 'public' ? mode : hosts.map((host) => host.trim().toLowerCase().replace(/\.$/, '')))
}

function stepOf(task: Omit<Task, 'steps'>, table: StepTable, folder: string): TaskStep {
  const { root, config, environment } = task
  const instruction = join(folder, 'instruction.md')
  if (!isFile(instruction)) throw new InputError(`${instruction} is missing. Write the request there.`)
  const solution = ifFolder(join(folder, 'solution')) ?? join(root, 'solution')
  const timeout = table.agent.timeout_sec ?? config.agent.timeout_sec
  return {
    name: table.name,
    instruction: withoutCanary(plainText(decodeText(readFileSync(instruction)))),
    workdir: folder === root ? undefined : ifFolder(join(folder, 'workdir')),
    solution: isFile(solution, 'solve.sh') ? solution : undefined,
    healthcheck: table.healthcheck,
    agent: {
      user: table.agent.user ?? config.agent.user,
      timeoutMs: timeout ? millisecondsOf(timeout) : undefined,
      reach: reachOf(table.agent) ?? reachOf(config.agent) ?? environment.reach,
    },
    verifier: verifierOf(task, table, folder),
    artifacts: [...config.artifacts, ...table.artifacts],
    minReward: table.min_reward,
  }
}

function verifierOf(task: Omit<Task, 'steps'>, { verifier: own }: StepTable, folder: string): Verifier {
  const { root, config } = task
  const usual = config.verifier
  const modeOf = (table: typeof own) => table.environment_mode ?? (table.environment && 'separate')
  const isSeparate = (modeOf(own) ?? modeOf(usual)) === 'separate'
  const places = [
    { name: own.environment?.docker_image, tests: join(folder, 'tests') },
    { name: usual.environment?.docker_image, tests: join(root, 'tests') },
  ].slice(folder === root ? 1 : 0)
  const image = isSeparate ? places.find(({ name, tests }) => name || isFile(tests, 'Dockerfile')) : undefined
  const table = own.environment ?? usual.environment ?? config.environment
  const separate = image
    ? environmentOf(table, image.tests, image.name ?? '')
    : environmentOf(table, join(root, 'environment'), config.environment.docker_image ?? '')
  const tests = places.flatMap((place) => ifFolder(place.tests) ?? []).reverse()
  if (!image && !tests.some((each) => isFile(each, 'test.sh')))
    throw new InputError(`${join(folder, 'tests/test.sh')} is missing, so nothing could give a reward. Write it.`)
  return {
    environment: isSeparate ? separate : undefined,
    tests,
    isBundled: image !== undefined,
    user: own.user ?? usual.user,
    timeoutMs: millisecondsOf(own.timeout_sec ?? usual.timeout_sec ?? 600),
    env: { ...usual.env, ...own.env },
    reach: reachOf(own) ?? reachOf(usual) ?? (isSeparate ? separate : task.environment).reach,
    collect: [...usual.collect, ...own.collect],
  }
}

/** A canary marks a text as one to keep out of training data, and is no part of the request. */
function withoutCanary(text: string): string {
  const lines = text.split(/\r?\n/)
  const first = lines.findIndex((line) => !/^(<!--.*canary.*-->|#.*canary.*)$/i.test(line.trim()))
  return first === -1
    ? ''
    : lines
        .slice(first)
        .join('\n')
        .replace(/^\s*\n/, '')
        .trimEnd()
}
