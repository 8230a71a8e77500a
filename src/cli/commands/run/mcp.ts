import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { createMcpServer } from '../../../hooks/index.js'
import { summarizeMasked } from '../../../report/index.js'
import type { Run } from '../../../run/index.js'
import { exitCodes } from '../../terminal/output.js'

export async function mcp(plan: string | undefined, version: string): Promise<number> {
  process.stderr.write(
    'tieoff: the seal is only tamper-evident here, since the agent works beside the plan and the checks.\n',
  )
  await createMcpServer({ cwd: process.cwd(), plan, version, summarize: summarizeForAgent }).connect(
    new StdioServerTransport(),
  )
  return exitCodes.passed
}

/** The agent reads this, so it leaves out later requests and what a person is asked to check. */
function summarizeForAgent(run: Run): object {
  const { run: id, outcome, error, isolation, branch, steps } = summarizeMasked(run)
  const listed = steps.map(({ id, status, rounds, claim, failures }) => ({
    id,
    status,
    rounds,
    claim,
    failures: failures.slice(0, 30),
  }))
  return { run: id, outcome, error, isolation, branch, steps: listed }
}
