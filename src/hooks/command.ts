import { quote } from 'shell-quote'
import { hookSignature } from '../project/index.js'

const systemMessage =
  'tieoff could not start, so nothing was graded and the step is unverified. Install tieoff, and run: tieoff hook install'

// Homebrew and nvm keep each Node in a folder named for its version, and nvm keeps tieoff there too.
const script = [
  '[ -x "$1" ] && [ -f "$2" ] && exec "$@"',
  'shift',
  '[ -f "$1" ] && command -v node >/dev/null && exec node "$@"',
  'shift',
  'command -v tieoff >/dev/null && exec tieoff "$@"',
  `echo ${JSON.stringify(JSON.stringify({ systemMessage }))}`,
].join('; ')

/** The shell command of a stop hook. It runs `main` with `node`, falls back on PATH for either, or tells the user. */
export function buildHookCommand(node: string, main: string, stateFolder?: string): string {
  const variable = stateFolder ? `TIEOFF_HOME=${quote([stateFolder])} ` : ''
  return `${variable}/bin/sh -c '${script}' sh ${quote([node, main])}${hookSignature}`
}
