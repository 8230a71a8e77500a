import type { Check } from '../chain/chain.js'
import { scriptsRunBy } from '../runners/scripts.js'
import { type Files, filterFiles, layOver } from '../store/files.js'
import { CannotRunError } from '../support/errors.js'
import { clip, plainText } from '../support/text.js'
import type { Judge } from './judge.js'
import { projectOf } from './project.js'

type CommandCheck = Extract<Check, { kind: 'command' }>

const inlineScript = /(\s(?:-[a-z]*[cep]|--eval|--print)[\s=]+)("(?:\\.|[^"\\])*"|'[^']*')/g
const interpreter = /\b(node|deno|bun|tsx|python[\d.]*|ruby|perl|php)\b/

export const commandJudge: Judge<CommandCheck> = {
  // A script inside a command that is judged by exit code is the check's source.
  name: ({ command, prints }) =>
    prints === undefined && interpreter.test(command) ? command.replace(inlineScript, '$1…') : command,

  async run({ command, prints }, site, stage, { chain }) {
    const exit = await site.exec(['/bin/sh', '-c', command])
    const program = /^[\w.-]+(?=\s|$)/.exec(command)?.[0]
    const isAbsent =
      exit.code === 127 && new RegExp(`^/bin/sh: (line )?(1: )?${program}: (command )?not found`).test(exit.stderr)
    // Only `setup` or `build` could put a program on PATH, so without them no work of the agent's would help.
    if (isAbsent && !chain.settings.setup && !chain.settings.build) {
      throw new CannotRunError(
        `The check \`${command}\` needs ${program}, which is not on PATH. Install it, or mend the check.`,
      )
    }
    if (exit.code !== 0)
      return { failure: `${prints === undefined ? '' : `expected: ${prints}\nactual: `}${stage.describe(exit)}` }
    const printed = plainText(exit.stdout).trim()
    if (prints === undefined || printed === prints.trim()) return {}
    return { failure: `expected: ${prints}\nactual: ${clip(printed, 1500) || '(nothing)'}` }
  },

  async doubt({ command, prints }, { graded, sealed }, { host, start }) {
    if (prints !== undefined) return undefined
    // A sealed script is the judge, and what it runs is the thing judged.
    const scriptsIn = (files: Files) =>
      scriptsRunBy(
        decidingPart(command),
        projectOf(
          host.store,
          filterFiles(files, (path) => !sealed.has(path)),
        ),
      )
    const [before, after] = await Promise.all([
      scriptsIn(layOver(await host.store.files(start.tree), sealed)),
      scriptsIn(graded),
    ])
    const changed = [...after.keys(), ...before.keys()].find((script) => before.get(script) !== after.get(script))
    return changed && `it is judged by its exit code, and runs ${changed}, which the agent changed`
  },
}

/** Drops what only feeds a comparison, as `node shop.js` does in `node shop.js | grep -q 70`. */
function decidingPart(command: string): string {
  return command
    .replace(/(?<=(?:^|[\s;&|])(?:test|\[\[?) [^;&|]*)\$\([^()]*\)/g, 'output')
    .replace(/(?<=^|[;&]|\|\|)[^;&|]*(2>&1)?\s*\|(?!\|)(?=\s*(grep|diff|cmp|jq -e)\b)/g, ' ')
}
