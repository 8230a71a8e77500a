import { findOutside, type MaskedSource } from './lexer.js'

const groups = String.raw`(?:RSpec\.)?(?:[fx]?(?:describe|context|feature)|shared_examples(?:_for)?|shared_context)|class|module`
const tests = '[fx]?(?:it|specify|example|scenario)|its|test|should|it_behaves_like'
const others = 'def|let|subject|before|after|around|setup|teardown'
const head = new RegExp(String.raw`^([ \t]*)(${groups}|${tests}|${others})!?(?=[ (])(?! *[=.])`, 'gm')
const groupStart = new RegExp(String.raw`^\s*(${groups})\b`)
const testStart = new RegExp(String.raw`^\s*((${tests})\b|def test_)`)

export const isRubyGroup = (code: string): boolean => groupStart.test(code)
export const isRubyTest = (code: string): boolean => testStart.test(code)

/** The classes, methods, groups, examples and hooks of a file. Only a parser could pair `end`s, so indentation does. */
export function findRubyBlocks({ text, masked, strings }: MaskedSource) {
  const titles = new Map(strings.map(({ at, text }) => [at, text.replace(/\\(.)/g, '$1')]))
  let endOfLeaf = 0
  return [...masked.matchAll(head)].flatMap(({ 0: whole, 1: indent = '', 2: word = '', index: start }) => {
    // Inside a test, `subject` and `it` are only calls.
    if (start < endOfLeaf) return []
    const end = endOfBlock(masked, start, indent.length)
    if (!isRubyGroup(word)) endOfLeaf = end
    const after = start + whole.length
    const [, lead = '', argument = ''] =
      /^([ (]*:?)(?!do\b)("|[\w:.]+[?!]?)?/.exec(masked.slice(after, after + 200)) ?? []
    const written = argument === '"' ? titles.get(after + lead.length) : argument
    const isHook = /^(before|after|around|setup|teardown)$/.test(word)
    // The runners' reporters also name a test that has no title by its code.
    const untitled = isRubyTest(word)
      ? text
          .slice(start, end)
          .replace(/\s+end$/, '')
          .trim()
          .replace(/\s+/g, ' ')
      : word
    return { name: (!isHook && written) || untitled, start, end }
  })
}

function endOfBlock(masked: string, start: number, indent: number): number {
  // A string that spans lines is blank but for its quotes, which may stand in any column.
  const next = new RegExp(String.raw`\n[ \t]{0,${indent}}(?!(?:rescue|ensure|else)\b)([^\s"]\w*)`, 'y')
  const at = findOutside(masked, start, (position) => {
    next.lastIndex = position
    return masked[position] === '\n' && next.test(masked)
  })
  next.lastIndex = at
  const [line = '', word] = next.exec(masked) ?? []
  const isOwnEnd = word === 'end' && line.length === indent + '\nend'.length
  return isOwnEnd ? at + line.length : start + masked.slice(start, at).trimEnd().length
}
