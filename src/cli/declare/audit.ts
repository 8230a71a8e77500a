import { InvalidArgumentError, Option } from 'commander'
import { duration } from '../flags/values.js'
import type { Declaring } from './declaring.js'

export function declareAudit({ command, exit }: Declaring): void {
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
    .action(async (options) => exit((await import('../commands/evidence/audit.js')).audit(options)))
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
