import type { Command } from 'commander'
import { withAgent, withReach } from '../flags/agent.js'
import { atLeast, dollars, duration, positive, wholeNumber } from '../flags/values.js'
import type { Declaring } from './declaring.js'

function asking(command: Command): Command {
  withAgent(command, 'the coding agent to ask')
    .option('--name <name>', "what the benchmark's config calls this agent")
    .option('--dry-run', 'count the questions, and ask none')
    .option('--budget <usd>', 'ask no more once this command has cost this much', dollars)
    .option('--jobs <n>', 'questions at a time (default: 1)', positive)
    .option('--timeout <duration>', 'time limit of an answer (default: 1h)', duration)
  return withReach(command)
}

export function declareExperiments({ program, command, exit, rest }: Declaring): void {
  const parent = program
    .command('experiment')
    .description("study a benchmark's finished attempts: review, recall or claims")
  const load = () => import('../commands/measure/experiment.js')
  asking(command('review <dir>', 'have an agent judge a balanced set of right and wrong work', parent))
    .option('--items <n>', 'the most items in the set (default: as last time, or 100)', atLeast(2))
    .option('--seed <n>', 'draws the set (default: as last time, or 1)', wholeNumber)
    .action(async (dir, options) => exit((await load()).review(dir, options, rest)))
  command(
    'recall <dir>',
    "find the developers' changes that were reproduced nearly verbatim; calls no agent",
    parent,
  ).action(async (dir, options) => exit((await load()).recall(dir, options)))
  asking(command('claims <dir>', 'have an agent label whether each failed step was claimed as done', parent)).action(
    async (dir, options) => exit((await load()).claims(dir, options, rest)),
  )
}
