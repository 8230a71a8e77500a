import { afterClosing, findOutside, type MaskedSource } from './lexer.js'
import { findRubyBlocks, isRubyTest } from './ruby-blocks.js'

/** A part of a file, by its offsets. */
export interface TextRange {
  start: number
  end: number
}

/** A function or class, or a call such as `it('title', …)`. */
export interface TestBlock extends TextRange {
  name: string
}

const heads = {
  python: /^([ \t]*)(?:async )?(?:def|class) (\w+)/gm,
  javascript: /(?<![\w$.])(?:t\.)?(?:it|test|describe|suite|context|specify)(?:\.\w+)*\s*\(/g,
  go: /^func (?:\([^)]*\) )?(\w+)/gm,
  rust: /^[ \t]*(?:pub )?(?:async )?(?:fn|mod) (\w+)/gm,
  java: /^[ \t]*(?:@\w+ )*(?:(?:public|private|protected|static|final) )*(?:void|class) (\w+)/gm,
  php: /^[ \t]*(?:(?:public|private|protected|static|final|abstract|readonly) )*(?:function|class|trait) (\w+)/gm,
}

export function findTestBlocks(code: MaskedSource): TestBlock[] {
  const { masked, language } = code
  if (language === 'ruby') return findRubyBlocks(code)
  return [...masked.matchAll(heads[language])].flatMap((match): TestBlock | [] => {
    const after = match.index + match[0].length
    if (language === 'javascript') return callAt(code, match.index, after - 1)
    const start = withDecorators(masked, match.index)
    if (language === 'python') {
      const isDedent = new RegExp(`\\n[ \\t]{0,${match[1]?.length}}[^\\s"]`, 'y')
      const end = findOutside(masked, after, (at) => {
        isDedent.lastIndex = at
        return masked[at] === '\n' && isDedent.test(masked)
      })
      return { name: match[2] ?? '', start, end }
    }
    const open = findOutside(masked, after, (at) => '{;'.includes(masked[at] ?? ''))
    return masked[open] === '{' ? { name: match[1] ?? '', start, end: afterClosing(masked, open) } : []
  })
}

/** Whether a block that is no group is a test, rather than a helper or a hook. */
export function declaresTest({ language, text, masked }: MaskedSource, { name, start, end }: TestBlock): boolean {
  const code = masked.slice(start, end)
  if (language === 'javascript') return true
  if (language === 'python') return name.startsWith('test')
  if (language === 'go') return /^(Test(?!Main$)|Example|Benchmark|Fuzz)/.test(name)
  if (language === 'ruby') return isRubyTest(code)
  if (language !== 'php') return /#\[(\w+::)?\w*test|@\w*Test/.test(code)
  const commentAbove = text.slice(masked.slice(0, start).trimEnd().length, start)
  return name.startsWith('test') || /#\[[^\]]*\bTest\b/.test(code) || /@test\b/.test(commentAbove)
}

/** `it.each(table)('title', …)` has its title in the second call. */
function callAt({ masked, strings }: MaskedSource, start: number, first: number): TestBlock {
  const closed = afterClosing(masked, first)
  const open = masked[closed] === '(' ? closed : first
  const titleAt = open + 1 + (/^\s*/.exec(masked.slice(open + 1, open + 200))?.[0].length ?? 0)
  const name = strings.find(({ at }) => at === titleAt)?.text.replace(/\\(.)/g, '$1') ?? ''
  return { name, start, end: afterClosing(masked, open) }
}

/** Decorators and annotations hold a test's cases. */
function withDecorators(masked: string, head: number): number {
  const above = masked.slice(Math.max(0, head - 50_000), head)
  const last = [...above.matchAll(/^[ \t]*(?:@|#\[)/gm)].at(-1)
  if (!last) return head
  const start = head - above.length + last.index
  const end = findOutside(masked, start, (at) => masked[at] === '\n')
  return masked.slice(end, head).trim() === '' && end <= head ? withDecorators(masked, start) : head
}

/** Where a test is written: the innermost block that its titles name. Undefined if none does. */
export function locateTest(blocks: TestBlock[], titles: string[]): TestBlock | undefined {
  let scope: TestBlock | undefined
  for (const title of titles) {
    const inside = blocks.filter(
      (block) => block !== scope && (!scope || (block.start >= scope.start && block.end <= scope.end)),
    )
    const plain = /^[\w.]+(?=$|[[(/{ ])/.exec(title)?.[0].split('.').at(-1)
    scope =
      [title, title.replace(/ \(\d+\)$/, ''), plain]
        .map((name) => inside.find((block) => block.name === name))
        .find(Boolean) ?? scope
  }
  return scope
}
