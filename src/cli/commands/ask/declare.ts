import { withAgent } from '../../flags/agent.js'
import { dollars, duration, inRun, positive, seenFlag } from '../../flags/values.js'
import type { Declaring } from '../declaring.js'

export function declareAskCommands({ command, exit, rest }: Declaring): void {
  withAgent(
    command('ask [plan]', 'have an examiner ask what the requests leave open; each answer becomes a check'),
    "the examiner (default: the plan's, or an installed agent); best not the one that will do the work",
  )
    .option('--budget <usd>', 'stop examining when it has cost this much', dollars)
    .option('--timeout <duration>', "the examiner's time limit for each step (default: 15m)", duration)
    .option('--jobs <n>', 'steps that are examined at once (default: 4)', positive)
    .action(async (plan, options) => exit((await import('./ask.js')).ask(plan, options, rest)))
  command('answer <id>', "answer the examiner's question by its id, or the working agent's by its step")
    .option('--option <n>', 'that option is right, counting from 1', positive)
    .option('--any', 'any of the options will do, and nothing else')
    .option('--expect <text>', 'the whole outcome that the input must give')
    .option('--text <words>', 'your answer in words; the agent is told this, and nothing checks it')
    .option('--plan <file>', 'the plan (default: CHAIN.md, or that of the latest `ask` or run)')
    .option(...seenFlag)
    .option(...inRun)
    .action(async (id, options) => (await import('./answer.js')).answer(id, options))
  command('pin [ids...]', 'make what a probe or an open question gave in a run a check; with no id, list them')
    .option('--before', 'pin the result from before the step, to reject the change')
    .option(...seenFlag)
    .option(...inRun)
    .action(async (ids, options) => (await import('./pin.js')).pin(ids, options))
}
