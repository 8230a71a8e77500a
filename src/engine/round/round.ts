import { setTimeout as sleep } from 'node:timers/promises'
import { type ServiceInstance, variablePrefixOf } from '../../environment/index.js'
import { startsUnrunnable } from '../../grading/index.js'
import { GitWorkTree } from '../../store/index.js'
import { CannotRunError, Interrupted } from '../../support/index.js'
import { type Attempt, type AttemptWithAgent, plannedStep, workspaceHistory } from '../attempt.js'
import { whileRepeatingPrecheck } from '../checks-before-work.js'
import { saveWork } from '../commit-work.js'
import { findLooseEnds, storedLeftOutFiles } from '../loose-ends.js'
import type { CallAction } from '../next.js'
import { ensureUntampered } from '../recorder.js'
import { withoutSealedPaths } from '../sealed-files.js'
import { openRound, stateOfStep } from '../state.js'
import { writeBrief, writeBriefUpdate } from './brief/brief.js'
import { callAgent } from './call-agent.js'
import { type ClosingMessage, type EndedTurn, readClosingMessage } from './closing/closing-message.js'
import { buildPrompt } from './prompt.js'

const firstBackOffMs = 5000
const longestBackOffMs = 15 * 60_000

/** Prepares the workspace, calls the agent, and records what it left. */
export async function runRound(attempt: AttemptWithAgent, action: CallAction): Promise<void> {
  const { recorder, context, workspace, agent } = attempt
  const { store, signal } = context.runtime
  const { step, base, round } = action
  await waitUntil(attempt, action.notBefore)
  await prepareWorkspace(attempt, action)
  const {
    reply: given,
    cause,
    testRun,
  } = await withServices(attempt, async (notice) => {
    const called = await promptAgent(attempt, action, agent.resumes ? action.conversation : undefined, notice)
    // An agent that has lost its conversation is asked again in a new one.
    const isLost = called.reply.kind === 'error' && called.reply.lostConversation
    return isLost ? promptAgent(attempt, action, undefined, notice) : called
  })
  const { conversation } = given
  ensureUntampered(attempt)
  const reply =
    given.kind === 'error' && given.ifAbleToEdit && (await hasEverEdited(attempt, action)) ? given.ifAbleToEdit : given

  if (signal.aborted || reply.kind === 'error') {
    await abandonRound(attempt, action, conversation)
    throw reply.kind === 'error' && !signal.aborted ? new CannotRunError(reply.message) : new Interrupted()
  }
  const snapshot = await workspace.workTree.snapshot()
  const tree = await withoutSealedPaths(attempt.project, store, base, snapshot)
  const ref =
    tree === snapshot ? undefined : await saveWork(attempt, step, base, snapshot, 'it has files at sealed paths')
  if (reply.kind === 'limited') {
    const waitMs = rateLimitWait(attempt, step, reply.resetAt)
    return recorder.record({ type: 'limited', step, tree, message: reply.message, waitMs, conversation })
  }
  const stepState = stateOfStep(recorder.state, step)
  const work = { base, tree, since: stepState.pendingRound?.since }
  const looseEnds = await findLooseEnds(store, stepState, work, whereToFindLeftOut(attempt))
  const said = readRoundMessage(attempt, action, {
    message: reply.claim,
    ending: cause ?? reply.ending,
    asked: reply.asked,
    hasChanged: tree !== (stepState.work?.tree ?? action.prepared),
    mayHaveLogs: agent.isOpaque,
  })
  // Work with a question is not graded, so nothing else would save it.
  const isUnfinished = said.question !== undefined && tree !== base
  const unfinishedRef = isUnfinished ? await saveWork(attempt, step, base, tree, 'it waits for an answer') : undefined
  const left = { base, tree, ...looseEnds, ref, unfinishedRef }
  recorder.record({ type: 'round-ended', step, round, ...left, ...said, testRun, conversation })
}

/** An agent that has changed files, by any means, is refused only some edits. That is no reason to stop the run. */
async function hasEverEdited({ recorder, workspace }: Attempt, { prepared }: CallAction): Promise<boolean> {
  return recorder.state.kept.length > 0 || (await workspace.workTree.snapshot()) !== prepared
}

/** A benchmark delivers no branch and is scored by its hidden tests alone, so it looks for no left-out files. */
function whereToFindLeftOut({ workspace: { workTree }, commits, project }: Attempt) {
  if (!commits || project.plan.folder || !(workTree instanceof GitWorkTree)) return undefined
  return { folder: workTree.folder, excluded: workTree.excluded }
}

