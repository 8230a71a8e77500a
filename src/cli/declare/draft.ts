import { withAgent } from '../flags/agent.js'
import { duration } from '../flags/values.js'
import type { Declaring } from './declaring.js'

export function declareDraft({ command, exit, rest }: Declaring): void {
  withAgent(
    command('draft [step]', 'have a separate agent propose checks, for you to accept'),
    "the drafting agent (default: the plan's, or the one installed)",
  )
    .option('--plan <file>', 'the plan (default: CHAIN.md)')
    .option('--timeout <duration>', 'time limit for each step (default: 30m)', duration)
    .option('--list', 'show the proposals that wait, and draft nothing')
    .option('--accept <ids...>', 'add these proposals to the plan')
    .option('--discard <ids...>', 'drop these proposals')
    .action(async (step, options) => exit((await import('../commands/evidence/draft.js')).draft(step, options, rest)))
}
