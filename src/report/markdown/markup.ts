import { count, oneLine, plainText } from '../../support/index.js'

/** GitHub refuses a pull request's body of more than 65,536 characters. Counting bytes leaves room to spare. */
const mostBytes = 60_000

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }
const codeSpan = /((?<![`\\])`[^`]+`(?!`))/

/** Text on one line, in which nothing is markup, a link, a mention or a reference to an issue. */
export function text(raw: string): string {
  return guardStart(escaped(oneLine(raw)))
}

/** As `text`, but code spans stay code spans: for what a person wrote as Markdown. */
export function prose(raw: string): string {
  const parts = oneLine(raw).split(codeSpan)
  return guardStart(parts.map((part, index) => (index % 2 ? code(part.slice(1, -1)) : escaped(part))).join(''))
}

/** A code span for a table's cell. */
export function code(raw: string): string {
  const line = oneLine(raw)
  // Renderers disagree on whether a pipe after a backslash ends the cell.
  if (line === '' || /\\\|/.test(line)) return escaped(line)
  const ticks = '`'.repeat(longestTicks(line) + 1)
  const gap = /^`|`$/.test(line) ? ' ' : ''
  return `${ticks}${gap}${line.replaceAll('|', '\\|')}${gap}${ticks}`
}

export function fenced(raw: string, language = 'text'): string {
  const body = plainText(raw).trimEnd()
  const fence = '`'.repeat(Math.max(3, longestTicks(body) + 1))
  return `${fence}${language}\n${body}\n${fence}`
}

function tableRow(cells: string[]): string {
  return `|${cells.map((cell) => (cell ? ` ${cell} ` : ' ')).join('|')}|`
}

export function table(headers: string[], rows: string[][]): string {
  return [tableRow(headers), `|${'---|'.repeat(headers.length)}`, ...rows.map(tableRow)].join('\n')
}

export function fits(document: string): boolean {
  return Buffer.byteLength(document) <= mostBytes
}

/** All of `lead`, then as many of `blocks` as GitHub has room for. `noun` says what one of those is. */
export function within(lead: string[], blocks: string[], noun: string): string {
  let document = lead.filter(Boolean).join('\n\n')
  for (const [index, block] of blocks.entries()) {
    if (!fits(`${document}\n\n${block}`))
      return `${document}\n\nLeft out for size: ${count(blocks.length - index, noun)}. The HTML report has everything.\n`
    document += `\n\n${block}`
  }
  return `${document}\n`
}

function escaped(line: string): string {
  return (
    line
      .replace(/[\\`*[\]|~$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|:(?=\/\/)|(?<=www)\./giu, '\\$&')
      .replace(/[&<>]/g, (character) => entities[character] ?? '')
      // GitHub finds these after it has undone escapes, and "fixes #1" in a pull request closes an issue.
      .replace(/@(?=\S)|#(?=\d)|\bGH-(?=\d)/gi, '$&\u2060')
  )
}

/** What starts a heading or a list in Markdown, or a formula in a spreadsheet. */
function guardStart(line: string): string {
  return line.replace(/^[#=+@-]/, '\\$&').replace(/^(\d+)([.)] )/, '$1\\$2')
}

function longestTicks(raw: string): number {
  return (raw.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
}
