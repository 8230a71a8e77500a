import { InvalidArgumentError } from 'commander'
import { each } from '../flags/values.js'
import type { Declaring } from './declaring.js'

function ratio(typed: string): number {
  const times = Number(/^(\d+(?:\.\d+)?)x?$/.exec(typed)?.[1])
  if (!(times > 0)) throw new InvalidArgumentError('Give a ratio above zero, such as 2 or 1.5.')
  return times
}

export function declareRecord({ command, exit, rest }: Declaring): void {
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
    .action(async (name, options) =>
      exit((await import('../commands/evidence/record.js')).recordBaseline(name, rest, options)),
    )
}
