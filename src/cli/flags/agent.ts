import type { Command } from 'commander'
import type { SandboxChoice } from '../../sandbox/index.js'
import { duration, each } from './values.js'

/** The flags that choose one agent. `which` is the help of `--agent`, since its default differs between commands. */
export function withAgent(command: Command, which: string): Command {
  return withSandboxFlag(withAgentArguments(command))
    .option('--agent <name>', which)
    .option('--agent-cmd <command>', 'any shell command as the agent; it gets the prompt on stdin')
    .option('--model <model>', "the agent's model")
}

/** How Commander gives `--no-sandbox`. */
export interface SandboxOption {
  sandbox?: boolean
}

export function withSandboxFlag(command: Command): Command {
  return command.option('--no-sandbox', 'start the agent even where no sandbox works, with all your rights')
}

export function sandboxChoiceOf({ sandbox }: SandboxOption): SandboxChoice {
  return { noSandbox: sandbox === false }
}

export function withAgentArguments(command: Command): Command {
  return command.usage(`${command.usage()} [-- arguments for the agent]`)
}

/** The limits on waiting for an agent. `whose` is what has a wait of its own to spend. */
export function withWaits(command: Command, whose: string, byDefault?: string): Command {
  return command
    .option(
      '--silence <duration>',
      `end a round after this long without output (default: ${byDefault ?? '15m'})`,
      duration,
    )
    .option(
      '--max-wait <duration>',
      `${whose} total wait for rate and usage limits (default: ${byDefault ?? '6h'})`,
      duration,
    )
}

/** What an agent can reach where it is kept from a benchmark's answers. */
export function withReach(command: Command): Command {
  return command
    .option('--allow-host <host>', "a host or host:port that an agent may reach, besides the models' APIs", each)
    .option('--hide <path>', 'another place that holds answers, to keep from an agent', each)
    .option('--lend <path>', 'a place in your home folder or /tmp that an agent needs', each)
}
