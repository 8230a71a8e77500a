import { type Command, InvalidArgumentError, Option } from 'commander'
import type { Prices } from '../../../store/index.js'
import { withAgent, withAgentArguments, withSandboxFlag } from '../../flags/agent.js'
import { dollars, duration, each, positive, wholeNumber } from '../../flags/values.js'
import type { Declaring } from '../declaring.js'

export function declareEvidenceCommands(declaring: Declaring): void {
  const { command, exit } = declaring
  for (const declare of [declareRecord, declareDraft, declareQa, declareAudit]) declare(declaring)
  command('results <file>', 'show what tieoff reads in a test report').action(async (file, options) =>
    exit((await import('./results.js')).results(file, options)),
  )
}

function ratio(typed: string): number {
  const times = Number(/^(\d+(?:\.\d+)?)x?$/.exec(typed)?.[1])
  if (!(times > 0)) throw new InvalidArgumentError('Give a ratio above zero, such as 2 or 1.5.')
  return times
}

function declareRecord({ command, rest }: Declaring): void {
  command('record <name>', 'record how a command or an app behaves, for the check "baseline: NAME"')
    .usage('<name> [options] -- <command…>')
    .option('--file <path>', 'also compare a file that the command writes; a folder or glob too (repeatable)', each)
    .option('--inputs <folder>', 'one case for each file there, given on stdin or in place of {}')
    .option('--seal <path>', 'put this file or folder back as it is now before each run (repeatable)', each)
    .option('--http <file>', 'send the requests of a .http or .har file; the command starts the app on $PORT')
    .option('--service <name>', "with --http and no command, the plan's service to ask (default: the app)")
    .option('--skip-header <name>', 'do not compare this response header (repeatable)', each)
    .option('--mask <pattern>', 'also hide a regular expression, or a JSON path such as $.id (repeatable)', each)
    .option('--against <ref>', 'compare with this commit, which is run again at each grading')
    .option('--against-cmd <command>', 'compare with another program, which is run again at each grading')
    .option('--faster <ratio>', 'also require this many times the speed of the reference', ratio)
    .option('--allow-errors', 'record even what looks like a crash or an outage')
    .option('--force', 'replace a baseline of this name')
    .option('--plan <file>', 'the plan whose setup, build and services apply (default: CHAIN.md, if there is one)')
    .action(async (name, options) => (await import('./record.js')).recordBaseline(name, rest, options))
}

function declareDraft({ command, exit, rest }: Declaring): void {
  withAgent(
    command('draft [step]', 'have a separate agent propose checks, for you to accept'),
    'the drafting agent (default: as for `ask`)',
  )
    .option('--plan <file>', 'the plan (default: CHAIN.md)')
    .option('--timeout <duration>', 'time limit for each step (default: 15m)', duration)
    .option('--list', 'show the proposals that wait, and draft nothing')
    .option('--accept <ids...>', 'add these proposals to the plan')
    .option('--discard <ids...>', 'drop these proposals')
    .action(async (step, options) => exit((await import('./draft.js')).draft(step, options, rest)))
}

function device(value: string, earlier: string[] = []): string[] {
  if (!/^(desktop|tablet|phone)$/.test(value)) throw new InvalidArgumentError('Give desktop, tablet or phone.')
  return [...new Set(each(value, earlier))]
}

function prices(typed: string): Prices {
  const [input, output] = (/^\$?(\d+(?:\.\d+)?), ?\$?(\d+(?:\.\d+)?)$/.exec(typed)?.slice(1) ?? []).map(Number)
  if (input === undefined || output === undefined)
    throw new InvalidArgumentError('Give US dollars for a million tokens in and out, such as 3,15.')
  return { input, output, cacheRead: input, cacheWrite: input }
}

