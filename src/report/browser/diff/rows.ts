// Draws rows of a file's change.

import { groupAdjacent } from '../../model/group-adjacent.js'
import { button, countOf, element } from './element.js'
import { classifyCharacters } from './languages.js'
import { changedRanges, type DiffLine } from './lines.js'

export interface RowOptions {
  language?: string
  isSplit: boolean
  takesComments: boolean
  /** Absent where the file's other lines cannot be had. */
  reveal?(hunk: DiffLine): void
}

type Syntax = Map<DiffLine, string[]>

/** A longer line has no colours, and shows the rest of itself on request. */
const longestLine = 2000

export function drawRows(rows: DiffLine[][], options: RowOptions): HTMLElement[] {
  const syntax = classifyLines(rows.flat(), options.language)
  return rows.map(([first, second]) => {
    const line = first as DiffLine
    if (line.kind === 'hunk' || line.kind === 'remark') return headingRow(line, options)
    const [old, now] = [line.kind === 'added' ? undefined : line, line.kind === 'removed' ? second : line]
    const code = (each?: DiffLine) => (each ? codeCell(each, syntax) : element('span', { class: 'line-none' }))
    const number = (side: 'old' | 'new', each?: DiffLine) => numberCell(side, each, line, options)
    const cells = options.isSplit
      ? [number('old', old), code(old), number('new', now), code(now)]
      : [number('old', old), number('new', now), code(line)]
    return element('div', { class: 'line-row' }, ...cells)
  })
}

export function plainRows(rows: DiffLine[][]): string {
  const signs: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '-' }
  const plain = ({ kind, text }: DiffLine) => `${signs[kind] ?? ' '} ${text.slice(0, longestLine)}`
  return rows.map((row) => row.map(plain).join('\t')).join('\n')
}

/** Each side of each hunk is coloured as one text, so that a string or a comment can span lines. */
function classifyLines(lines: DiffLine[], language?: string): Syntax {
  const syntax: Syntax = new Map()
  if (!language) return syntax
  const code = lines.filter(({ kind, text }) => kind === 'hunk' || (kind !== 'remark' && text.length <= longestLine))
  for (const hunk of groupAdjacent(code, ({ kind }) => kind === 'hunk'))
    for (const other of hunk[0].kind === 'hunk' ? [] : ['added', 'removed']) {
      const side = hunk.filter(({ kind }) => kind !== other)
      const classes = classifyCharacters(side.map(({ text }) => text).join('\n'), language)
      let at = 0
      for (const line of side) {
        syntax.set(line, classes.slice(at, at + line.text.length))
        at += line.text.length + 1
      }
    }
  return syntax
}

function headingRow(line: DiffLine, { reveal }: RowOptions): HTMLElement {
  const label = line.text === '' ? 'Show the rest of the file' : `Show ${countOf(line.hidden ?? 0, 'line')}`
  const more = reveal && Boolean(line.hidden) && button(label, () => reveal(line))
  return element('div', { class: `line-${line.kind}` }, more, element('span', {}, line.text))
}

/** A comment on an unchanged line belongs to the new side, whichever number was clicked. */
function numberCell(side: 'old' | 'new', line: DiffLine | undefined, row: DiffLine, options: RowOptions): HTMLElement {
  const tone = line?.kind ?? (options.isSplit ? 'none' : row.kind)
  const attributes = { class: `line-number line-${tone}` }
  if (!line || !options.takesComments) return element('span', attributes, line && String(line[side]))
  const about = line.kind === 'removed' ? 'old' : 'new'
  const target = { 'data-side': about, 'data-line': line[about], 'aria-label': `Comment on ${side} line ${line[side]}` }
  return element('button', { ...attributes, ...target, type: 'button', tabindex: -1 }, String(line[side]))
}

function codeCell(line: DiffLine, syntax: Syntax): HTMLElement {
  const cell = element('span', { class: `line-code line-${line.kind}` })
  const text = line.text.slice(0, longestLine)
  const classes = Array.from({ length: text.length }, (_, at) => syntax.get(line)?.[at] ?? '')
  for (const { 0: spelled, index } of text.matchAll(/<U\+[0-9A-F]{4,5}>/g))
    classes.fill('line-control', index, index + spelled.length)
  for (const [start, end] of changedRanges(line))
    for (let at = start; at < Math.min(end, text.length); at++) classes[at] += ' line-word'
  let at = 0
  for (const { 0: name, length } of groupAdjacent(classes, (each) => each)) {
    const part = text.slice(at, at + length)
    cell.append(name ? element('span', { class: name }, part) : part)
    at += length
  }
  if (line.text.length > longestLine) cell.append(restOfLine(line.text.slice(longestLine)))
  return cell
}

/** A very long line comes in parts, since laying out megabytes at once would stall the tab. */
function restOfLine(rest: string): HTMLElement {
  const part = rest.slice(0, 300_000)
  const more = button(`Show ${countOf(part.length, 'more character')}`, () =>
    more.replaceWith(part, rest.length > part.length ? restOfLine(rest.slice(part.length)) : ''),
  )
  return more
}
