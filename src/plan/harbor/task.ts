import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { ImageSource } from '../../environment/index.js'
import { CannotRunError, decodeText, InputError, isFile, isFolder, listFolder, plainText } from '../../support/index.js'
import {
  type CollectCommand,
  type EnvironmentTable,
  type HarborArtifact,
  type HarborConfig,
  type HarborHealthCheck,
  onlyStep,
  readHarborConfig,
  type StepTable,
} from './config.js'

/** Every host, or only these. */
export type AllowedHosts = 'public' | string[]

export interface HarborEnvironment {
  source: ImageSource
  /** A folder to copy into the working folder. A task with no Dockerfile uses it in place of COPY. */
  given?: string
  workdir?: string
  env: Record<string, string>
  allowedHosts: AllowedHosts
  healthcheck?: HarborHealthCheck
}

export interface HarborVerifier {
  /** Absent for one that shares the agent's. */
  environment?: HarborEnvironment
  /** The folders that make up /tests, in order. */
  tests: string[]
  /** Whether its image holds /tests already. */
  isBundled: boolean
  user?: string
  timeoutMs: number
  env: Record<string, string>
  allowedHosts: AllowedHosts
  collect: CollectCommand[]
}

export interface HarborStep {
  name: string
  instruction: string
  /** The folders that it has, of `workdir/` and `solution/`. */
  workdir?: string
  solution?: string
  healthcheck?: HarborHealthCheck
  agent: { user?: string; timeoutMs?: number; allowedHosts: AllowedHosts }
  verifier: HarborVerifier
  artifacts: HarborArtifact[]
  minReward?: Record<string, number>
}

/** A task in Harbor's format, with all that a step inherits filled in. Paths are absolute. */
export interface HarborTask {
  root: string
  name: string
  config: HarborConfig
  environment: HarborEnvironment
  steps: HarborStep[]
}

export const harborConfigPath = (folder: string) => join(folder, 'task.toml')
export const isHarborTask = (folder: string) => existsSync(harborConfigPath(folder))

const ifFolder = (path: string) => (isFolder(path) ? path : undefined)

// Node's timers overflow above 2 ** 31 - 1.
export const secondsToMs = (seconds: number) => Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1)

/** The agent's, and those of its separate verifiers. */
export const environmentsOf = ({ environment, steps }: HarborTask) => [
  environment,
  ...steps.flatMap(({ verifier }) => verifier.environment ?? []),
]

export function stepNamed({ steps }: HarborTask, name: string | undefined): HarborStep {
  const step = steps.find((each) => each.name === name)
  if (!step) throw new CannotRunError(`Step ${name} is no longer in the task.`)
  return step
}

export function readHarborTask(root: string): HarborTask {
  const config = readHarborConfig(harborConfigPath(root))
  const names = config.steps.map(({ name }) => name.normalize().toLowerCase())
  const twice = config.steps.find((_, index) => names.indexOf(names[index] ?? '') < index)
  if (twice) throw new InputError(`${harborConfigPath(root)} has two steps named ${twice.name}. Rename one.`)
  const folder = join(root, 'environment')
  const isGiven = !isFile(join(folder, 'Dockerfile')) && listFolder(folder).length > 0
  const environment = { ...readEnvironment(config.environment, folder), given: isGiven ? folder : undefined }
  const task = { root, name: config.task?.name ?? basename(root), config, environment }
  const steps = config.steps.map((table) => readStep(task, table, join(root, 'steps', table.name)))
  return { ...task, steps: steps.length > 0 ? steps : [readStep(task, onlyStep('1'), root)] }
}

function readEnvironment(table: EnvironmentTable, folder: string, name = table.docker_image): HarborEnvironment {
  const { workdir, env, healthcheck, allow_internet: isOpen } = table
  const context = isFile(join(folder, 'Dockerfile')) ? folder : undefined
  const source = { name: name || undefined, context, timeoutMs: secondsToMs(table.build_timeout_sec) }
  const allowedHosts = allowedHostsOf(table) ?? (isOpen === false ? [] : 'public')
  return { source, workdir, env, healthcheck, allowedHosts }
}

