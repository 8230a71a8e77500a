import stringWidth from 'string-width'
import wrapAnsi from 'wrap-ansi'
import type { StepQuestion } from '../../../ask/index.js'
import { requestWithoutAnswers } from '../../../plan/index.js'
import { styleFor, type TextStyle } from '../../../report/index.js'
import { clip, count, oneLine } from '../../../support/index.js'
import { chooseSpelling, markDifferences } from './differences.js'
import { type OutcomeLayout, outcomeRows } from './outcome-rows.js'

interface Screen {
  columns: number
  rows: number
  colors: TextStyle['colors']
}

export function currentScreen(): Screen {
  const { columns, rows } = process.stdout
  return {
    columns: Math.min(Math.max(columns || 80, 30), 100),
    rows: rows || 24,
    colors: styleFor(process.stdout).colors,
  }
}

/** How much is shown of all but the options' differences, which are always shown whole. */
interface Detail extends Pick<OutcomeLayout, 'linesAround' | 'charactersAround'> {
  requestRows: number
  inputRows: number
  todayRows: number
  isSpaced: boolean
}

const all = Number.POSITIVE_INFINITY
const whole = { linesAround: all, charactersAround: all, inputRows: all, todayRows: all, isSpaced: true }

/** From the most to the least. */
const details: Detail[] = [
  { ...whole, requestRows: all },
  { ...whole, requestRows: 3 },
  { ...whole, requestRows: 2, todayRows: 4 },
  { linesAround: 2, charactersAround: 60, requestRows: 2, inputRows: 6, todayRows: 4, isSpaced: true },
  { linesAround: 1, charactersAround: 24, requestRows: 2, inputRows: 6, todayRows: 3, isSpaced: true },
  { linesAround: 1, charactersAround: 24, requestRows: 1, inputRows: 4, todayRows: 3, isSpaced: false },
  { linesAround: 0, charactersAround: 12, requestRows: 1, inputRows: 3, todayRows: 2, isSpaced: false },
]

const labelWidth = 7

/** The fullest form of a question that fits the screen, or else the shortest. `title` is its number or its id. */
export function questionCard(asked: StepQuestion, title: string, screen: Screen): string[] {
  const draw = prepareCard(asked, title, screen)
  let card: string[] = []
  for (const detail of details) {
    card = draw(detail)
    if (card.length <= screen.rows) break
  }
  return card
}

/** The question and its outcomes with nothing folded, under the start of the request. */
export function printedCard(asked: StepQuestion, screen: Omit<Screen, 'rows'>): string[] {
  return prepareCard(asked, asked.question.id, screen)({ ...whole, requestRows: 3 })
}

export function wrapWords(text: string, columns: number): string[] {
  return wrapAnsi(text, columns, { hard: true }).split('\n')
}

function prepareCard({ step, question }: StepQuestion, title: string, { columns, colors }: Omit<Screen, 'rows'>) {
  const { text, command, today, options } = question
  const spelling = chooseSpelling([today, ...options])
  const marked = options.map((option) =>
    markDifferences(
      option,
      options.filter((other) => other !== option),
    ),
  )
  const markedToday = markDifferences(
    today,
    options.filter((option) => option !== today),
  )
  const requestRows = wrapRequest(requestWithoutAnswers(step.request), columns)
  const textRows = wrapWords(oneLine(text), columns)
  const name = oneLine(`── ${title} ── Step ${step.id}${step.foundation ? ', a foundation' : ''}`)
  const heading = wrapWords(`${name} ${'─'.repeat(Math.max(0, columns - stringWidth(name) - 1))}`, columns)

  const cut = (rows: string[], most: number) =>
    rows.length <= most
      ? rows
      : [...rows.slice(0, most - 1), colors.dim(`… ${count(rows.length - most + 1, 'more row')}`)]
  const labelled = (label: string, rows: string[]) =>
    rows.map(
      (row, at) => (at === 0 ? label + ' '.repeat(labelWidth - stringWidth(label)) : ' '.repeat(labelWidth)) + row,
    )

  return (detail: Detail): string[] => {
    const hasCarets = detail.isSpaced || !colors.isColorSupported
    const layout = { ...detail, width: columns - labelWidth, colors, spelling, hasCarets }
    const unmarked = { ...layout, spelling: { ...spelling, nonAscii: false }, hasCarets: false }
    const input = outcomeRows(markDifferences(command, []), { ...unmarked, ...whole, spelling: chooseSpelling([]) })
    const todayRows = outcomeRows(
      markedToday.map((each) => ({ ...each, differs: false })),
      unmarked,
    )
    const asNow = options.indexOf(today) + 1
    const isRepeated = asNow > 0 && todayRows.length > detail.todayRows
    const gap = detail.isSpaced ? [''] : []
    const optionRows = marked.map((characters, at) => {
      const rows = outcomeRows(characters, layout)
      return labelled(
        colors.bold(colors.cyan(`  ${at + 1}`)),
        at + 1 === asNow ? withNote(rows, colors.dim('(as now)'), layout.width) : rows,
      )
    })
    return [
      ...heading.map(colors.cyan),
      ...requestRows(detail.requestRows).map(colors.dim),
      ...gap,
      ...textRows.map(colors.bold),
      ...gap,
      ...labelled('Input', cut(input, detail.inputRows)),
      ...labelled('Today', isRepeated ? [colors.dim(`(as option ${asNow})`)] : cut(todayRows, detail.todayRows)),
      ...optionRows.flatMap((rows, at) =>
        at === 0 || optionRows.some(({ length }) => length > 1) ? [...gap, ...rows] : rows,
      ),
    ]
  }
}

/** Gives the request in at most so many rows. One that is cut has its lines in a row, so that more of it shows. */
function wrapRequest(request: string, columns: number): (most: number) => string[] {
  const lines = request.split('\n').map(oneLine).filter(Boolean)
  // A line that starts in lower case goes on with a sentence. Any other is parted from the title or item before it.
  const joined = lines
    .join('\n')
    .replace(/\n(?=\p{Ll})/gu, ' ')
    .replace(/\n(?:#+ |[-*+] )?/g, ' · ')
  const rows = lines.flatMap((line) => wrapWords(line, columns))
  return (most) => {
    if (rows.length <= most) return rows
    const start = wrapWords(clip(joined, most * columns), columns - 2).slice(0, most)
    return [...start.slice(0, -1), `${start.at(-1)} …`]
  }
}

/** Beside a short outcome, and otherwise below it, where it can't be read as a part of a line. */
function withNote(rows: string[], note: string, width: number): string[] {
  const beside = `${rows[0]}   ${note}`
  return rows.length === 1 && stringWidth(beside) <= width ? [beside] : [...rows, note]
}
