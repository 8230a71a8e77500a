import { posix } from 'node:path'
import { parse } from 'shell-quote'

export interface ShellScript {
  /** The words of each simple command. A variable stays in its word, spelt `${NAME}`. */
  commands: string[][]
  /** The words that the shell would match against file names. */
  globs: string[]
  /** Whether running the commands one after another does all that the script does. */
  plain: boolean
}

const quotedOrSpecial = /\\\n|\\.|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|(?<=^|\s)#.*|2>&1|[\n#`]/g
const redirection = /^(&?>>?|>[&|]|<<?<?-?|<[&>])$/
const changesTheShell = /^(if|for|while|until|case|function|source|eval|unset|ulimit|umask|trap|exit|pushd|[.!{])$/

export function parseShell(text: string): ShellScript {
  const script: ShellScript = { commands: [], globs: [], plain: !/`|\$\(|\$(?![A-Za-z_]|\{\w+\})[\w{@*]/.test(text) }
  let words: string[] = []
  let redirected = false
  for (const entry of [...entriesOf(text), { op: ';' }]) {
    if (typeof entry === 'string' || 'pattern' in entry) {
      const word = typeof entry === 'string' ? entry : entry.pattern
      if (typeof entry !== 'string') script.globs.push(word)
      if (!redirected) words.push(word)
      redirected = false
    } else if ('op' in entry) {
      if (entry.op !== '&&' && entry.op !== ';') script.plain = false
      // What `sh < x.sh` reads is as much its script as an argument would be.
      redirected = redirection.test(entry.op) && entry.op !== '<'
      if (redirection.test(entry.op)) continue
      if (changesTheShell.test(words[0] ?? '')) script.plain = false
      if (words.length > 0) script.commands.push(words)
      words = []
    }
  }
  const substituted = [...text.matchAll(/"[^"]*?\$\(([^()]*)\)/g)].flatMap(
    ([, inner = '']) => parseShell(inner).commands,
  )
  return { ...script, commands: [...script.commands, ...substituted] }
}

function entriesOf(text: string) {
  // The library knows nothing of lines or backticks, and takes any `#` for a comment.
  const replacements: Record<string, string> = { '\\\n': ' ', '\n': ' ; ', '`': ' ; ', '#': '\\#', '2>&1': '' }
  const line = text
    .replace(/\r\n/g, '\n')
    .replace(/"?\$\(dirname "?\$(0|\{?BASH_SOURCE(\[0\])?\}?)"?\)("?)/g, (all, ...groups) =>
      all.startsWith('"') && !groups[2] ? '"$HERE' : '$HERE',
    )
    .replace(quotedOrSpecial, (found, at: number, whole: string) => {
      const isComment = found.startsWith('#') && /^\s?$/.test(whole[at - 1] ?? '')
      return isComment ? '' : (replacements[found] ?? found)
    })
  try {
    return parse(line, (name) => `\${${name}}`)
  } catch {
    return ['eval', ...line.split(/\s+/)]
  }
}

interface InlineScript {
  text: string
  /** Whether its commands may be run one by one: no option or feature of that shell changes what they do. */
  isPortable: boolean
}

const beyondSh =
  /\[\[|\{[^{}\s,]*(,|\.\.)[^{}\s]*\}|\$'|\+=|\b(shopt|setopt|declare|typeset|let|mapfile|readarray|popd|builtin|echo -e)\b/

/** The script of a command such as `bash -euo pipefail -c SCRIPT`. */
export function inlineScript([program = '', ...args]: string[]): InlineScript | undefined {
  const shell = posix.basename(program)
  if (!/^(ba|da|z|k)?sh$/.test(shell)) return undefined
  let count = 0
  while (/^[-+]/.test(args[count] ?? ''))
    count += /^[-+]\w*[oO]\w*$|^--(rcfile|init-file)$/.test(args[count] ?? '') ? 2 : 1
  const [options, text] = [args.slice(0, count), args[count]]
  if (!text || !options.some((option) => /^-\w*c/.test(option))) return undefined
  const isStrictOnly = options.every((option) =>
    /^(-[celuvxo]+|--(login|norc|noprofile)?|pipefail|errexit|nounset|xtrace)$/.test(option),
  )
  const unquoted = text.replace(/'[^']*'|"(?:\\.|[^"\\])*"/g, (found) => found.charAt(0))
  // In zsh, `**` goes through folders.
  const isSpecial = beyondSh.test(unquoted) || (shell === 'zsh' && unquoted.includes('**'))
  return { text, isPortable: isStrictOnly && (/^(da)?sh$/.test(shell) || !isSpecial) }
}

/** Fills in the variables that `values` has. The rest stay as they are, or become `missing`. */
export function fillVariables(word: string, values: Readonly<Record<string, string>>, missing?: string): string {
  return word.replace(/\$\{(\w+)\}/g, (all, name: string) => values[name] ?? missing ?? all)
}
