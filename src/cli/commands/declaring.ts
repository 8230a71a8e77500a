import type { Command } from 'commander'

/**
 * What it takes to add commands. Each folder declares its commands in `declare.ts`, apart from their code, which is
 * loaded only when it is used, so that `--help` stays quick.
 */
export interface Declaring {
  program: Command
  /** Adds a command that takes `--json`. */
  command(usage: string, summary: string, parent?: Command): Command
  /** Sets the exit code. A command that either succeeds or throws needs none. */
  exit(code: Promise<number>): Promise<void>
  /** The words that followed `--`. */
  rest: string[]
}
