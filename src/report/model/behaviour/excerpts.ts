import { diffArrays, diffChars } from 'diff'
import stringWidth from 'string-width'
import wrapAnsi from 'wrap-ansi'
import { count } from '../../../support/index.js'
import { showControls } from '../show-controls.js'

/** How many lines an outcome may take, and how many columns each. */
export interface ExcerptRoom {
  lines: number
  width: number
}

/** Beyond this many edits, a diff takes long and says little. */
const maxEditLength = 300

/** An outcome's lines, in which a difference of control characters or of spaces at a line's end can be seen. */
export function outcomeLines(outcome: string): string[] {
  if (outcome === '') return ['(no output)']
  const markSpaces = (line: string) => line.trimEnd().padEnd(line.length, '·')
  return outcome.split('\n').map((line) => markSpaces(showControls(line).replaceAll('\t', '⇥')))
}

/** Each outcome's lines, and whether any of the other outcomes lacks them. */
export function compareLines(outcomes: string[]): { text: string; place: number; differs: boolean }[][] {
  const all = outcomes.map(outcomeLines)
  return all.map((lines) => {
    const places = new Set(all.flatMap((other) => (other === lines ? [] : findDifferingLines(lines, other))))
    return lines.map((text, place) => ({ text, place, differs: places.has(place) }))
  })
}

/** Outcomes of one input, each within `room`. Of long ones, it keeps the parts in which they differ. */
export function excerptOutcomes(outcomes: string[], room: ExcerptRoom): string[][] {
  const numbered = compareLines(outcomes)
  const areShort = numbered.every((lines) => lines.length <= room.lines)
  return numbered.map((lines) => {
    const others = numbered.flatMap((other) => (other === lines ? [] : other.filter(({ differs }) => differs)))
    const rivals = others.map(({ text }) => text)
    const fitted = (text: string, width: number) => fitLine(text, rivals, width)
    if (areShort || lines.length === 1) return lines.map(({ text }) => fitted(text, room.width))
    const differing = lines.filter(({ differs }) => differs)
    if (differing.length === 0) return [`(only the ${count(lines.length, 'line')} in common)`]
    const shown = differing.slice(0, differing.length > room.lines ? room.lines - 1 : room.lines)
    const excerpt = shown.map(({ text, place }) => {
      const lead = `line ${place + 1}: `
      return lead + fitted(text, room.width - lead.length)
    })
    const hidden = differing.length - shown.length
    return hidden > 0 ? [...excerpt, `(and ${hidden} more lines that differ)`] : excerpt
  })
}

function findDifferingLines(lines: string[], other: string[]): number[] {
  const parts = diffArrays(other, lines, { maxEditLength })
  if (!parts) return lines.flatMap((line, place) => (line === other[place] ? [] : place))
  const areNew = parts.flatMap(({ value, added, removed }) => (removed ? [] : value.map(() => added)))
  return areNew.flatMap((isNew, place) => (isNew ? place : []))
}

/** Shortens the stretches that a line shares with the likest of `rivals`, until it fits. */
function fitLine(line: string, rivals: string[], width: number): string {
  if (stringWidth(line) <= width) return line
  const likeness = (rival: string) => (rival === line ? -1 : sharedLength(line, rival))
  const [rival = ''] = rivals.toSorted((a, b) => likeness(b) - likeness(a))
  const start = sharedLength(line, rival)
  const parts = diffChars(rival, line, { maxEditLength }) ?? [
    { value: line.slice(0, start), added: false, removed: false },
    { value: line.slice(start), added: true, removed: false },
  ]
  const shorten = (context: number) =>
    parts
      .map(({ value, added, removed }, index) => {
        if (added || removed) return added ? value : ''
        const characters = [...value]
        const head = index === 0 ? [] : characters.slice(0, context)
        const tail = index === parts.length - 1 ? [] : characters.slice(-context)
        return head.length + tail.length + 1 < characters.length ? [...head, '…', ...tail].join('') : value
      })
      .join('')
  if (rival === line) return clipColumns(line, width)
  const fitting = [28, 20, 14].map(shorten).find((text) => stringWidth(text) <= width)
  return fitting ?? clipColumns(shorten(10), width)
}

/** Breaks a line at `width` columns, and keeps every space. */
export function breakAtColumn(line: string, width: number): string[] {
  return wrapAnsi(line, width, { hard: true, wordWrap: false, trim: false }).split('\n')
}

function clipColumns(line: string, width: number): string {
  return stringWidth(line) <= width ? line : `${breakAtColumn(line.slice(0, 4 * width), width - 1)[0]}…`
}

export function sharedLength(a: string, b: string): number {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}