function declareQa({ command, exit, rest }: Declaring): void {
  const qa = command('qa <url>', 'look for bugs in a running web app; each is confirmed by a replay')
  withSandboxFlag(withApp(withAgentArguments(qa)))
    .requiredOption('--out <dir>', 'where to write the findings')
    .option('--requirements <file>', 'what the app should do; judging it takes an agent or a model')
    .option('--agent <name>', 'a coding agent as the tester, with its own login and no API key')
    .option('--agent-cmd <command>', 'any shell command as the tester; it gets the prompt on stdin')
    .option('--allow <name>', 'credentials that the agent needs, such as aws or gcloud; may be repeated', each)
    .option(
      '--model <model>',
      "the agent's model; with no agent, PROVIDER/MODEL of anthropic, openai, google, xai, mistral or compatible, which may be repeated",
      each,
    )
    .option('--avoid <provider>', "the coding agent's provider, used only when the others fail")
    .option('--timeout <duration>', 'time limit of the whole run (default: 10m, or 30m with an agent)', duration)
    .option('--budget <usd>', 'stop testing at this cost; needs --prices, unless the agent reports its cost', dollars)
    .option('--prices <in,out>', 'US dollars for a million tokens', prices)
    .option('--max-steps <n>', 'tool calls for one criterion (default: 30)', positive)
    .option('--device <name>', 'desktop, tablet or phone; may be repeated (default: desktop and phone)', device)
    .option('--jobs <n>', 'browser contexts and agents at once (default: 3)', positive)
    .option('--seed <n>', 'seed of the random walks (default: 1)', wholeNumber)
    .action(async (url, options) => exit((await import('./qa.js')).qaCommand(url, options, rest)))
  withApp(command('replay <file>', "play a finding's replay: reproduced, fixed or diverged"))
    .requiredOption('--url <url>', 'the address that `tieoff qa` was given, or that of another copy of the app')
    .option('--export <file>', 'write it as a Playwright test instead')
    .action(async (file, options) => exit((await import('./qa.js')).replayCommand(file, options)))
}

function withApp(command: Command): Command {
  return command
    .option('--user <name>', 'log in as this user, with the password in TIEOFF_QA_PASSWORD')
    .option('--login <file>', 'a saved login: a Playwright storage state')
    .option('--reset <command>', "puts the app's data back; with it, existing data may be deleted")
    .option('--origin <origin>', 'another origin that may be reached; may be repeated', each)
    .option('--browser <program or endpoint>', 'a Chromium, here or remote; may be repeated', each)
}

function declareAudit({ command, exit }: Declaring): void {
  command('audit', 'find out, by mutating the code, which new or changed tests would catch a bug')
    .requiredOption('--base <ref>', 'audit what was added or changed since this branch, tag or commit')
    .addOption(
      new Option('--format <format>', 'text by default, or as --out ends').choices(['text', 'md', 'html', 'json']),
    )
    .option('--out <file>', 'write the report to this file')
    .option('--timeout <duration>', 'the time budget (default: 5m)', duration)
    .option('--jobs <n>', 'runners at a time (default: one a core)', jobs)
    .option('--fail-under <percent>', 'exit 1 if a smaller share of the tests is useful', percent)
    .option('--plan <file>', "use this plan's settings (default: CHAIN.md, if there is one)")
    .option('--no-cache', 'neither reuse nor keep the results of mutants')
    .action(async (options) => exit((await import('./audit.js')).audit(options)))
}

function jobs(typed: string): number {
  if (!/^[1-9]\d{0,2}$/.test(typed)) throw new InvalidArgumentError('Give a whole number from 1 to 999.')
  return Number(typed)
}

/** A bare `0.8` is read as 80%, since 0.8% would pass nearly anything. */
function percent(typed: string): number {
  const amount = Number(/^(\d+(?:\.\d+)?|\.\d+)%?$/.exec(typed)?.[1])
  if (!(amount <= 100)) throw new InvalidArgumentError('Give a percentage from 0 to 100, such as 80.')
  return amount < 1 && !typed.endsWith('%') ? amount * 100 : amount
}
