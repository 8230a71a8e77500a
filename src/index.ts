import {
  type AskFlags,
  type AskResult,
  answerQuestion,
  askPlan,
  type PinnedResult,
  pinResults,
  type Reply,
  type SavedAnswer,
  summarizeAsking,
} from './ask/index.js'
import { type Flags, findPlan } from './project/index.js'
import { readStepDiff, type StepDiff, type Summary, summarizeMasked } from './report/index.js'
import {
  answerStep,
  approveSteps,
  findRun,
  openStep,
  readRun,
  rejectStep,
  resumeRun,
  startRun,
  summarizeVerification,
  type TakeResult,
  takeRun,
  verifyStep,
} from './run/index.js'
import type { SandboxChoice } from './sandbox/index.js'

export type { Outcome, Progress, Status } from './engine/index.js'
export type { Chain, Check, Settings, Step } from './plan/index.js'
export { type Plan, type PlanProblem, readPlan } from './plan/index.js'
export type { RoundSummary, StepSummary, Summary, UsageSummary } from './report/index.js'
export type { Failure } from './store/index.js'
export { CannotRunError, InputError } from './support/index.js'
export type { Report, TestResult } from './test-results/index.js'
export { readReport } from './test-results/index.js'
export { audit, bench, exportAtif, exportHarbor, measure, mine, qa, record, replay } from './tools.js'
export type { AskFlags, AskResult, PinnedResult, Reply, SavedAnswer, StepDiff, TakeResult }

/** `cwd` is any folder of the repository (default: the current one). `signal` stops the work in good order. */
export interface Where {
  cwd?: string
  signal?: AbortSignal
}

/** `plan` defaults to `CHAIN.md`. */
export interface InPlan extends Where {
  plan?: string
  from?: string
}

/** `run` defaults to the repository's latest. */
export interface InRun extends Where {
  run?: string
}

export type RunFlags = Omit<Flags, 'onFinish' | 'attended'> & SandboxChoice

const findRunFolder = ({ cwd = process.cwd(), run }: InRun) => findRun(cwd, run)

export async function run({ cwd = process.cwd(), plan: path, signal, ...flags }: InPlan & RunFlags): Promise<Summary> {
  const { root, plan } = await findPlan(cwd, path)
  return summarizeMasked(await startRun(root, plan, flags, { signal }))
}

export async function resume(options: InRun & RunFlags = {}): Promise<Summary> {
  return summarizeMasked(await resumeRun(await findRunFolder(options), options, { signal: options.signal }))
}

export async function status(options: InRun = {}): Promise<Summary> {
  return summarizeMasked(readRun(await findRunFolder(options)))
}

export async function approve(steps: string | string[], options: InRun = {}): Promise<Summary> {
  return summarizeMasked(await approveSteps(await findRunFolder(options), [steps].flat()))
}

export async function approveAll(options: InRun = {}): Promise<Summary> {
  return summarizeMasked(await approveSteps(await findRunFolder(options), 'all'))
}

/** Has the examiner write questions and probes, and gives the questions that are open. */
export async function ask({
  cwd = process.cwd(),
  plan: path,
  signal,
  ...flags
}: Omit<InPlan, 'from'> & AskFlags = {}): Promise<AskResult> {
  const { root, plan } = await findPlan(cwd, path)
  return summarizeAsking(await askPlan(root, plan, flags, { signal }))
}

/** Answers what the working agent has asked at a step. */
export function answer(step: string, text: string, options?: InRun): Promise<Summary>
/** Answers one of the examiner's questions. */
export function answer(id: string, reply: Reply, options?: InRun & { plan?: string }): Promise<SavedAnswer>
export async function answer(id: string, reply: string | Reply, options: InRun & { plan?: string } = {}) {
  if (typeof reply !== 'string') return answerQuestion(options.cwd ?? process.cwd(), id, reply, options)
  return summarizeMasked(await answerStep(await findRunFolder(options), id, reply))
}

export async function pin(
  ids: string | string[],
  options: InRun & { before?: boolean } = {},
): Promise<{ pinned: PinnedResult[] }> {
  return { pinned: await pinResults(await findRunFolder(options), [ids].flat(), options) }
}

export async function reject(step: string, reason: string, options: InRun = {}): Promise<Summary> {
  return summarizeMasked(await rejectStep(await findRunFolder(options), step, reason))
}

export async function diff(step: string, options: InRun = {}): Promise<StepDiff> {
  const folder = await findRunFolder(options)
  return (await readStepDiff(folder, step)).diff
}

export async function take(options: InRun & { withTests?: boolean } = {}): Promise<TakeResult> {
  return takeRun(await findRunFolder(options), { withTests: options.withTests, signal: options.signal })
}

export async function open(step: string, options: InRun = {}): Promise<{ path: string }> {
  return { path: await openStep(await findRunFolder(options), step, { signal: options.signal }) }
}

export async function verify(step: string, { cwd = process.cwd(), plan: path, from, signal }: InPlan = {}) {
  const { root, plan } = await findPlan(cwd, path)
  return summarizeVerification(await verifyStep(root, plan, step, { from }, { signal }))
}
