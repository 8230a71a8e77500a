import { type Command, InvalidArgumentError } from 'commander'
import type { Prices } from '../../store/index.js'
import { dollars, duration, each, positive, wholeNumber } from '../flags/values.js'
import type { Declaring } from './declaring.js'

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

export function declareQa({ command, exit }: Declaring): void {
  withApp(command('qa <url>', 'look for bugs in a running web app; each is confirmed by a replay'))
    .requiredOption('--out <dir>', 'where to write the findings')
    .option('--requirements <file>', 'what the app should do; judging it takes a model')
    .option('--model <provider/model>', 'anthropic, openai, google, xai, mistral or compatible; may be repeated', each)
    .option('--avoid <provider>', "the coding agent's provider, used only when the others fail")
    .option('--timeout <duration>', 'time limit of the whole run (default: 10m)', duration)
    .option('--budget <usd>', 'stop asking models when they have cost this much; needs --prices', dollars)
    .option('--prices <in,out>', 'US dollars for a million tokens', prices)
    .option('--max-steps <n>', 'model calls for one criterion (default: 30)', positive)
    .option('--device <name>', 'desktop, tablet or phone; may be repeated (default: desktop and phone)', device)
    .option('--jobs <n>', 'browser contexts at once (default: 3)', positive)
    .option('--seed <n>', 'seed of the random walks (default: 1)', wholeNumber)
    .action(async (url, options) => exit((await import('../commands/evidence/qa.js')).qaCommand(url, options)))
  withApp(command('replay <file>', "play a finding's replay: reproduced, fixed or diverged"))
    .requiredOption('--url <url>', 'the address that `tieoff qa` was given, or that of another copy of the app')
    .option('--export <file>', 'write it as a Playwright test instead')
    .action(async (file, options) => exit((await import('../commands/evidence/qa.js')).replayCommand(file, options)))
}

function withApp(command: Command): Command {
  return command
    .option('--user <name>', 'log in as this user, with the password in TIEOFF_QA_PASSWORD')
    .option('--login <file>', 'a saved login: a Playwright storage state')
    .option('--reset <command>', "puts the app's data back; with it, existing data may be deleted")
    .option('--origin <origin>', 'another origin that may be reached; may be repeated', each)
    .option('--browser <program or endpoint>', 'a Chromium, here or remote; may be repeated', each)
}
