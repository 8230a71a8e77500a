import { createRequire } from 'node:module'
import { Command } from 'commander'
import { declareAudit } from './declare/audit.js'
import { declareBench } from './declare/bench.js'
import { declareDraft } from './declare/draft.js'
import { declareExperiments } from './declare/experiments.js'
import { declareExport } from './declare/export.js'
import { declareMine } from './declare/mine.js'
import { declareQa } from './declare/qa.js'
import { declareRecord } from './declare/record.js'
import { declareReport } from './declare/report.js'
import { declareWorker } from './declare/worker.js'
import { withAgent, withWaits } from './flags/agent.js'
import { dollars, duration, wholeNumber } from './flags/values.js'

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string
  description: string
}

const repairs = ['--repairs <n>', 'repair rounds for each step (default: 1)', wholeNumber] as const

/** Every command and flag. A command's code is loaded only when it is used. `agentArgs` are what followed `--`. */
export function programOf(agentArgs: string[], onExit: (code: number) => void): Command {
  const program = new Command('tieoff')
    .description(description)
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help for the usage.')
  const command = (usage: string, summary: string, parent = program) =>
    parent.command(usage).description(summary).option('--json', 'print one JSON document')
  const exit = async (code: Promise<number>) => onExit(await code)
  const declaring = { program, command, exit, rest: agentArgs }
  const from = ['--from <ref>', 'start from this commit, not from the checkout as it stands'] as const
  const inRun = ['--run <id>', 'the run (default: the latest here)'] as const

  program.commandsGroup('Get started:')
  command('demo', 'watch a scripted agent get caught twice; needs no key and no set-up').action(async (options) =>
    exit((await import('./commands/setup/demo.js')).demo(options)),
  )
  command('doctor', 'show the seal, the agents and the test runners on this machine').action(async (options) =>
    exit((await import('./commands/setup/doctor.js')).doctor(options)),
  )
  command('init [file]', 'write CHAIN.md with detected settings, from a backlog if given').action(
    async (file, options) => exit((await import('./commands/setup/init.js')).init(file, options)),
  )
  command('validate [plan]', 'check a plan, and try its setup, suite and checks on the start tree')
    .option('--static', 'run nothing')
    .option(...from)
    .action(async (plan, options) => exit((await import('./commands/setup/validate.js')).validate(plan, options)))
  program.commandsGroup('Run a plan:')
  withRunFlags(
    command('run [plan]', 'hand a plan (default: CHAIN.md) or a backlog to an agent, one checked step at a time'),
  )
    .option(...from)
    .action(async (plan, options) => exit((await import('./commands/run/run.js')).run(plan, options, agentArgs)))
  withRunFlags(command('resume [run]', 'go on with a run, with its agent and flags unless you give others')).action(
    async (run, options) => exit((await import('./commands/run/resume.js')).resume(run, options, agentArgs)),
  )
  command('status [run]', 'show where a run stands').action(async (run, options) =>
    exit((await import('./commands/run/status.js')).status(run, options)),
  )
  command('open <step>', "make a checkout of a step's work, to try or mend")
    .option(...inRun)
    .action(async (step, options) => exit((await import('./commands/run/open.js')).open(step, options)))
  command('approve <step>', 'approve a step that waits for a person')
    .option(...inRun)
    .action(async (step, options) => exit((await import('./commands/run/decide.js')).approve(step, options)))
  command('reject <step>', 'send a step back to the agent, even an accepted one')
    .requiredOption('--reason <text>', 'what is wrong; the agent is told this')
    .option(...inRun)
    .action(async (step, options) => exit((await import('./commands/run/decide.js')).reject(step, options)))
  command('verify <step>', 'grade the working tree as that step, with no agent')
    .option('--plan <file>', 'the plan (default: CHAIN.md)')
    .option('--from <ref>', 'the commit that the work started from (default: HEAD)')
    .option('--unapproved', "wait for a person on earlier steps' checks too")
    .option('--out <dir>', 'also write findings.json there, for `tieoff report DIR`')
    .action(async (step, options) => exit((await import('./commands/run/verify.js')).verify(step, options)))
  declareReport(declaring)
  const hook = program.command('hook').description("put the gate inside an agent's own conversation, in your checkout")
  const forAgents = ['--agent <names...>', 'claude, codex or gemini (default: those installed)'] as const
  command('install [plan]', 'add the stop hooks, and begin a run unless one is under way', hook)
    .option(...forAgents)
    .option(...repairs)
    .action(async (plan, options) => exit((await import('./commands/run/hook.js')).install(plan, options)))
  command('remove', 'take the stop hooks out again', hook)
    .alias('uninstall')
    .option(...forAgents)
    .action(async (options) => exit((await import('./commands/run/hook.js')).remove(options)))
  command('start [plan]', 'begin a new run for the hooks or MCP, from the checkout as it stands', hook)
    .option(...repairs)
    .action(async (plan, options) => exit((await import('./commands/run/hook.js')).start(plan, options)))
  hook
    .command('stop', { hidden: true })
    .action(async () => exit((await import('./commands/run/hook-stop.js')).hookStop()))
  program
    .command('mcp [plan]')
    .description('serve the gate over MCP: get the next request, submit it, read the status')
    .action(async (plan) => exit((await import('./commands/run/mcp.js')).mcp(plan, version)))
  command('gc', 'free old workspaces and installed dependencies; no work is dropped')
    .option('--all', "also the workspace of each project's latest unfinished run")
    .action(async (options) => exit((await import('./commands/run/gc.js')).gc(options)))
  program.commandsGroup('Get more evidence:')
  for (const declare of [declareRecord, declareDraft, declareQa, declareAudit]) declare(declaring)
  command('results <file>', 'show what tieoff reads in a test report').action(async (file, options) =>
    exit((await import('./commands/evidence/results.js')).results(file, options)),
  )
  program.commandsGroup('Measure agents:')
  for (const declare of [declareMine, declareBench, declareWorker, declareExperiments, declareExport])
    declare(declaring)
  // Last, or the commands that have commands of their own would inherit this heading.
  return program.commandsGroup('Get started:').helpCommand(true)
}

function withRunFlags(command: Command): Command {
  withAgent(command, "the coding agent (default: the plan's, or the one installed); `tieoff doctor` lists them")
    .option(...repairs)
    .option('--timeout <duration>', 'time limit of a round (default: 1h)', duration)
  return withWaits(command, "the run's")
    .option('--budget <usd>', 'stop when the run has cost this much', dollars)
    .option('--on-finish <command>', 'run this when the run ends')
}
