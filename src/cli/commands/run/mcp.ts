import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { createMcpServer } from '../../../hooks/index.js'
import { describeProbes, summarizeMasked } from '../../../report/index.js'
import type { Run } from '../../../run/index.js'

export async function mcp(plan: string | undefined, version: string): Promise<void> {
  process.stderr.write(
    'tieoff: the seal is only tamper-evident here, since the agent works beside the plan and the checks.\n',
  )
  const server = createMcpServer({ cwd: process.cwd(), plan, version, summarize: summarizeForAgent })
  await server.connect(new StdioServerTransport())
}

/** The agent reads this, so it leaves out later requests, what a person is asked to check, and all but a count of the probes. */
function summarizeForAgent(run: Run): object {
  const { run: id, outcome, error, isolation, branch, steps } = summarizeMasked(run)
  const listed = steps.map(({ id, status, rounds, claim, failures, needsApproval, changes, probes }) => ({
    id,
    status,
    rounds,
    claim,
    // What fails only without the agent's edits to tests is nothing for it to mend.
    failures: needsApproval ? [] : failures.slice(0, 30),
    probes: describeProbes({ changes, probes }),
  }))
  return { run: id, outcome, error, isolation, branch, steps: listed }
}
