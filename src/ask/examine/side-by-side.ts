import pLimit from 'p-limit'
import type { Agent } from '../../agents/index.js'
import { ConsultingWorkspace } from '../../engine/index.js'
import { fixedPortOf } from '../../environment/index.js'
import { type ExaminerCall, ExaminerUnavailable } from '../../examiner/index.js'
import type { Step } from '../../plan/index.js'
import type { Usage } from '../../store/index.js'
import { CannotRunError, count, Interrupted, isOperationalError, messageOf } from '../../support/index.js'
import { SharedBudget } from './budget.js'
import type { Session } from './session.js'

/** Waits for a workspace and for room in the budget, and then lets `talk` call the agent. */
export type WithAgent = <T>(talk: (call: ExaminerCall) => Promise<T>) => Promise<T>

export interface SideBySideResult {
  /** In the order in which the steps were given. */
  failures: { step: string; message: string }[]
  usage: Usage
}

const noCost = 'This examiner reports no cost, so the budget cannot stop it.'
const defaultJobs = 4
const defaultTimeoutMs = 15 * 60_000

/** Does `work` for each step, foundations first. What goes wrong for one step does not stop the others. */
export async function forEachStep(
  session: Session,
  agent: Agent,
  steps: Step[],
  work: (step: Step, withAgent: WithAgent) => Promise<void>,
): Promise<SideBySideResult> {
  const { context, trial, mask, flags, progress } = session
  const { runtime, chain, start, startFiles } = context
  const { settings } = chain
  const warn = (message: string) => progress.onProgress?.({ type: 'warning', message: mask(message) })
  const limit = flags.budget ?? settings.budget
  const budget = new SharedBudget(agent.isOpaque ? undefined : limit, settings.prices)
  if (limit !== undefined && agent.isOpaque) warn(noCost)
  const fixedPort = Object.entries(settings.services).find(([, service]) => fixedPortOf(service))?.[0]
  if (fixedPort && steps.length > 1 && flags.jobs !== 1)
    warn(`The service ${fixedPort} has a fixed port, so steps are examined one at a time. Have it listen on $PORT.`)
  const inSlot = pLimit(fixedPort ? 1 : (flags.jobs ?? defaultJobs))
  const idle: ConsultingWorkspace[] = []
  const running = new Set<string>()
  const errors = new Map<Step, unknown>()
  let unavailable: ExaminerUnavailable | undefined
  let hasAnswered = false
  let doneCount = 0

  const showProgress = () => {
    const activity = running.size > 0 ? `examining step ${[...running].join(', ')}` : 'trying the inputs'
    progress.onProgress?.({ type: 'doing', activity, place: `${doneCount} of ${count(steps.length, 'step')} done` })
  }

  const callAgent = async <T>(
    step: Step,
    onUsage: ExaminerCall['onUsage'],
    talk: (call: ExaminerCall) => Promise<T>,
  ) => {
    if (runtime.signal.aborted) throw new Interrupted()
    if (unavailable) throw unavailable
    if (budget.whySpent) throw new CannotRunError(budget.whySpent)
    const consulting = idle.pop() ?? new ConsultingWorkspace(runtime, start.ignores)
    const limits = { timeoutMs: flags.timeoutMs ?? defaultTimeoutMs, budgetLeft: () => budget.left, onUsage }
    const call = () =>
      talk({ ...limits, onReady: showProgress, agent, consulting, settings, mask, step: step.id, files: startFiles })
    const callAlone = async () => {
      await context.installations.services?.close()
      return call()
    }
    running.add(step.id)
    showProgress()
    try {
      const answer = await (fixedPort ? trial.exclusively(callAlone) : call())
      hasAnswered = true
      return answer
    } catch (error) {
      if (error instanceof ExaminerUnavailable) unavailable ??= error
      throw error
    } finally {
      running.delete(step.id)
      idle.push(consulting)
    }
  }

  // A project that does not install is found out before anything is paid for.
  const buildFailure = await trial.start()
  if (buildFailure) warn(`The build fails on today's code, so inputs may too: it ${buildFailure}`)
  const runStep = async (step: Step) => {
    const withAgent: WithAgent = (talk) => inSlot(() => budget.spend((onUsage) => callAgent(step, onUsage, talk)))
    await work(step, withAgent).catch((error) => errors.set(step, error))
    doneCount++
    showProgress()
  }
  await Promise.all(steps.toSorted((a, b) => Number(b.foundation) - Number(a.foundation)).map(runStep))
  for (const consulting of idle) consulting[Symbol.dispose]()

  if (runtime.signal.aborted) throw new Interrupted()
  for (const error of errors.values()) if (!isOperationalError(error)) throw error
  const isUnreported = hasAnswered && Object.keys(budget.usage).every((name) => name === 'calls')
  if (budget.limit !== undefined && isUnreported) warn(noCost)
  const failed = steps.filter((step) => errors.has(step))
  return {
    failures: failed.map((step) => ({ step: step.id, message: mask(messageOf(errors.get(step))) })),
    usage: budget.usage,
  }
}
