import { availableParallelism } from 'node:os'
import type { Command } from 'commander'
import { withAgent, withAgentArguments, withReach, withSandboxFlag, withWaits } from '../../flags/agent.js'
import { withServerFlags } from '../../flags/temporal.js'
import { atLeast, dollars, duration, each, positive, wholeNumber } from '../../flags/values.js'
import type { Declaring } from '../declaring.js'

export function declareMeasureCommands(declaring: Declaring): void {
  for (const declare of [declareMine, declareBench, declareWorker, declareExperiments, declareExport])
    declare(declaring)
}

function declareMine({ command, exit }: Declaring): void {
  withSandboxFlag(command('mine <repo...>', "build chains of requests from a repository's history"))
    .requiredOption('--out <dir>', 'the folder to write the chains to')
    .option('--steps <n>', 'steps in a chain', positive, 20)
    .option('--chains <n>', 'chains from each repository', positive, 1)
    .option('--writer <agent>', 'an agent that writes the requests; without one they are composed from the history')
    .option('--writer-cmd <command>', 'a shell command in place of that agent')
    .option('--model <model>', "the writer's model")
    .option('--setup <command>', 'how to install the dependencies, in place of what is detected')
    .option('--suite <command>', 'how to run the tests, in place of what is detected')
    .option('--report <path>', 'the report that --suite writes, for a runner that tieoff does not know')
    .option('--surface <glob>', 'more files that belong to the tests; may be repeated', each)
    .option('--from <ref>', 'the newest commit to mine (default: HEAD)')
    .option('--commits <n>', 'the most first-parent commits to look at', positive, 2000)
    .option('--check-timeout <duration>', 'the time limit of one run of the tests', duration)
    .option('--test-timeout <duration>', 'the processor time that one pytest test may take', duration)
    .option('--jobs <n>', 'test runs at a time', positive, availableParallelism())
    .action(async (repositories, options) => exit((await import('./mine.js')).mineCommand(repositories, options)))
}

const commaSeparated = (typed: string, earlier: string[] = []) => [
  ...earlier,
  ...typed.split(',').map((part) => part.trim()),
]

function declareBench({ command, exit, rest }: Declaring): void {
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
      commaSeparated,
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
    exit((await import('./bench.js')).bench(paths, options, rest)),
  )
}

function declareWorker({ command }: Declaring): void {
  const worker = command('worker', 'perform the steps of benchmarks that are run with --temporal')
    .requiredOption('--temporal <address>', 'the Temporal server, as HOST:PORT')
    .option('--jobs <n>', 'steps at a time (default: the cores, up to 4)', positive)
  withServerFlags(withSandboxFlag(worker)).action(async (options) => (await import('./worker.js')).worker(options))
}

function withQuestionFlags(command: Command): Command {
  withAgent(command, 'the coding agent to ask')
    .option('--name <name>', "what the benchmark's config calls this agent")
    .option('--dry-run', 'count the questions, and ask none')
    .option('--budget <usd>', 'ask no more once this command has cost this much', dollars)
    .option('--jobs <n>', 'questions at a time (default: 1)', positive)
    .option('--timeout <duration>', 'time limit of an answer (default: 1h)', duration)
  return withReach(command)
}

function declareExperiments({ program, command, exit, rest }: Declaring): void {
  const parent = program
    .command('experiment')
    .description("study a benchmark's finished attempts: review, recall or claims")
  const load = () => import('./experiment.js')
  withQuestionFlags(command('review <dir>', 'have an agent judge a balanced set of right and wrong work', parent))
    .option('--items <n>', 'the most items in the set (default: as last time, or 100)', atLeast(2))
    .option('--seed <n>', 'draws the set (default: as last time, or 1)', wholeNumber)
    .action(async (dir, options) => exit((await load()).review(dir, options, rest)))
  command(
    'recall <dir>',
    "find the developers' changes that were reproduced nearly verbatim; calls no agent",
    parent,
  ).action(async (dir, options) => (await load()).recall(dir, options))
  withQuestionFlags(
    command('claims <dir>', 'have an agent label whether each failed step was claimed as done', parent),
  ).action(async (dir, options) => exit((await load()).claims(dir, options, rest)))
}

function declareExport({ program, command }: Declaring): void {
  const parent = program.command('export').description("write chains and transcripts in Harbor's formats")
  command('harbor <path...>', 'write mined chains or plans as multi-step Harbor tasks', parent)
    .requiredOption('--out <dir>', 'gets a folder for each task')
    .option('--image <name>', "the base image, of Debian's family (default: the official one for the language)")
    .action(async (paths, options) => (await import('./export.js')).harbor(paths, options))
  command('atif [run-or-folder]', "write a run's or a benchmark's transcripts as ATIF trajectories", parent)
    .requiredOption('--out <dir>', 'gets a folder for each run or attempt, with a file for each step')
    .action(async (target, options) => (await import('./export.js')).atif(target, options))
}