function allowedHostsOf(table: Pick<EnvironmentTable, 'network_mode' | 'allowed_hosts'>): AllowedHosts | undefined {
  const { network_mode: mode, allowed_hosts: hosts = [] } = table
  return mode && (mode === 'public' ? mode : hosts.map((host) => host.trim().toLowerCase().replace(/\.$/, '')))
}

function readStep(task: Omit<HarborTask, 'steps'>, table: StepTable, folder: string): HarborStep {
  const { root, config, environment } = task
  const instruction = join(folder, 'instruction.md')
  if (!isFile(instruction)) throw new InputError(`${instruction} is missing. Write the request there.`)
  const solution = ifFolder(join(folder, 'solution')) ?? join(root, 'solution')
  const timeout = table.agent.timeout_sec ?? config.agent.timeout_sec
  return {
    name: table.name,
    instruction: withoutTrainingMarker(plainText(decodeText(readFileSync(instruction)))),
    workdir: folder === root ? undefined : ifFolder(join(folder, 'workdir')),
    solution: isFile(join(solution, 'solve.sh')) ? solution : undefined,
    healthcheck: table.healthcheck,
    agent: {
      user: table.agent.user ?? config.agent.user,
      timeoutMs: timeout ? secondsToMs(timeout) : undefined,
      allowedHosts: allowedHostsOf(table.agent) ?? allowedHostsOf(config.agent) ?? environment.allowedHosts,
    },
    verifier: readVerifier(task, table, folder),
    artifacts: [...config.artifacts, ...table.artifacts],
    minReward: table.min_reward,
  }
}

function readVerifier(task: Omit<HarborTask, 'steps'>, { verifier: own }: StepTable, folder: string): HarborVerifier {
  const { root, config } = task
  const taskWide = config.verifier
  const modeOf = (table: typeof own) => table.environment_mode ?? (table.environment && 'separate')
  const isSeparate = (modeOf(own) ?? modeOf(taskWide)) === 'separate'
  const testSources = [
    { name: own.environment?.docker_image, tests: join(folder, 'tests') },
    { name: taskWide.environment?.docker_image, tests: join(root, 'tests') },
  ].slice(folder === root ? 1 : 0)
  const image = isSeparate
    ? testSources.find(({ name, tests }) => name || isFile(join(tests, 'Dockerfile')))
    : undefined
  const table = own.environment ?? taskWide.environment ?? config.environment
  const separate = image
    ? readEnvironment(table, image.tests, image.name ?? '')
    : readEnvironment(table, join(root, 'environment'), config.environment.docker_image ?? '')
  const environment = isSeparate ? separate : undefined
  const tests = testSources.flatMap((source) => ifFolder(source.tests) ?? []).reverse()
  if (!image && !tests.some((each) => isFile(join(each, 'test.sh'))))
    throw new InputError(`${join(folder, 'tests/test.sh')} is missing, so nothing could give a reward. Write it.`)
  return {
    environment,
    tests,
    isBundled: image !== undefined,
    user: own.user ?? taskWide.user,
    timeoutMs: secondsToMs(own.timeout_sec ?? taskWide.timeout_sec ?? 600),
    env: { ...taskWide.env, ...own.env },
    allowedHosts: allowedHostsOf(own) ?? allowedHostsOf(taskWide) ?? (environment ?? task.environment).allowedHosts,
    collect: [...taskWide.collect, ...own.collect],
  }
}

/** A first line that says "canary" asks for the text to be kept out of training data. It is no part of the request. */
function withoutTrainingMarker(text: string): string {
  const lines = text.split(/\r?\n/)
  const first = lines.findIndex((line) => !/^(<!--.*canary.*-->|#.*canary.*)$/i.test(line.trim()))
  if (first === -1) return ''
  const rest = lines.slice(first).join('\n')
  return rest.replace(/^\s*\n/, '').trimEnd()
}
