import { fromFlag } from '../../flags/values.js'
import type { Declaring } from '../declaring.js'

export function declareSetupCommands({ command, exit }: Declaring): void {
  command('demo', 'watch a whole day with a scripted examiner and agent; needs no key').action(async (options) =>
    exit((await import('./demo.js')).demo(options)),
  )
  command('doctor', 'show the seal, the agents and the test runners on this machine')
    .option('--self-test', 'run the demo and some cheats under the real seal, and print a result for a bug report')
    .action(async (options, { parent }) =>
      options.selfTest
        ? exit((await import('./self-test/self-test.js')).selfTest(parent.version(), options))
        : (await import('./doctor.js')).doctor(options),
    )
  command('init [file]', 'write CHAIN.md with detected settings, from a backlog if given, or add its new tickets')
    .option('--dir <folder>', 'take only this package of a monorepo (default: the one that you are in)')
    .option('--github [query]', "take the repository's open issues through gh, or those that a search finds")
    .option('--by <reading>', 'read an ambiguous backlog in another of the ways that init offers')
    .action(async (file, options) => exit((await import('./init.js')).init(file, options)))
  command('validate [plan]', 'check a plan, and try its setup, suite and checks on the start tree')
    .option('--static', 'run nothing')
    .option(...fromFlag)
    .action(async (plan, options) => exit((await import('./validate.js')).validate(plan, options)))
}
