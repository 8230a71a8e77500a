import { z } from 'zod'
import { acceptedSteps, comparisonsOf } from '../engine/index.js'
import { type AttendedRun, findAttendedRun, type Run, readRun, withAttendedRun } from '../run/index.js'
import { findRoot } from '../store/index.js'
import { askAboutNewTasks, backgroundInput, hasRunningSubagent, isBystander } from './background-work.js'
import { findStepStatus, idleText, passedText, requestText } from './messages.js'

export const stopInput = backgroundInput.extend({
  cwd: z.string().optional(),
  hook_event_name: z.string().default('Stop'),
  /** True when the agent is stopping again after a hook sent it back. */
  stop_hook_active: z.boolean().default(false),
  last_assistant_message: z.string().nullish(),
  prompt_response: z.string().nullish(),
})
type StopInput = z.infer<typeof stopInput>

/** A `reason` sends the agent back to work. A `systemMessage` is for the user. */
export type StopOutput = { decision?: 'block' | 'deny'; reason?: string; systemMessage?: string }

/** Says in a few words how a step's probes fared. */
type DescribeProbes = (run: Run, step: string) => Promise<string>

/** Decides whether an agent that wants to stop may do so. */
export async function onStop(input: StopInput, describeProbes: DescribeProbes): Promise<StopOutput> {
  if (input.hook_event_name === 'SubagentStop' && isBystander(input)) return {}
  const root = await findRoot(input.cwd ?? process.cwd()).catch(() => undefined)
  const found = root === undefined ? undefined : findAttendedRun(root)
  if (!found) return {}
  const { sequence } = found.state
  const { reason, systemMessage } = await withAttendedRun(found.folder, (run) =>
    decide(run, input, { folder: found.folder, sequence }, (step) => describeProbes(readRun(found.folder), step)),
  )
  return reason === undefined
    ? { systemMessage }
    : { decision: input.hook_event_name === 'AfterAgent' ? 'deny' : 'block', reason, systemMessage }
}

async function decide(
  run: AttendedRun,
  input: StopInput,
  { folder, sequence }: { folder: string; sequence: number },
  describeProbes: (step: string) => Promise<string>,
): Promise<StopOutput> {
  const isSubagent = input.hook_event_name === 'SubagentStop'
  const { state } = run
  const due = await run.dueRound()
  if (!due) return state.sequence === sequence ? {} : { systemMessage: idleText(state) }
  if (hasRunningSubagent(input)) return isSubagent ? {} : { systemMessage: waitingText(due.step) }

  // An agent that only read or talked has not done a round, unless it was sent back and still did nothing.
  const mayHaveRequest = due.round === 1 && due.isChecked && (isSubagent || acceptedSteps(state).length === 0)
  const hasWorked = due.isHandedOut ? due.hasChanges || input.stop_hook_active : due.hasChanges && mayHaveRequest
  const message = input.last_assistant_message ?? input.prompt_response ?? ''
  // Sending it back would keep the question from the person.
  if ((due.isHandedOut || hasWorked) && run.isAsking(message, due)) return { systemMessage: askedText(due.step) }
  if (!hasWorked) return isSubagent && !due.hasChanges ? {} : { reason: requestText(run, due.step) }
  const question = askAboutNewTasks(folder, input)
  if (question) return { reason: question }

  await run.submit(message)
  const [after, status] = [await run.dueRound(), findStepStatus(state, due.step)?.status]
  if (after?.step === due.step) return { reason: requestText(run, due.step) }
  const probes = comparisonsOf(state, due.step).length > 0 ? await describeProbes(due.step) : ''
  // Only the user hears of the probes.
  const forUser = (text: string) => (probes ? `${text} In step ${due.step}, ${probes}. See \`tieoff status\`.` : text)
  // The agent is told once that its step failed, so that it does not report a success.
  if (!after)
    return { reason: status === 'failed' ? idleText(state) : undefined, systemMessage: forUser(idleText(state)) }
  const passed = passedText(state, due.step)
  const systemMessage = forUser(passed)
  // A sub-agent may stop here: the agent that started it hands out the next request.
  return isSubagent ? { systemMessage } : { reason: `${passed}\n\n${requestText(run, after.step)}`, systemMessage }
}

function askedText(step: string): string {
  return `tieoff: the agent has a question, so step ${step} stays open and is not graded yet. Answer here, or tell it to go on.`
}

function waitingText(step: string): string {
  return `tieoff: a sub-agent is still running, so step ${step} stays open and is not graded yet.`
}
