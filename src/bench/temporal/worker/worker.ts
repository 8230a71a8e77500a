import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import type { BundleOptions, Logger } from '@temporalio/worker'
import type { Progress } from '../../../engine/index.js'
import { createAgentMask } from '../../../project/index.js'
import { requireSandboxOnMachine, type SandboxChoice } from '../../../sandbox/index.js'
import { type PlannedAttempt, stateFolder } from '../../../store/index.js'
import {
  assetPath,
  CannotRunError,
  hashOf,
  InputError,
  Interrupted,
  isOperationalError,
  messageOf,
} from '../../../support/index.js'
import type { TemporalServer } from '../../config/design.js'
import {
  type ActivityResult,
  type AgentQueryResult,
  activityInput,
  agentQuery,
  parseMessage,
  workflowInput,
} from '../messages.js'
import { activityContext, loadSdk, requireFromWorker } from '../sdk.js'
import { connect, describeCause, ownIdentity, resolveServer, type ServerSettings } from '../server.js'
import { StorageError } from '../storage/storage.js'
import { WorkerCache } from './worker-cache.js'

export interface WorkerOptions extends SandboxChoice {
  jobs: number
  /** Stops the worker. Its steps go to the others. */
  signal: AbortSignal
  onReady(server: { address: string; queue: string }): void
  onProgress(progress: Progress): void
}

/** A stop reaches a worker in the answer to a heartbeat. */
const longestHeartbeatMs = 2000

/** Performs the steps that a Temporal server hands out, until it is stopped. */
export async function runWorker(given: TemporalServer, options: WorkerOptions): Promise<void> {
  const server = resolveServer(given)
  await requireSandboxOnMachine(stateFolder(), options)
  const { Runtime, DefaultLogger } = loadSdk('worker')
  await (await connect(server)).close()
  const logger = new DefaultLogger('ERROR', ({ message, meta }) =>
    options.onProgress({ type: 'warning', message: `Temporal: ${message} ${describeCause(meta?.error ?? '')}` }),
  )
  const code = await bundleWorkflows(logger)
  const cache = new WorkerCache(options.jobs, given.tlsKey ? [resolve(given.tlsKey)] : [], options)
  const telemetryOptions = { logging: { filter: 'ERROR', forward: {} } }
  const runtime = Runtime.install({ logger, shutdownSignals: [], telemetryOptions })
  try {
    await poll(server, cache, code, options)
  } finally {
    // It would keep the process alive.
    await runtime.shutdown()
    cache.close()
  }
}

async function poll(server: ServerSettings, cache: WorkerCache, code: string, options: WorkerOptions): Promise<void> {
  const workflowBundle = { code }
  const { jobs, signal } = options
  const { NativeConnection, Worker } = loadSdk('worker')
  const connection = await NativeConnection.connect(server.connectionOptions).catch((error) => {
    throw new CannotRunError(`The worker could not connect to ${server.address}. ${describeCause(error)}`)
  })
  // Each open poll of a frozen worker swallows a task until that times out, so there are few, and none is sticky.
  const common = { connection, namespace: server.namespace, identity: ownIdentity(jobs), maxCachedWorkflows: 0 }
  const workers = [
    await Worker.create({ ...common, taskQueue: server.queue, workflowBundle, maxConcurrentWorkflowTaskPolls: 1 }),
    await Worker.create({
      ...common,
      taskQueue: server.stepQueue,
      activities: createActivities(cache, options),
      maxConcurrentActivityTaskExecutions: jobs,
      maxConcurrentActivityTaskPolls: 1,
      maxHeartbeatThrottleInterval: longestHeartbeatMs,
    }),
  ]
  const stop = () => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown()
  }
  const running = workers.map((worker) => worker.run().finally(stop))
  signal.addEventListener('abort', stop)
  if (signal.aborted) stop()
  else options.onReady(server)
  const failure = (await Promise.allSettled(running)).find((result) => result.status === 'rejected')
  await connection.close()
  if (failure) throw new CannotRunError(`The worker has stopped. Start it again. ${describeCause(failure.reason)}`)
}

