import { posix } from 'node:path'
import { isPlainSequence, parseShell } from './parse-shell.js'
import { parseNodes } from './syntax-tree.js'

interface InlineScript {
  text: string
  /** Whether its commands may be run one by one: no syntax, option or feature of that shell changes what they do. */
  isSeparable: boolean
}

const optionWithValue = /^[-+]\w*[oO]\w*$|^--(rcfile|init-file)$/
const harmlessOption = /^(-[celuvxo]+|--(login|norc|noprofile)?|pipefail|errexit|nounset|xtrace)$/
const bashBuiltin = /^(shopt|setopt|declare|typeset|let|mapfile|readarray|popd|builtin|echo -e)( |$)/

/** The script of a command such as `bash -euo pipefail -c SCRIPT`. */
export function parseInlineScript([program = '', ...args]: string[]): InlineScript | undefined {
  const shell = posix.basename(program)
  if (!/^(ba|da|z|k)?sh$/.test(shell)) return undefined
  let count = 0
  while (/^[-+]/.test(args[count] ?? '')) count += optionWithValue.test(args[count] ?? '') ? 2 : 1
  const [options, text] = [args.slice(0, count), args[count]]
  if (!text || !options.some((option) => /^-\w*c/.test(option))) return undefined
  const isPlain = options.every((option) => harmlessOption.test(option)) && isPlainSequence(text)
  return { text, isSeparable: isPlain && !usesMoreThanSh(shell, text) }
}

function usesMoreThanSh(shell: string, text: string): boolean {
  if (/^(da)?sh$/.test(shell)) return false
  // In zsh, `**` goes through folders.
  const isSpecialGlob = (glob: string) => shell === 'zsh' && glob.includes('**')
  return (
    parseNodes(text).some(({ node }) => node.type === 'BraceExpansion') ||
    parseShell(text).some(({ words, globs }) => bashBuiltin.test(words.join(' ')) || globs.some(isSpecialGlob))
  )
}
