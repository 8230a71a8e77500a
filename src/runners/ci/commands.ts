import { typedCommand } from '../../support/index.js'
import { isUnder, relativeTo } from '../files/paths.js'
import type { CiCommand } from '../runner.js'

export const lineOf = ({ words }: CiCommand) => words.join(' ')

export function inFolder(dir: string, command: string): string {
  return dir === '' ? command : `(cd ${typedCommand([dir])} && ${command})`
}

/** A command as a plan gives it. A package's own programs are on PATH only inside its scripts. */
export function writeCommand({ words, dir, isInScript }: CiCommand): string {
  const needsNpx = isInScript && !/^(node|bun|sh|bash|cp|python3?)$|\//.test(words[0] ?? '')
  return inFolder(dir, typedCommand(needsNpx ? ['npx', '--no-install', ...words] : words))
}

/** The commands that run in a folder or below it, as seen from there. */
export function commandsUnder(dir: string, commands: CiCommand[]): CiCommand[] {
  return commands
    .filter((command) => isUnder(dir, `${command.dir}/`))
    .map((command) => ({ ...command, dir: relativeTo(dir, command.dir) }))
}

/** Whether one of two folders is the other, or holds it. */
export function areNested(one: string, other: string): boolean {
  return isUnder(one, `${other}/`) || isUnder(other, `${one}/`)
}
