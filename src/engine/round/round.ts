import { setTimeout as sleep } from 'node:timers/promises'
import type { AgentReply } from '../../agents/index.js'
import { startsUnrunnable } from '../../grading/index.js'
import { withoutSealedPaths } from '../../project/index.js'
import { GitWorkTree, type TreeId } from '../../store/index.js'
import { CannotRunError, clipStart, Interrupted, plainText } from '../../support/index.js'
import { type Attempt, type AttemptWithAgent, plannedStep, workspaceHistory } from '../attempt.js'
import { saveWork } from '../branch.js'
import { whileRepeatingProbe } from '../checks-before-work.js'
import { findUnsettledConflicts } from '../conflicts.js'
import { recordLeftOut, storedLeftOutFiles } from '../left-out.js'
import type { CallAction } from '../next.js'
import { stateOfStep } from '../state.js'
import { ensureUntampered } from '../tampering.js'
import { type AgentCallResult, callAgent } from './call-agent.js'
import { claimsDone } from './claims.js'
import { buildPrompt } from './prompt.js'
import { withServices } from './services.js'

const firstBackOffMs = 5000
const longestBackOffMs = 15 * 60_000
const longestClaim = 4000

/** Plays one round, and records how it ended. */
export async function runRound(attempt: AttemptWithAgent, action: CallAction): Promise<void> {
  const { recorder, grader } = attempt
  const { step, base, round } = action
  await waitUntil(attempt, action.notBefore)
  await arrange(attempt, action)
  const { reply, cause, testRun } = await withServices(attempt, async (notice) => {
    const called = await converse(attempt, action, attempt.agent.resumes ? action.conversation : undefined, notice)
    const isLost = called.reply.kind === 'error' && called.reply.lostConversation
    return isLost ? converse(attempt, action, undefined, notice) : called
  })
  const { conversation } = reply
  ensureUntampered(attempt)

  if (grader.runtime.signal.aborted || reply.kind === 'error') {
    await abandonRound(attempt, action, conversation)
    throw reply.kind === 'error' && !grader.runtime.signal.aborted
      ? new CannotRunError(reply.message)
      : new Interrupted()
  }
  const snapshot = await attempt.workspace.workTree.snapshot()
  const tree = await withoutSealedPaths(attempt.project, grader.runtime.store, base, snapshot)
  const ref =
    tree === snapshot ? undefined : await saveWork(attempt, step, base, snapshot, 'it has files at sealed paths')
  if (reply.kind === 'limited') {
    recorder.record({
      type: 'limited',
      step,
      tree,
      message: reply.message,
      waitMs: waitFor(attempt, step, reply),
      conversation,
    })
    return
  }
  const claim = claimOf(attempt, reply.claim)
  const ending = cause ?? reply.ending
  const claimedDone = (ending === 'finished' || ending === 'hung') && claimsDone(claim)
  recorder.record({
    type: 'round-ended',
    step,
    base,
    tree,
    leftOut: await leftOutOf(attempt, action, tree),
    unsettled: await findUnsettledConflicts(grader.runtime.store, stateOfStep(recorder.state, step), tree),
    round,
    claim,
    claimedDone,
    testRun,
    ending,
    conversation,
    ref,
  })
}

/** A benchmark, which delivers no branch, is scored by its hidden tests alone. */
async function leftOutOf(
  { workspace: workplace, grader, recorder, commits, project }: Attempt,
  { step, base }: CallAction,
  tree: TreeId,
) {
  const { workTree: workspace } = workplace
  if (!commits || project.plan.folder || !(workspace instanceof GitWorkTree)) return undefined
  const { workingSince: since, work } = stateOfStep(recorder.state, step)
  const { folder, excluded } = workspace
  return recordLeftOut(grader.runtime.store, { folder, excluded, base, tree, since, earlier: work?.leftOut })
}

/** Saves whatever an unfinished round left, so that it can start again without losing anything. */
export async function abandonRound(
  attempt: Attempt,
  { step, base, tree }: { step: string; base: TreeId; tree: TreeId },
  conversation?: string,
) {
  const left = await attempt.workspace.workTree.snapshot()
  const ref = left === tree ? undefined : await saveWork(attempt, step, base, left, 'the round was cut short')
  attempt.recorder.record({ type: 'round-abandoned', step, ref, conversation })
}

async function arrange(
  { workspace: workplace, recorder }: Attempt,
  { base, tree, from, brief }: CallAction,
): Promise<void> {
  const failure = await workplace.prepare(
    tree,
    workspaceHistory(recorder.state, base),
    storedLeftOutFiles(brief.leftOut),
  )
  // Unfinished work may well have broken `setup`: that is for the agent to mend.
  const isAgents = tree !== from || startsUnrunnable({ base, kept: recorder.state.kept })
  if (failure && (!isAgents || failure.isOutage))
    throw new CannotRunError(`The plan's setup failed in the workspace: ${failure.message}`)
}

function converse(
  attempt: AttemptWithAgent,
  action: CallAction,
  conversation: string | undefined,
  notice: string,
): Promise<AgentCallResult> {
  const resumed = conversation !== undefined
  const prompt = startRound(attempt, action, action.brief.knowsRequest && resumed, { resumed, notice })
  return whileRepeatingProbe(
    attempt,
    action,
    callAgent(attempt, { prompt, step: action.step, round: action.round, conversation }),
  )
}

/** Records that a round begins, and returns its prompt. */
export function startRound(
  attempt: Attempt,
  { step, base, tree, round, brief }: CallAction,
  knowsRequest: boolean,
  { resumed, notice = '' }: { resumed?: boolean; notice?: string } = {},
): string {
  const { policy } = attempt.recorder.state.launch
  const { text, feedback } = buildPrompt(
    plannedStep(attempt, step).request,
    step,
    { ...brief, knowsRequest, hasPerson: attempt.commits !== undefined },
    policy.feedback,
  )
  const prompt = notice ? `${text}\n${notice}\n` : text
  attempt.recorder.record({ type: 'round-started', step, base, tree, round, prompt, feedback, resumed })
  return prompt
}

/** An agent's last message, as the journal keeps it. */
export function claimOf({ recorder }: Attempt, message: string): string {
  return clipStart(recorder.journal.mask(plainText(message)), longestClaim)
}

function waitFor({ recorder }: Attempt, step: string, { resetAt }: Extract<AgentReply, { kind: 'limited' }>): number {
  const times = stateOfStep(recorder.state, step).paused?.times ?? 0
  const backOff = Math.min(firstBackOffMs * 2 ** times, longestBackOffMs)
  // A reset that was stated and did not help must not turn into a tight loop.
  return resetAt ? Math.max(resetAt.getTime() - Date.now() + 1000, times === 0 ? 1000 : backOff) : backOff
}

async function waitUntil({ grader: { runtime: host } }: Attempt, time = 0): Promise<void> {
  // By the clock and in short naps, because timers stand still while a machine sleeps.
  while (Date.now() < time && !host.signal.aborted) {
    host.onActivity(`waiting until ${new Date(time).toLocaleTimeString()}`)
    await sleep(Math.min(time - Date.now(), 30_000), undefined, { signal: host.signal }).catch(() => {})
  }
  if (host.signal.aborted) throw new Interrupted()
}
