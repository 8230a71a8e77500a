import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { stateOfStep } from '../engine/index.js'
import { findPlan } from '../project/index.js'
import { type AttendedRun, findAttendedRun, type Run, startRun, withAttendedRun } from '../run/index.js'
import { findRoot } from '../store/index.js'
import { InputError } from '../support/index.js'
import { findStepStatus, idleText, passedText, requestText } from './messages.js'

const instructions = [
  'tieoff hands out a plan one request at a time and grades each with checks that you must not read or edit.',
  'Call next_request, do only that work, then call submit. A step is done only when submit says that it is accepted.',
  'If a sub-agent did the work, give it the feedback word for word.',
  'The seal here is only tamper-evident: a change to the plan or a check voids the run.',
].join(' ')

const askThePerson = [
  'tieoff: the summary asks a question, so nothing was graded and no round was spent.',
  'Put it to the person in this conversation, and call submit once the work is finished.',
  'If it is finished already, call submit with a summary that only says what you did.',
].join(' ')

export interface McpOptions {
  cwd: string
  plan?: string
  version: string
  /** The run's status, as `--json` prints it. */
  summarize(run: Run): object
}

/** The gate as MCP tools, for an agent that works in the user's checkout. */
export function createMcpServer({ cwd, plan: path, version, summarize }: McpOptions): McpServer {
  const server = new McpServer({ name: 'tieoff', version }, { instructions })
  const findCurrentRun = async () => findAttendedRun(await findRoot(cwd))
  const requireRun = async () => {
    const run = await findCurrentRun()
    if (!run) throw new InputError('No run has begun. Call next_request first.')
    return run
  }
  const startFirstRun = async () => {
    const { root, plan } = await findPlan(cwd, path)
    return startRun(root, plan, { attended: true })
  }
  let starting: Promise<Run> | undefined

  server.registerTool(
    'next_request',
    { description: 'Get the request to work on now, with any feedback on it.' },
    async (extra) => {
      using _alive = keepAlive(extra)
      // Only the first run begins by itself: an agent that could begin again would have no end of rounds.
      if (!(await findCurrentRun())) {
        starting ??= startFirstRun().finally(() => {
          starting = undefined
        })
        await starting
      }
      return toolResult(await withAttendedRun((await requireRun()).folder, handOutRequest))
    },
  )

  server.registerTool(
    'submit',
    {
      description:
        'Have the working tree graded as the current request. It spends one of a few rounds, so finish the work first.',
      inputSchema: { summary: z.string().default('').describe('What you did') },
    },
    async ({ summary }, extra) => {
      using _alive = keepAlive(extra)
      return toolResult(await withAttendedRun((await requireRun()).folder, (run) => submitWork(run, summary)))
    },
  )

  server.registerTool(
    'status',
    { description: "Read each step's status.", annotations: { readOnlyHint: true } },
    async () => {
      const summary = { ...summarize(await requireRun()) }
      return { content: [{ type: 'text', text: JSON.stringify(summary) }], structuredContent: summary }
    },
  )
  return server
}

async function handOutRequest(run: AttendedRun) {
  const due = await run.dueRound()
  if (!due) return { step: null, text: idleText(run.state) }
  return { step: due.step, round: due.round, text: requestText(run, due.step) }
}

async function submitWork(run: AttendedRun, summary: string) {
  const { state } = run
  const due = await run.dueRound()
  if (!due) return { step: null, text: idleText(state) }
  const { step } = due
  if (!due.isHandedOut) throw new InputError(`Step ${step} has not been handed out. Call next_request first.`)
  if (run.isAsking(summary, due)) return { step, status: 'question', failures: [], text: askThePerson }
  await run.submit(summary)
  const after = await run.dueRound()
  const failures = stateOfStep(state, step).grading?.verdict.failures.slice(0, 30) ?? []
  if (after?.step === step) return { step, status: 'repair', failures, text: requestText(run, step) }
  const status = findStepStatus(state, step)?.status
  const text = after ? `${passedText(state, step)} Call next_request.` : idleText(state)
  return { step, status, failures, text }
}

function toolResult(answer: { text: string; [field: string]: unknown }) {
  return { content: [{ type: 'text' as const, text: answer.text }], structuredContent: answer }
}

/** Grading can take longer than a client waits, and each progress notification restarts the client's timer. */
function keepAlive(extra: RequestHandlerExtra<ServerRequest, ServerNotification>): Disposable | undefined {
  const progressToken = extra._meta?.progressToken
  if (progressToken === undefined) return undefined
  let progress = 0
  return setInterval(() => {
    const params = { progressToken, progress: ++progress }
    extra.sendNotification({ method: 'notifications/progress', params }).catch(() => {})
  }, 5000).unref()
}
