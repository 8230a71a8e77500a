import { type Command, Option } from 'commander'
import { withAgent, withWaits } from '../../flags/agent.js'
import { dollars, duration, fromFlag, inRun, seenFlag, wholeNumber } from '../../flags/values.js'
import type { Declaring } from '../declaring.js'

const repairsFlag = (byDefault: string) =>
  ['--repairs <n>', `repair rounds for each step (default: ${byDefault})`, wholeNumber] as const
const repairs = repairsFlag('1')

export function declareRunCommands(declaring: Declaring): void {
  const { command, exit, rest } = declaring
  withRunFlags(
    command('run [plan]', 'hand a plan (default: CHAIN.md) or a backlog to an agent, one checked step at a time'),
  )
    .option(...fromFlag)
    .action(async (plan, options) => exit((await import('./run.js')).run(plan, options, rest)))
  withRunFlags(
    command('resume [run]', 'go on with a run, with its agent and flags unless you give others'),
    "the run's",
  ).action(async (run, options) => exit((await import('./run.js')).resume(run, options, rest)))
  command('status [run]', 'show where a run stands').action(async (run, options) =>
    exit((await import('./status.js')).status(run, options)),
  )
  command('review [run]', 'decide on a run in your browser, while it goes or afterwards')
    .option('--no-open', 'only print the address')
    .action(async (run, options) => (await import('./review.js')).review(run, options))
  command('diff <step>', "show a step's whole change, with its new files and dependencies")
    .option(...inRun)
    .action(async (step, options) => (await import('./diff.js')).diff(step, options))
  command('open <step>', "make a checkout of a step's work, to try or mend")
    .option(...inRun)
    .action(async (step, options) => (await import('./decide.js')).open(step, options))
  command('approve [steps...]', 'approve steps that wait for a person')
    .option('--all', 'every step that waits for approval')
    .option(...seenFlag)
    .option(...inRun)
    .action(async (steps, options) => (await import('./decide.js')).approve(steps, options))
  command('reject <step>', 'send a step back to the agent, even an accepted one')
    .requiredOption('--reason <text>', 'what is wrong; the agent is told this')
    .option(...seenFlag)
    .option(...inRun)
    .action(async (step, options) => (await import('./decide.js')).reject(step, options))
  command('take', 'bring the accepted work onto your branch, if the two pass together')
    .option('--with-tests', "add the accepted steps' sealed tests as a last commit")
    .option('--seen <hash>', 'refuse if the accepted work or your branch is no longer what a report showed')
    .option(...inRun)
    .action(async (options) => exit((await import('./take.js')).take(options)))
  command('verify <step>', 'grade the working tree as that step, with no agent')
    .option('--plan <file>', 'the plan (default: CHAIN.md)')
    .option('--from <ref>', 'the commit that the work started from (default: HEAD)')
    .option('--unapproved', "wait for a person on earlier steps' checks too")
    .option('--out <dir>', 'also write findings.json there, for `tieoff report DIR`')
    .action(async (step, options) => exit((await import('./verify.js')).verify(step, options)))
  declareReport(declaring)
  declareHooks(declaring)
  command('gc', 'free old workspaces and installed dependencies; no work is dropped')
    .option('--all', "also the workspace of each project's latest unfinished run")
    .action(async (options) => (await import('./gc.js')).gc(options))
}

/** `byDefault` stands for every default, in a command that goes on with earlier flags. */
function withRunFlags(command: Command, byDefault?: string): Command {
  const agent = byDefault ?? "the plan's, or the one installed"
  withAgent(
    command,
    `claude, codex, cursor, copilot or another coding agent (default: ${agent}); \`tieoff doctor\` lists them`,
  )
    .option(...repairsFlag(byDefault ?? '1'))
    .option('--timeout <duration>', `time limit of a round (default: ${byDefault ?? '1h'})`, duration)
  return withWaits(command, "the run's", byDefault)
    .option('--budget <usd>', 'stop when the run has cost this much', dollars)
    .option('--on-finish <command>', 'run this when the run ends')
}

const formats = ['text', 'md', 'html', 'junit'] as const

function declareReport({ command }: Declaring): void {
  command('report [run-or-folder]', 'report on a run, or on the folder of a benchmark, browser QA or an audit')
    .addOption(new Option('--format <format>', "default: by --out's ending, else text").choices(formats))
    .option('--out <file>', 'write the report to this file')
    .option('--open', 'open the HTML report in your browser')
    .option('--update-plan', "write the run's results and repair rows into its plan")
    .action(async (target, options) => (await import('./report.js')).report(target, options))
  command('pr [run]', "push a run's branch, and open or update its pull request through gh")
    .option('--with-tests', "add the accepted steps' sealed tests as a last commit")
    .option('--remote <name>', 'where to push', 'origin')
    .option('--branch <name>', "the branch's name there (default: the same as here)")
    .option('--base <branch>', 'the branch to merge into (default: the one that the run started from)')
    .option('--repo <owner/name>', 'the repository of the pull request, when the remote is your fork')
    .option('--title <text>', "default: the plan's")
    .option('--draft', 'open it as a draft')
    .action(async (run, options) => (await import('./pr.js')).pr(run, options))
}

function declareHooks({ program, command, exit }: Declaring): void {
  const hook = program.command('hook').description("put the gate inside an agent's own conversation, in your checkout")
  const forAgents = ['--agent <names...>', 'claude, codex or gemini (default: those installed)'] as const
  command('install [plan]', 'add the stop hooks, and begin a run unless one is under way', hook)
    .option(...forAgents)
    .option(...repairs)
    .action(async (plan, options) => exit((await import('./hook.js')).install(plan, options)))
  command('remove', 'take the stop hooks out again', hook)
    .alias('uninstall')
    .option(...forAgents)
    .action(async (options) => (await import('./hook.js')).remove(options))
  command('start [plan]', 'begin a new run for the hooks or MCP, from the checkout as it stands', hook)
    .option(...repairs)
    .action(async (plan, options) => exit((await import('./hook.js')).start(plan, options)))
  hook.command('stop', { hidden: true }).action(async () => (await import('./hook-stop.js')).hookStop())
  program
    .command('mcp [plan]')
    .description('serve the gate over MCP: get the next request, submit it, read the status')
    .action(async (plan) => (await import('./mcp.js')).mcp(plan, program.version() ?? ''))
}
