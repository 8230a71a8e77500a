import stringWidth from 'string-width'
import wrapAnsi from 'wrap-ansi'
import { plainText } from '../../support/index.js'

/** A part of the screen. Its label stands in a column of its own, beside the first line. */
export interface Section {
  label?: string
  items: string[]
  /** If given, each item takes one line, and a screen that is too full keeps as few as this many lines. */
  fewest?: number
}

export interface ScreenSize {
  columns: number
  rows: number
  /** Off a terminal, sentences stay whole, so that a search finds them. */
  wraps: boolean
}

/** Lays the sections out to fit, by shortening the longest lists first. Sentences are never cut. */
export function fitToScreen(all: Section[], { columns, rows, wraps }: ScreenSize): string[] {
  const sections = all.filter(({ items }) => items.length > 0)
  const gutter = Math.max(0, ...sections.map(({ label }) => (label ? label.length + 2 : 0)))
  const parts = sections.map(({ label, items, fewest }) => {
    const width = Math.max(20, columns - (label ? gutter : 0))
    const lines = items.map(plainText).flatMap((item) => {
      if (fewest !== undefined) return cut(item.replace(/\s*\n\s*/g, ' '), width)
      return (wraps ? wrapAnsi(item, width, { hard: true }) : item).split('\n')
    })
    const overflow = lines.reduce((sum, line) => sum + Math.floor(Math.max(0, stringWidth(line) - 1) / width), 0)
    return { label, lines, overflow, shown: lines.length, fewest: fewest ?? lines.length }
  })
  // The command and the next prompt take a row each.
  for (
    let over = parts.reduce((sum, { shown, overflow }) => sum + shown + overflow, 0) - (rows - 2);
    over > 0;
    over--
  ) {
    const [longest] = parts
      .filter(({ shown, fewest }) => shown > fewest)
      .sort((a, b) => b.shown - b.fewest - (a.shown - a.fewest))
    if (!longest) break
    longest.shown--
  }
  return parts.flatMap(({ label, lines, shown }) =>
    shorten(lines, shown, Math.max(20, columns - (label ? gutter : 0))).map((line, index) =>
      label ? (index === 0 ? `${label}:` : '').padEnd(gutter) + line : line,
    ),
  )
}

function shorten(lines: string[], shown: number, width: number): string[] {
  if (shown >= lines.length) return lines
  const more = ` (and ${lines.length - shown} more)`
  if (shown < 4) return [...lines.slice(0, shown - 1), cut(lines[shown - 1] ?? '', width - more.length) + more]
  return [...lines.slice(0, shown - 2), `  … ${lines.length - shown + 1} more …`, ...lines.slice(-1)]
}

function cut(line: string, width: number): string {
  if (stringWidth(line) <= width) return line
  return `${wrapAnsi(line, width - 1, { hard: true, wordWrap: false, trim: false }).split('\n')[0]}…`
}
