import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { z } from 'zod'
import { stateOfStep } from '../engine/index.js'
import { findPlan } from '../project/index.js'
import { type AttendedRun, findAttendedRun, type Run, startRun, withAttendedRun } from '../run/index.js'
import { findRoot } from '../store/index.js'
import { InputError } from '../support/index.js'
import { findStepStatus, idleText, requestText } from './messages.js'

const instructions = [
  'tieoff hands out a plan one request at a time and grades each with checks that you must not read or edit.',
  'Call next_request, do only that work, then call submit. A step is done only when submit says that it is accepted.',
  'If a sub-agent did the work, give it the feedback word for word.',
  'The seal here is only tamper-evident: a change to the plan or a check voids the run.',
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
  const current = async () => findAttendedRun(await findRoot(cwd))
  const begun = async () => {
    const run = await current()
    if (!run) throw new InputError('No run has begun. Call next_request first.')
    return run
  }
  let beginning: Promise<Run> | undefined
  // Only the first run begins by itself: an agent that could begin again would have no end of rounds.
  const begin = async () => {
    const { root, plan } = await findPlan(cwd, path)
    return startRun(root, plan, { attended: true })
  }

  server.registerTool(
    'next_request',
    { description: 'Get the request to work on now, with any feedback on it.' },
    async (extra) => {
      const stop = keepAlive(extra)
      try {
        if (!(await current())) {
          beginning ??= begin().finally(() => {
            beginning = undefined
          })
          await beginning
        }
        return await withAttendedRun((await begun()).folder, async (run) => result(await nextOf(run)))
      } finally {
        stop()
      }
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
      const stop = keepAlive(extra)
      return withAttendedRun((await begun()).folder, async (run) => {
        const { state } = run
        const due = await run.dueRound()
        if (!due) return result({ step: null, text: idleText(state) })
        if (!due.isHandedOut) throw new InputError(`Step ${due.step} has not been handed out. Call next_request first.`)
        await run.submit(summary)
        const after = await run.dueRound()
        const isRepair = after?.step === due.step
        const status = isRepair ? 'repair' : findStepStatus(state, due.step)?.status
        const accepted = `tieoff: step ${due.step} is accepted (${status}). Call next_request.`
        const text = isRepair ? requestText(run, due.step) : after ? accepted : idleText(state)
        return result({
          step: due.step,
          status,
          failures: stateOfStep(state, due.step).grading?.verdict.failures.slice(0, 30) ?? [],
          text,
        })
      }).finally(stop)
    },
  )

  server.registerTool(
    'status',
    { description: "Read each step's status.", annotations: { readOnlyHint: true } },
    async () => {
      const summary = { ...summarize(await begun()) }
      return { content: [{ type: 'text', text: JSON.stringify(summary) }], structuredContent: summary }
    },
  )
  return server
}

async function nextOf(run: AttendedRun) {
  const due = await run.dueRound()
  if (!due) return { step: null, text: idleText(run.state) }
  return { step: due.step, round: due.round, text: requestText(run, due.step) }
}

function result(answer: { text: string; [field: string]: unknown }) {
  return { content: [{ type: 'text' as const, text: answer.text }], structuredContent: answer }
}

interface Extra {
  _meta?: { progressToken?: string | number }
  sendNotification(notification: {
    method: 'notifications/progress'
    params: { progressToken: string | number; progress: number }
  }): Promise<void>
}

/** Grading can outlast a client's patience, which progress renews. */
function keepAlive({ _meta, sendNotification }: Extra): () => void {
  const progressToken = _meta?.progressToken
  if (progressToken === undefined) return () => {}
  let progress = 0
  const timer = setInterval(() => {
    sendNotification({ method: 'notifications/progress', params: { progressToken, progress: ++progress } }).catch(
      () => {},
    )
  }, 5000).unref()
  return () => clearInterval(timer)
}
