import stringWidth from 'string-width'
import type { TextStyle } from '../../../report/index.js'
import { count, memoize } from '../../../support/index.js'
import type { Character, Spelling } from './differences.js'

export interface OutcomeLayout {
  width: number
  colors: TextStyle['colors']
  spelling: Spelling
  /** How much that is alike stays in view on each side of a difference. */
  linesAround: number
  charactersAround: number
  /** Whether a row of `^` points at a small difference in a long row. */
  hasCarets: boolean
}

/** A character as it is drawn. A sign stands for something that can't be seen, or that is left out. */
interface Glyph {
  text: string
  differs?: boolean
  isSign?: boolean
}

const widthOfText = memoize((text: string) => stringWidth(text))

const gutterWidth = 2
const shortOutcome = 24

/** An outcome as rows of at most `width` columns. `│` begins a line, `>` a row with a difference, and `┆` goes on with a line. */
export function outcomeRows(characters: Character[], layout: OutcomeLayout): string[] {
  const { colors } = layout
  if (characters.length === 0) return [colors.dim('(no output)')]
  const lines = splitLines(characters)
  // Marks would only be noise where the difference is plain to see.
  const isMarked = (lines.length > 1 || characters.length > shortOutcome) && characters.some(({ differs }) => !differs)
  const isShown = keepAround(
    lines.map((line) => line.some(({ matters }) => matters)),
    layout.linesAround,
    2,
  )
  return lines.flatMap((line, at) => {
    if (!isShown[at]) {
      const next = isShown.indexOf(true, at)
      const folded = count((next === -1 ? lines.length : next) - at, 'line')
      return isShown[at - 1] === false ? [] : colors.dim(`… ${folded} alike`)
    }
    const rows = wrap(glyphsOf(line, layout), layout.width - gutterWidth)
    return rows.flatMap((row, index) => {
      const hasDifference = isMarked && row.some(({ differs }) => differs)
      const bar = colors.dim(index === 0 ? '│' : '┆')
      const pointer = hasDifference && lines.length + rows.length > 2 ? colors.yellow('>') : ' '
      const drawn = `${bar}${pointer}${paint(row, isMarked, layout)}`.trimEnd()
      return [drawn, ...(hasDifference && layout.hasCarets ? caretRow(row, layout) : [])]
    })
  })
}

/** Each line keeps its line feed, which may be the very thing that differs. */
function splitLines(characters: Character[]): Character[][] {
  const lines: Character[][] = [[]]
  for (const character of characters) {
    lines.at(-1)?.push(character)
    if (character.text === '\n') lines.push([])
  }
  return lines
}

/** Which items stay: those near one that matters, and runs too short to be worth folding. */
function keepAround(matters: boolean[], around: number, shortestFold: number): boolean[] {
  const isKept = matters.map(() => true)
  for (let start = 0; start < matters.length; start++) {
    if (matters[start]) continue
    const next = matters.indexOf(true, start)
    const end = next === -1 ? matters.length : next
    // The beginning says what the text is, so as much of it stays as stays around a difference.
    const [from, to] = [start + around, next === -1 ? end : end - around]
    if (to - from >= shortestFold) isKept.fill(false, from, to)
    start = end
  }
  return isKept
}

function glyphsOf(line: Character[], { spelling, charactersAround, width }: OutcomeLayout): Glyph[] {
  const lastVisible = line.findLastIndex(({ text }) => text.trim() !== '')
  const glyphs = line.map((character, at) => glyphOf(character, { ...spelling, isTrailing: at > lastVisible }))
  if (widthOf(glyphs) <= width - gutterWidth) return glyphs
  const isShown = keepAround(
    line.map(({ matters }) => matters),
    charactersAround,
    8,
  )
  return glyphs.flatMap((glyph, at) => {
    if (isShown[at]) return glyph
    return isShown[at - 1] === false ? [] : { text: '…', isSign: true }
  })
}

function glyphOf(
  { text, differs }: Character,
  { spaces, nonAscii, isTrailing }: Spelling & { isTrailing: boolean },
): Glyph {
  const sign = (shown: string) => ({ text: shown, differs, isSign: true })
  if (text === '\n') return sign(spaces && differs ? '↵' : '')
  if (text === '\t') return sign('⇥')
  if (text === ' ') return spaces || isTrailing ? sign('·') : { text, differs }
  const isInvisible = /^[\p{C}\p{Z}]|[\p{Cf}]$/u.test(text) || widthOfText(text) === 0
  if (!isInvisible && !(nonAscii && differs)) return { text, differs }
  const spelled = text.replace(/[^!-~]/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`)
  return spelled === text ? { text, differs } : sign(spelled.slice(0, 20))
}

const widthOf = (glyphs: Glyph[]) => glyphs.reduce((sum, { text }) => sum + widthOfText(text), 0)

/** Breaks before a space, which would not be seen at the end of a row. Only a word that no row holds is split. */
function wrap(glyphs: Glyph[], width: number): Glyph[][] {
  const rows: Glyph[][] = []
  let row: Glyph[] = []
  let used = 0
  for (const [at, glyph] of glyphs.entries()) {
    const word = isSpace(glyph) && !isSpace(glyphs[at - 1]) ? widthOf(wordAt(glyphs, at)) : 0
    const needed = widthOfText(glyph.text)
    if (used + (word > 0 && word <= width ? word : needed) > width) {
      rows.push(row)
      row = []
      used = 0
    }
    row.push(glyph)
    used += needed
  }
  return [...rows, row]
}

const isSpace = (glyph?: Glyph) => glyph?.text === ' '

/** The spaces that begin at `start`, and the word after them. */
function wordAt(glyphs: Glyph[], start: number): Glyph[] {
  let end = start
  while (isSpace(glyphs[end])) end++
  while (end < glyphs.length && !isSpace(glyphs[end])) end++
  return glyphs.slice(start, end)
}

function paint(row: Glyph[], isMarked: boolean, { colors }: OutcomeLayout): string {
  const styleOf = ({ differs, isSign }: Glyph) => (isMarked && differs ? colors.inverse : isSign ? colors.dim : String)
  const runs: { style: (text: string) => string; text: string }[] = []
  for (const glyph of row.filter(({ text }) => text !== '')) {
    const [style, last] = [styleOf(glyph), runs.at(-1)]
    if (last?.style === style) last.text += glyph.text
    else runs.push({ style, text: glyph.text })
  }
  return runs.map(({ style, text }) => style(text)).join('')
}

function caretRow(row: Glyph[], { colors }: OutcomeLayout): string[] {
  const [whole, differing] = [widthOf(row), widthOf(row.filter(({ differs }) => differs))]
  if (whole <= shortOutcome || differing === 0 || differing > whole / 2) return []
  const carets = row.map(({ text, differs }) => (differs ? '^' : ' ').repeat(widthOfText(text))).join('')
  return [colors.yellow(`${' '.repeat(gutterWidth)}${carets.trimEnd()}`)]
}
