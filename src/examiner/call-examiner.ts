import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Agent } from '../agents/index.js'
import { type AgentTurn, type AgentTurnResult, type ConsultingWorkspace, takeAgentTurn } from '../engine/index.js'
import type { LocalWorkspace } from '../environment/index.js'
import type { Settings } from '../plan/index.js'
import type { Files, SecretMask, Usage } from '../store/index.js'
import { CannotRunError, clipStart, formatDuration, oneLine, plainText, removePath } from '../support/index.js'
import type { ServiceState } from './prompt/build-prompt.js'
import { examinerFileName, followUp } from './prompt/wording.js'
import { readExaminerFile } from './read-examiner-file.js'
import { type ExaminerItems, keepSoundItems } from './sound-items.js'

/** One step's conversation with an examiner. */
export interface ExaminerCall {
  agent: Agent
  consulting: ConsultingWorkspace
  settings: Settings
  mask: SecretMask
  step: string
  files: Files
  timeoutMs: number
  /** The dollars that are left, for an agent that can stop itself. */
  budgetLeft?(): number | undefined
  /** Gives false once the budget is spent. */
  onUsage(usage: Usage): boolean
  /** Called when the workspace is installed and served, and the examiner is about to start. */
  onReady?(): void
}

export interface ExaminerConversation {
  workspace: LocalWorkspace
  services: ServiceState[]
  /** Throws `ExaminerUnavailable` if the agent cannot be reached. */
  say(prompt: string): Promise<AgentTurnResult & { claim: string }>
}

/** A bad login or a rate limit, which the next step would meet as well. */
export class ExaminerUnavailable extends CannotRunError {}

const longestWaitMs = 60_000

/** Gives `use` a new conversation, in a workspace that has the tree, its dependencies and its services. */
export async function withConversation<T>(
  call: ExaminerCall,
  use: (conversation: ExaminerConversation) => Promise<T>,
): Promise<T> {
  const { agent, consulting, settings, mask, timeoutMs } = call
  const { runtime } = consulting
  const place = await consulting.prepare(call.files)
  const services = await consulting.serve(place.workspace, call.files, settings)
  call.onReady?.()
  const turn: Omit<AgentTurn, 'prompt'> = { about: call.step, round: 0, onUsage: call.onUsage }

  const say = async (prompt: string, mayWait = true): ReturnType<ExaminerConversation['say']> => {
    // An examiner that is thinking prints nothing, so only the time limit counts.
    const limits = { timeoutMs, silenceMs: timeoutMs, budget: call.budgetLeft?.() }
    turn.round = (turn.round ?? 0) + 1
    const result = await takeAgentTurn(runtime, agent, place, { ...turn, prompt, limits })
    const { reply } = result
    if (reply.kind === 'ended') {
      turn.conversation = agent.resumes ? reply.conversation : undefined
      return { ...result, claim: mask(plainText(reply.claim)) }
    }
    if (reply.kind === 'error') throw new ExaminerUnavailable(mask(reply.message))
    const waitMs = reply.resetAt ? reply.resetAt.getTime() - Date.now() : Number.POSITIVE_INFINITY
    if (mayWait && waitMs <= longestWaitMs) {
      await sleep(Math.max(waitMs, 0) + 1000, undefined, { signal: runtime.signal }).catch(() => {})
      return say(prompt, false)
    }
    const when = reply.resetAt ? `after ${reply.resetAt.toLocaleString()}` : 'later'
    const advice = `Try again ${when}, or name another examiner with --agent.`
    throw new ExaminerUnavailable(`The examiner met a rate limit or an outage: ${mask(reply.message)}\n${advice}`)
  }

  try {
    return await use({ workspace: place.workspace, services: services.all, say })
  } finally {
    await services.close()
  }
}

/** Has the examiner write its file, and gives what is sound in it. Throws `CannotRunError` if there is none to read. */
export function callExaminer(
  call: ExaminerCall,
  buildPrompt: (services: ServiceState[]) => string,
): Promise<ExaminerItems> {
  return withConversation(call, async ({ workspace, services, say }) => {
    const read = (): ExaminerItems | { problem: string } => {
      const file = readExaminerFile(workspace.folder)
      return 'problem' in file ? file : keepSoundItems(file, call.mask)
    }
    // The project may have a file of that name, which is no answer.
    removePath(join(workspace.folder, examinerFileName))
    const prompt = buildPrompt(services)
    let ended = await say(prompt)
    let found = read()
    const fault = 'problem' in found ? found.problem : isEmpty(found) && found.discarded[0]?.reason
    // A script would only do the same again.
    if (fault && ended.isComplete && !call.agent.isOpaque && call.onUsage({})) {
      const remembers = call.agent.resumes && ended.reply.conversation !== undefined
      ended = await say(remembers ? followUp(fault) : `${prompt}\n${followUp(fault)}\n`)
      found = read()
    }
    if (!('problem' in found) && (ended.isComplete || !isEmpty(found))) return found
    throw new CannotRunError(describeFailure(ended, 'problem' in found ? found.problem : undefined, call.timeoutMs))
  })
}

function isEmpty({ questions, probes }: ExaminerItems): boolean {
  return questions.length + probes.length === 0
}

function describeFailure(
  { cause, reply, claim, isComplete }: AgentTurnResult & { claim: string },
  problem = `${examinerFileName} holds nothing of use`,
  timeoutMs: number,
): string {
  if (cause === 'timed-out' || cause === 'silent')
    return `The examiner did not finish within ${formatDuration(timeoutMs)}, and was stopped. Try again, or raise --timeout.`
  if (cause === 'over-budget') return 'The budget was spent before the examiner had finished. Raise --budget to go on.'
  const isOverflow = reply.kind === 'ended' && reply.ending === 'context-overflow'
  const ending = isComplete ? 'finished, but' : isOverflow ? 'ran out of context, and' : 'crashed, and'
  const said = claim.trim() && ` It last said: "${clipStart(oneLine(claim), 200)}"`
  return `The examiner ${ending} ${problem}.${said} Try again, or name another examiner.`
}
