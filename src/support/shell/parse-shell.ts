import { posix } from 'node:path'
import { type Assignment, type Command, parse, type Redirection, type SyntaxNode, type Word } from 'unbash'
import { groupBy } from '../group-by.js'
import { isGlob, parseNodes, type SpellVariable, spellWord, walk } from './syntax-tree.js'

/** One simple command. A variable stays in its word, spelt `${NAME}`, and a command substitution is `${}`. */
interface ShellCommand {
  /** Its assignments, program and arguments, and then any file that it takes as its input. */
  words: string[]
  /** Those of the words that the shell would match against file names. */
  globs: string[]
  /** The files that its output is redirected to. */
  writes: string[]
  /** The subshells around it, outermost first. A `cd` or an assignment lasts only within these. */
  subshells: object[]
}

/** How a command substitution is spelt. What it gives is not known: a program, options or nothing. */
export const unknownWords = `\${}`

const inBraces: SpellVariable = (name) => `\${${name}}`
const changesTheShell = /^(source|eval|unset|ulimit|umask|trap|exit|pushd|\.)$/
const plainSyntax = /^(Time|Word|Literal|(Single|Double)Quoted|Glob|(Brace|Simple|Parameter)Expansion|FileDescriptor)$/
/** Anything but `$NAME` and `${NAME}`. It counts in quotes too, where `fillVariables` could not tell it from a variable. */
const complexExpansion = /`|\$\(|\$(?![A-Za-z_]|\{\w+\})[\w{@*]/

const withPlainLineEnds = (text: string) => text.replaceAll('\r\n', '\n')

/** Every simple command of a script, at any depth, in the order of the text. Of a broken script, all that can be made out. */
export function parseShell(text: string, spell = inBraces): ShellCommand[] {
  return parseNodes(withPlainLineEnds(text)).flatMap(({ node, subshells }) => {
    if (node.type === 'Command') return { ...readCommand(node, spell), subshells }
    if (node.type === 'Assignment') return readArrayLines(node, [...subshells, node], spell)
    const words = compoundOperands(node).map((word) => spellWord(word, spell))
    return words.length > 0 ? { words: [':', ...words], globs: [], writes: [], subshells } : []
  })
}

/** An array may hold a command, as in `cmd=(node a.js)`, or one on each line, which the script runs later. */
function readArrayLines({ value, text, pos }: Assignment, subshells: object[], spell: SpellVariable): ShellCommand[] {
  const lineOf = (word: Word) => text.lastIndexOf('\n', word.pos - pos)
  const lines = groupBy(value.type === 'ArrayValue' ? value.elements : [], lineOf)
  const spelt = (word: Word) => spellWord(word, spell)
  return [...lines.values()].map((line) => ({ words: line.map(spelt), globs: [], writes: [], subshells }))
}

/** `[[ -f x ]]`, `for f in x` and `done < x` name files as a command does. They count as `:`, which does nothing. */
function compoundOperands(node: SyntaxNode): readonly Word[] {
  if (node.type === 'TestUnary') return [node.operand]
  if (node.type === 'TestBinary') return [node.left, node.right]
  if (node.type === 'Redirected') return targetsOf(node.redirects, /^<$/)
  return (node.type === 'For' && node.wordlist) || []
}

function targetsOf(redirects: readonly Redirection[], operator: RegExp): Word[] {
  return redirects.flatMap((each) => (each.type === 'Redirect' && operator.test(each.operator) && each.target) || [])
}

function readCommand({ prefix, name, args, redirects }: Command, spell: SpellVariable) {
  // `A+=b` must not pass for `A=b`, which would hide what `A` began with.
  const assignments = prefix.filter((each) => each.type === 'Assignment').filter(({ append }) => !append)
  // What `sh < x.sh` reads is as much its script as an argument would be.
  const words = [...assignments, ...(name ? [name] : []), ...args, ...targetsOf(redirects, /^<$/)]
  const spelt = (word: (typeof words)[number]) => spellWord(word, spell)
  return {
    words: words.map(spelt),
    globs: words.filter((word) => word.type === 'Word' && isGlob(word)).map(spelt),
    writes: targetsOf(redirects, /^(&?>>?|>\|)$/).map(spelt),
  }
}

/** All the words of a script but its globs, with `variables` filled in. An unknown variable is empty. */
export function shellWords(text: string, variables: NodeJS.ProcessEnv = {}): string[] {
  const nodes = parseNodes(withPlainLineEnds(text)).map(({ node }) => node)
  return nodes.flatMap((node, at) => {
    const isWord = node.type === 'Word' && nodes[at - 1]?.type !== 'Assignment' && !isGlob(node)
    return isWord || node.type === 'Assignment' ? spellWord(node, (name) => variables[name] ?? '') : []
  })
}

/** Whether running a script's commands one after another does all that it does. A broken script is never plain. */
export function isPlainSequence(text: string): boolean {
  return !complexExpansion.test(text) && walk(parse(withPlainLineEnds(text))).every(({ node }) => isPlainNode(node))
}

function isPlainNode(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'Script':
      return !node.errors?.length
    case 'Statement':
      return !node.background
    case 'AndOr':
      return !node.operators.includes('||')
    case 'Pipeline':
      return node.commands.length === 1
    case 'Command':
      return !changesTheShell.test(node.name?.value ?? '')
    case 'Assignment':
      return !node.append && !node.index
    case 'Redirect':
      return (
        node.descriptor?.type === 'FileDescriptor' &&
        `${node.descriptor.value}${node.operator}${node.target?.value}` === '2>&1'
      )
    default:
      return plainSyntax.test(node.type)
  }
}

/** Fills in the variables that `values` has. The rest stay as they are, or become `missing`. */
export function fillVariables(word: string, values: Readonly<Record<string, string>>, missing?: string): string {
  return word.replace(/\$\{(\w+)\}/g, (all, name: string) => values[name] ?? missing ?? all)
}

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
