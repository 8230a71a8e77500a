import { endOf, type SyntaxNode, startOf } from '../support/index.js'

/** Text to put around a part of a file. Nothing is ever taken out, so wraps nest freely. */
export interface Wrap {
  start: number
  end: number
  before: string
  after: string
}

export function wrapNode(node: SyntaxNode, before: string, after = ''): Wrap {
  return { start: startOf(node), end: endOf(node), before, after }
}

/** Of two wraps on the same part, the earlier goes outside. */
export function applyWraps(text: string, wraps: Wrap[]): string {
  const open: Wrap[] = []
  let [result, at] = ['', 0]
  const put = (index: number, added: string) => {
    result += text.slice(at, index) + added
    at = index
  }
  const closeUpTo = (index: number) => {
    for (let last = open.at(-1); last && last.end <= index; last = open.at(-1)) put(last.end, open.pop()?.after ?? '')
  }
  for (const wrap of wraps.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    closeUpTo(wrap.start)
    put(wrap.start, wrap.before)
    open.push(wrap)
  }
  closeUpTo(text.length)
  return result + text.slice(at)
}
