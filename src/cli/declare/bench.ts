import { withAgentArguments, withReach, withSandboxFlag, withWaits } from '../flags/agent.js'
import { withServerFlags } from '../flags/temporal.js'
import { dollars, duration, each, positive } from '../flags/values.js'
import type { Declaring } from './declaring.js'

const listed = (typed: string, earlier: string[] = []) => [...earlier, ...typed.split(',').map((part) => part.trim())]

export function declareBench({ command, exit, rest }: Declaring): void {
  const bench = command(
    'bench [paths...]',
    'measure agents on chains; repeat the command to resume, or to add attempts or arms',
  )
  withAgentArguments(bench)
    .option('--out <dir>', 'the folder for the results')
    .option('--config <file>', 'a YAML or JSON file that gives any of this; flags win')
    .option('--agent <name>', 'a coding agent, or oracle or nop; repeat for more', each)
    .option('--agent-cmd <command>', 'any shell command as an agent; repeat for more', each)
    .option('--model <model>', "the agents' model; repeat for more", each)
    .option(
      '--arm <arm>',
      'alone (default), signal[:N], named[:N], gated, reference or continuous; repeat for more',
      listed,
    )
    .option('--attempts <n>', 'attempts in all at each chain, in each arm (default: 1)', positive)
    .option('--jobs <n>', 'attempts at a time (default: the cores, up to 4)', positive)
    .option('--dry-run', 'show what would be run and what it may cost')
    .option('--budget <usd>', 'start no more rounds once the benchmark has cost this much', dollars)
    .option('--round-cost <usd>', 'what to expect a round to cost, until some have been measured', dollars)
    .option('--timeout <duration>', 'time limit of a round (default: a task’s own, or 1h)', duration)
  withWaits(bench, "an attempt's")
  withSandboxFlag(bench)
  withReach(bench)
    .option('--host-tools', "run Harbor tasks on this machine's tools, and not in their images")
    .option('--temporal <address>', 'have the workers of this Temporal server make the attempts')
    .option('--remote <url>', 'a git repository for journals and snapshots, where the workers cannot reach --out')
    .option(
      '--worker-timeout <duration>',
      "give a silent worker's step to another after this long (default: 30s)",
      duration,
    )
  withServerFlags(bench).action(async (paths, options) =>
    exit((await import('../commands/measure/bench.js')).bench(paths, options, rest)),
  )
}
