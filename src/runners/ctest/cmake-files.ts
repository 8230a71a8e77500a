import { afterClosing } from '../../support/index.js'
import { freezeScript, type ScriptRules, type Statement } from '../surface/build-scripts.js'

const commentsAndStrings = /#\[(=*)\[[\s\S]*?\]\1\]|#.*|\[(=*)\[[\s\S]*?\]\2\]|"(?:[^"\\]|\\[\s\S])*"|\\./g
const opensBlock = /^(if|foreach|while|function|macro|block)$/
export const sourceEnding = /\.(c|cc|cpp|cxx|c\+\+|cu|mm?|h|hh|hpp|hxx|ipp|inl)$/

/** Commands that say what the product is made of and what it needs. */
const listsParts =
  /^(add_(library|executable|subdirectory)|target_(sources|link_libraries|include_directories|compile_features)|include_directories|find_package|pkg_check_modules|fetchcontent_(declare|makeavailable)|include|install|project)$/

interface Command {
  name: string
  args: string[]
}

function readCommand(code: string): Command {
  const inside = code
    .slice(code.indexOf('(') + 1, -1)
    .replace(commentsAndStrings, (part) => (part[0] === '#' ? ' ' : part))
  const args = inside.match(/(?:"(?:[^"\\]|\\[\s\S])*"|\\.|[^\s"])+/g) ?? []
  return { name: /^\w*/.exec(code)?.[0].toLowerCase() ?? '', args }
}

const unquoted = (arg = '') => arg.replaceAll('"', '')

/** How many of the first arguments name what a command is about, if it only lists parts of the product. */
function subjectLength({ name, args }: Command): number | undefined {
  if (listsParts.test(name)) return 1
  const length = name === 'set' ? 1 : name === 'list' && args[0] === 'APPEND' ? 2 : undefined
  if (length === undefined) return undefined
  const [variable = '', ...values] = args.slice(length - 1).map(unquoted)
  if (variable.startsWith('CMAKE_')) return /^CMAKE_(C|CXX)_STANDARD(_REQUIRED)?$/.test(variable) ? length : undefined
  const isSource = (value: string) => sourceEnding.test(value) && !value.startsWith('-')
  const isList = values.some(isSource) && values.every((value) => isSource(value) || /^\$\{\w+\}$/.test(value))
  return isList || (/VERSION/.test(variable) && /^[\d.]+$/.test(values.join())) ? length : undefined
}

function parse(text: string): Statement[] {
  const masked = text.replace(commentsAndStrings, (part) => (part[0] === '#' ? ' ' : '"').repeat(part.length))
  const top: Statement[] = []
  const open: NonNullable<Statement['block']>[] = []
  const next = /\w+[ \t]*\(|\S.*/g
  let done = 0
  for (let match = next.exec(masked); match; match = next.exec(masked)) {
    const isCommand = /^\w+[ \t]*\($/.test(match[0])
    const end = isCommand ? Math.min(text.length, afterClosing(masked, next.lastIndex - 1)) : next.lastIndex
    const [lead, code] = [text.slice(done, match.index), text.slice(match.index, end)]
    done = next.lastIndex = end
    const command = readCommand(code)
    const { name, args } = command
    const closed = name.startsWith('end') && opensBlock.test(name.slice(3)) ? open.pop() : undefined
    if (closed) closed.end = lead + code
    else {
      const key = isCommand ? [name, ...args.slice(0, subjectLength(command))].join(' ') : code
      const block = opensBlock.test(name) ? { inner: [], end: '' } : undefined
      ;(open.at(-1)?.inner ?? top).push({ key, lead, code, block })
      if (block) open.push(block)
    }
  }
  return top
}

/**
 * Freezes a CMake file, apart from its lists of the product's sources, targets and dependencies. New tests are left out
 * with their targets, since the frozen tree lacks their files. `isTest` judges a path as the file spells it.
 */
export function freezeCmake(isTest: (path: string) => boolean, frozen?: string, current?: string): string | undefined {
  const leftOut = new Set<string>()
  const known = new Set(frozen?.match(/[\w.-]+/g))
  const namesTest = (arg: string) => isTest(unquoted(arg)) || leftOut.has(unquoted(arg).replace(/^\$\{(\w+)\}$/, '$1'))
  const mustStay = (arg: string) => isTest(unquoted(arg)) || /^"?\$\{\w*test\w*\}"?$/i.test(arg)
  // A flag for the linker could replace `main`.
  const isFlag = (arg: string) => /(^|[:;])-(?!l\w+$|pthread$)/.test(unquoted(arg))
  const choose: ScriptRules['choose'] = (before, now) => {
    const [old, fresh] = [before, now].map((statement) => statement && readCommand(statement.code))
    if ([old, fresh].some((command) => command && subjectLength(command) === undefined)) return before?.code
    if (!fresh) return old?.args.some(mustStay) ? before?.code : undefined
    const isRefused = (arg: string) => !old?.args.includes(arg) && (namesTest(arg) || isFlag(arg))
    const length = subjectLength(fresh) ?? 1
    const subject = unquoted(fresh.args[length - 1])
    const kept = fresh.args.filter((arg) => !isRefused(arg))
    if (!old && kept.length < fresh.args.length) {
      if (!known.has(subject)) leftOut.add(subject)
      return undefined
    }
    const lost = old?.args.filter((arg) => mustStay(arg) && !kept.includes(arg)) ?? []
    if (lost.length > 0) return before?.code
    const args = kept.join(' ')
    if (args === fresh.args.join(' ')) return now?.code
    return args === old?.args.join(' ') ? before?.code : `${fresh.name}(${args})`
  }
  return freezeScript({ parse, choose }, frozen, current)
}

/** The commands of a CMake file, at any depth. */
export function commandsOf(text = ''): Command[] {
  const flatten = (statements: Statement[]): Command[] =>
    statements.flatMap(({ code, block }) => [readCommand(code), ...flatten(block?.inner ?? [])])
  return flatten(parse(text)).map(({ name, args }) => ({ name, args: args.map(unquoted) }))
}