/** Saves whatever an unfinished round left, so that it can start again without losing anything. */
export async function abandonRound(
  attempt: Attempt,
  { step, base, tree }: Pick<CallAction, 'step' | 'base' | 'tree'>,
  conversation?: string,
): Promise<void> {
  const left = await attempt.workspace.workTree.snapshot()
  const ref = left === tree ? undefined : await saveWork(attempt, step, base, left, 'the round was cut short')
  attempt.recorder.record({ type: 'round-abandoned', step, ref, conversation })
}

async function prepareWorkspace({ workspace, recorder }: Attempt, action: CallAction): Promise<void> {
  const { base, tree, prepared, roundContext } = action
  const history = workspaceHistory(recorder.state, base)
  const failure = await workspace.prepare(tree, history, storedLeftOutFiles(roundContext.leftOut))
  // Unfinished work may well have broken `setup`: that is for the agent to mend.
  const isAgentsFault = tree !== prepared || startsUnrunnable({ base, kept: recorder.state.kept })
  if (failure && (!isAgentsFault || failure.isOutage))
    throw new CannotRunError(`The plan's setup failed in the workspace: ${failure.message}`)
}

function promptAgent(attempt: AttemptWithAgent, action: CallAction, conversation: string | undefined, notice: string) {
  const prompt = startRound(attempt, action, conversation !== undefined, notice)
  const call = callAgent(attempt, { prompt, step: action.step, round: action.round, conversation })
  return whileRepeatingPrecheck(attempt, action, call)
}

/** Records that a round begins, and returns its prompt. Only a `resumed` conversation may go without the request. */
export function startRound(attempt: Attempt, action: CallAction, resumed?: boolean, notice = ''): string {
  const { recorder } = attempt
  const { step, base, tree, round, roundContext } = action
  const knowsRequest = roundContext.knowsRequest && resumed === true
  const writeBackground = knowsRequest ? writeBriefUpdate : writeBrief
  const background = roundContext.hasPerson ? writeBackground(attempt, step) : undefined
  const promptContext = { ...roundContext, knowsRequest, background }
  const { request } = plannedStep(attempt, step)
  const { text, feedback } = buildPrompt(request, step, promptContext, recorder.state.launch.policy.feedback)
  const prompt = notice ? `${text}\n${notice}\n` : text
  recorder.record({ type: 'round-started', step, base, tree, round, prompt, feedback, resumed })
  return prompt
}

/** Reads the last message of a step's open round. */
export function readRoundMessage(
  { recorder: { state, journal } }: Attempt,
  { step, roundContext }: CallAction,
  turn: Omit<EndedTurn, 'prompt' | 'hasPerson'>,
): ClosingMessage {
  const prompt = openRound(state, step)?.prompt ?? ''
  return readClosingMessage({ ...turn, prompt, hasPerson: roundContext.hasPerson }, journal.mask)
}

function rateLimitWait({ recorder }: Attempt, step: string, resetAt: Date | undefined): number {
  const times = stateOfStep(recorder.state, step).pendingRound?.paused?.times ?? 0
  const backOff = Math.min(firstBackOffMs * 2 ** times, longestBackOffMs)
  // If waiting for the stated reset has not helped, the back-off applies too, so that this is never a tight loop.
  return resetAt ? Math.max(resetAt.getTime() - Date.now() + 1000, times === 0 ? 1000 : backOff) : backOff
}

async function waitUntil({ context: { runtime } }: Attempt, time = 0): Promise<void> {
  // By the clock and in short sleeps, because timers stand still while a machine sleeps.
  while (Date.now() < time && !runtime.signal.aborted) {
    runtime.onActivity(`waiting until ${new Date(time).toLocaleTimeString()}`)
    await sleep(Math.min(time - Date.now(), 30_000), undefined, { signal: runtime.signal }).catch(() => {})
  }
  if (runtime.signal.aborted) throw new Interrupted()
}

/** Runs a round with services of the agent's own, and none of the grader's. `notice` tells the agent of them. */
async function withServices<T>(attempt: Attempt, run: (notice: string) => Promise<T>): Promise<T> {
  const { context, workspace } = attempt
  if (!workspace.serve) return run('')
  const { services: planned, build, checkTimeoutMs } = context.chain.settings
  await context.installations.services?.close()
  const services = await workspace.serve(planned, build, checkTimeoutMs)
  try {
    const lead = 'These services were started for you, with data of their own. They do not restart when you edit.'
    return await run(services.all.length === 0 ? '' : [lead, ...services.all.map(describeService)].join('\n'))
  } finally {
    await services.close()
  }
}

function describeService({ name, service, failure, isUp }: ServiceInstance): string {
  const prefix = variablePrefixOf(name)
  const address = `- ${name}: $${prefix}_URL, on port $${prefix}_PORT`
  if (!failure) return isUp ? address : `${address}. It was not started.`
  return `${address}. It is down: \`${service.start}\` ${failure.message.replaceAll('\n', '\n    ')}`
}