/** assets/temporal/workflows.js calls these by name. */
function createActivities(cache: WorkerCache, options: WorkerOptions) {
  return {
    meet: (query: unknown) => withHeartbeats(options, () => answerAgentQuery(cache, query)).catch(failureResult),
    step: (workflow: unknown, activity: unknown) =>
      withHeartbeats(options, (signal, tries) => runStep(cache, { workflow, activity, tries }, { ...options, signal })),
  }
}

async function answerAgentQuery(cache: WorkerCache, query: unknown): Promise<AgentQueryResult> {
  const configs = await cache.inspectAgent(parseMessage(agentQuery, query))
  const inspected = configs.map(({ record, model, scripted, lent, agent }) => {
    return { record, model, scripted, lent, isOpaque: agent?.isOpaque }
  })
  return { entrants: inspected }
}

async function runStep(
  cache: WorkerCache,
  given: { workflow: unknown; activity: unknown; tries: number },
  options: WorkerOptions,
): Promise<Partial<ActivityResult>> {
  const warnings = new Set<string>()
  let attempt: PlannedAttempt | undefined
  const onProgress = (progress: Progress) => {
    if (progress.type === 'warning') warnings.add(createAgentMask({})(progress.message))
    options.onProgress({ ...progress, attempt })
  }
  try {
    const workflow = parseMessage(workflowInput, given.workflow)
    const activity = parseMessage(activityInput, given.activity)
    attempt = workflow.planned
    await cache.runActivity(workflow, activity, given.tries, { signal: options.signal, onProgress })
    return { warnings: [...warnings] }
  } catch (error) {
    const failure = failureResult(error)
    if (attempt) options.onProgress({ type: 'warning', message: `${attempt.id}: ${messageOf(error)}` })
    // Temporal tries again what is thrown, and another worker may do better.
    if (error instanceof StorageError) throw new Error(failure.error)
    return failure
  }
}

async function withHeartbeats<T>(options: WorkerOptions, work: (signal: AbortSignal, tries: number) => Promise<T>) {
  const context = activityContext()
  const signal = AbortSignal.any([context.cancellationSignal, options.signal])
  setMaxListeners(0, signal)
  const everyMs = Math.min((context.info.heartbeatTimeoutMs ?? longestHeartbeatMs) / 5, longestHeartbeatMs)
  const heartbeats = setInterval(() => context.heartbeat(), everyMs)
  try {
    return await work(signal, context.info.attempt)
  } finally {
    clearInterval(heartbeats)
  }
}

function failureResult(error: unknown): { error: string; isInput: boolean } {
  if (error instanceof Interrupted) throw error
  const isInput = error instanceof InputError
  const message =
    isInput || isOperationalError(error) ? messageOf(error) : `This is a bug in tieoff. ${(error as Error).stack}`
  return { error: `On the worker ${hostname()}: ${createAgentMask({})(message)}`, isInput }
}

/** Webpack takes seconds, so its output is kept for the next start. */
async function bundleWorkflows(logger: Logger): Promise<string> {
  const workflowsPath = assetPath('temporal/workflows.js')
  const { version } = requireFromWorker()('@temporalio/workflow/package.json')
  const path = join(stateFolder(), 'workflows', `${hashOf([version, readFileSync(workflowsPath, 'utf8')])}.js`)
  if (existsSync(path)) return readFileSync(path, 'utf8')
  // The workflows lie with tieoff, and their imports wherever the worker's package was installed.
  const beside = requireFromWorker().resolve.paths('@temporalio/workflow') ?? []
  const webpackConfigHook: BundleOptions['webpackConfigHook'] = (config) => ({
    ...config,
    resolve: { ...config.resolve, modules: [...(config.resolve?.modules ?? []), ...beside] },
  })
  const { code } = await loadSdk('worker')
    .bundleWorkflowCode({ workflowsPath, logger, webpackConfigHook })
    .catch((error) => {
      throw new CannotRunError(
        `Temporal could not bundle the workflows. Install its packages again. ${describeCause(error)}`,
      )
    })
  const draft = `${path}.${randomUUID()}`
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  writeFileSync(draft, code, { flush: true })
  renameSync(draft, path)
  return code
}
