import { availableParallelism } from 'node:os'
import { withSandboxFlag } from '../flags/agent.js'
import { duration, each, positive } from '../flags/values.js'
import type { Declaring } from './declaring.js'

export function declareMine({ command, exit }: Declaring): void {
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
    .action(async (repositories, options) =>
      exit((await import('../commands/measure/mine.js')).mineCommand(repositories, options)),
    )
}
