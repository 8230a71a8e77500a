import { duration } from '../values.js'
import type { Declaring } from './declaring.js'

export function declareDraft({ command, exit, rest }: Declaring): void {
  command('draft [step]', 'have a separate agent propose checks, for you to accept')
    .option('--plan <file>', 'the plan (default: CHAIN.md)')
    .option('--agent <name>', "the drafting agent (default: the plan's, or the one installed)")
    .option('--agent-cmd <command>', 'any shell command as the agent; it gets the prompt on stdin')
    .option('--model <model>', "the agent's model")
    .option('--timeout <duration>', 'time limit for each step (default: 30m)', duration)
    .option('--list', 'show the proposals that wait, and draft nothing')
    .option('--accept <ids...>', 'add these proposals to the plan')
    .option('--discard <ids...>', 'drop these proposals')
    .action(async (step, options) => exit((await import('../draft.js')).draft(step, options, rest)))
}
