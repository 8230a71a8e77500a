// A file's hunks as numbered lines, and those lines in rows.

import { diffWordsWithSpace } from 'diff'

export interface DiffLine {
  kind: 'context' | 'added' | 'removed' | 'hunk' | 'remark'
  text: string
  /** Its numbers on each side. A hunk has those of its first line. */
  old: number
  new: number
  /** The line that it replaces, or that replaces it. */
  partner?: DiffLine
  /** For a hunk: how many unchanged lines lie before it. */
  hidden?: number
}

const kinds: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'remark' }

export function parseHunks(hunks: string): DiffLine[] {
  const lines: DiffLine[] = []
  const next = { old: 1, new: 1 }
  let removed: DiffLine[] = []
  let paired = 0
  for (const text of hunks === '' ? [] : hunks.split('\n')) {
    const kind = kinds[text.charAt(0)] ?? 'context'
    const line: DiffLine = { kind, text: kind === 'hunk' ? text : text.slice(1), old: next.old, new: next.new }
    if (kind === 'hunk') {
      const [, old, oldCount, now, newCount] = /^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)?/.exec(text) ?? []
      // Git numbers an empty range by the line before it.
      const first = { old: Number(old) + Number(oldCount === ',0'), new: Number(now) + Number(newCount === ',0') }
      Object.assign(line, first, { hidden: first.new - next.new })
      Object.assign(next, first)
    }
    if (kind === 'context' || kind === 'removed') next.old++
    if (kind === 'context' || kind === 'added') next.new++
    if (kind === 'context' || kind === 'hunk') [removed, paired] = [[], 0]
    if (kind === 'removed') removed.push(line)
    const partner = kind === 'added' && removed[paired++]
    if (partner) [line.partner, partner.partner] = [partner, line]
    lines.push(line)
  }
  return lines
}

/** Each row has one line, or side by side a removed line and the one that replaces it. */
export function arrangeRows(lines: DiffLine[], isSplit: boolean): DiffLine[][] {
  if (!isSplit) return lines.map((line) => [line])
  return lines.flatMap((line, index) => {
    if (line.kind === 'remark') return [[{ ...line, text: `${line.text}${sideOfRemark(lines[index - 1])}` }]]
    if (!line.partner) return [[line]]
    return line.kind === 'removed' ? [[line, line.partner]] : []
  })
}

const sideOfRemark = (about?: DiffLine) => ({ removed: ', before', added: ', after' })[about?.kind as string] ?? ''

/** Puts the unchanged lines that a hunk's heading stands for in its place. `text` is the whole file after the change. */
export function revealBefore(lines: DiffLine[], hunk: DiffLine, text: string[]): DiffLine[] {
  const hidden = Math.min(hunk.hidden ?? 0, text.length)
  const first = hunk.new - (hunk.hidden ?? 0)
  const shown = text
    .slice(first - 1, first - 1 + hidden)
    .map(
      (each, at): DiffLine => ({ kind: 'context', text: each, new: first + at, old: first + at + hunk.old - hunk.new }),
    )
  return lines.flatMap((line) => (line === hunk ? shown : line))
}

/** The stretches of a line that its partner lacks. None if the two have little in common. */
export function changedRanges({ kind, text, partner }: DiffLine): [start: number, end: number][] {
  if (!partner || text.length + partner.text.length > 4000) return []
  const [before, after] = kind === 'removed' ? [text, partner.text] : [partner.text, text]
  const parts = diffWordsWithSpace(before, after, { maxEditLength: 60 }) ?? []
  const common = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0)
  if (common < Math.min(before.trim().length, after.trim().length) / 3) return []
  const ranges: [number, number][] = []
  let at = 0
  for (const { value, added, removed } of parts) {
    if (kind === 'removed' ? added : removed) continue
    if (added || removed) ranges.push([at, at + value.length])
    at += value.length
  }
  return ranges
}
