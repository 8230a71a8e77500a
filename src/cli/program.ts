import { createRequire } from 'node:module'
import { Command } from 'commander'
import { declareAskCommands } from './commands/ask/declare.js'
import { declareEvidenceCommands } from './commands/evidence/declare.js'
import { declareMeasureCommands } from './commands/measure/declare.js'
import { declareRunCommands } from './commands/run/declare.js'
import { declareSetupCommands } from './commands/setup/declare.js'

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string
  description: string
}

const groups = {
  'Get started:': declareSetupCommands,
  'Settle what the requests leave open:': declareAskCommands,
  'Run a plan:': declareRunCommands,
  'Get more evidence:': declareEvidenceCommands,
  'Measure agents:': declareMeasureCommands,
}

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
  for (const [heading, declare] of Object.entries(groups)) {
    program.commandsGroup(heading)
    declare({ program, command, exit, rest: agentArgs })
  }
  // Last, or the commands that have commands of their own would inherit this heading.
  return program.commandsGroup('Get started:').helpCommand(true)
}
