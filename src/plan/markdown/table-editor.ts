import { decodeText, InputError, losslessEncodingOf, plainText } from '../../support/index.js'
import { PlanProblems } from '../problems.js'
import type { PlanColumn } from './columns.js'
import { readDocument } from './document.js'
import { isDelimiter, type PlanTable, splitRow } from './table.js'
import { bareWords } from './typed-text.js'

/** A plan's file, for changing cells of its table and adding lines. Every other byte stays as it is. Lines count from 1. */
export class PlanTableEditor {
  readonly #encoding: ReturnType<typeof losslessEncodingOf>
  /** Each with its own ending. */
  #lines: string[]

  constructor(bytes: Buffer) {
    this.#encoding = losslessEncodingOf(bytes)
    const text =
      this.#encoding === 'utf-16be' ? Buffer.from(bytes).swap16().toString('utf16le') : bytes.toString(this.#encoding)
    this.#lines = text.split(/(?<=\n|\r(?!\n))/)
  }

  bytes(): Buffer {
    const text = this.#lines.join('')
    if (this.#encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16()
    return Buffer.from(text, this.#encoding)
  }

  /** The file as the plan's reader gets it. */
  text(): string {
    return plainText(decodeText(this.bytes()))
  }

  /** Whether the file's encoding has every character of a text. */
  canEncode(text: string): boolean {
    return this.#encoding !== 'latin1' || text.split('\n').every((line) => this.#readBack(line) === line)
  }

  #readBack(line: string): string {
    // The last byte keeps the line from being taken for UTF-8.
    return decodeText(Buffer.from(`  ${this.#encodable(line)}\xff`, 'latin1')).slice(2, -1)
  }

  /** The table as it now reads. */
  table(): PlanTable {
    const { table } = readDocument(this.text(), new PlanProblems())
    if (!table) throw new InputError('The plan has no table of steps. If it is a backlog, run `tieoff init` on it.')
    return table
  }

  /** The position of a column, known by its role or by its header. One that is absent is added as `header`. */
  column(which: PlanColumn | RegExp, header: string): number {
    const table = this.table()
    const headers = splitRow(this.#split(table.line).text)?.cells ?? []
    const found =
      typeof which === 'string'
        ? (table.header.positions[which] ?? -1)
        : headers.findIndex((text) => which.test(bareWords(text)))
    if (found !== -1) return found
    const { width } = table.shape
    for (let line = table.line; line <= table.lastLine; line++) {
      const { text } = this.#split(line)
      const isRule = isDelimiter(text)
      if (isRule || line === table.line || table.rows.some((row) => row.line === line))
        this.#set(table, line, width, line === table.line ? header : isRule ? '---' : '')
    }
    return width
  }

  cell(line: number, position: number, { shape }: PlanTable): string {
    return splitRow(this.#split(line).text, shape)?.cells[position] ?? ''
  }

  /** `text` is Markdown on one line. Its pipes are escaped here. Passing `table` saves reading it again for each cell. */
  setCell(line: number, position: number, text: string, table = this.table()): void {
    this.#set(table, line, position, text)
  }

  insertRow(after: number, cells: string[]): void {
    const indent = /^[\s>]*/.exec(this.#split(after).text)?.[0]
    const row = cells.map((cell) => (cell ? ` ${this.#escape(cell)} |` : '  |')).join('')
    this.#insert(after, [`${indent}|${row}`])
  }

  /** After line 0 is the start of the file, and after any line past the last is its end. */
  insertLines(after: number, lines: string[]): void {
    this.#insert(
      Math.min(after, this.#lines.length),
      lines.map((line) => this.#encodable(line)),
    )
  }

  #insert(after: number, lines: string[]): void {
    if (lines.length === 0) return
    const { text, ending } = this.#split(after)
    const between = ending || this.#split(1).ending || '\n'
    if (after > 0) this.#lines[after - 1] = text + between
    const inserted = lines.map((line, index) => line + (after > 0 && index === lines.length - 1 ? ending : between))
    if (after === 0 && this.#lines[0]?.startsWith('\ufeff')) {
      this.#lines[0] = this.#lines[0].slice(1)
      inserted[0] = `\ufeff${inserted[0]}`
    }
    this.#lines = [...this.#lines.slice(0, after), ...inserted, ...this.#lines.slice(after)]
  }

  removeRow(line: number): void {
    this.#lines.splice(line - 1, 1)
  }

  #set({ shape }: PlanTable, line: number, position: number, value: string): void {
    const { text, ending } = this.#split(line)
    const cell = value === '---' ? value : ` ${this.#escape(value)} `.replace(/^ +$/, ' ')
    const row = splitRow(text, shape)
    const spans = row ? spansOf(text, row.cells, row.opens) : []
    const last = spans.at(-1)?.[1]
    if (last === undefined) throw new InputError(`Line ${line} of the plan cannot be changed. Tidy that row first.`)
    const [start, end] = spans[position] ?? [last, last]
    const added = '| '.repeat(Math.max(position - spans.length, 0)) + (position < spans.length ? '' : '|')
    const closing = end === text.length && (added || !value) ? '|' : ''
    this.#lines[line - 1] = text.slice(0, start) + added + cell + closing + text.slice(end) + ending
  }

  #split(line: number): { text: string; ending: string } {
    const [, text = '', ending = ''] = /^(.*?)(\r?\n|\r)?$/s.exec(this.#lines[line - 1] ?? '') ?? []
    return { text, ending }
  }

  #escape(value: string): string {
    return this.#encodable(value.replace(/\s*\n\s*/g, ' ').replaceAll('|', '\\|'))
  }

  /** The rest of the file must not change its encoding, so one of single bytes gets only what Windows-1252 has. */
  #encodable(text: string): string {
    if (this.#encoding !== 'latin1') return text
    const codes = Array.from({ length: 32 }, (_, index) => 0x80 + index)
    const extras = decodeText(Buffer.from(codes))
    const byteOf = (character: string) => String.fromCharCode(codes[extras.indexOf(character)] ?? 0x3f)
    return text.replaceAll('→', '->').replace(/[^\t -~\u00a0-\u00ff]/gu, byteOf)
  }
}

/** Where each cell stands in its line, between its pipes. A pipe inside a code span belongs to its cell. */
function spansOf(text: string, cells: string[], opens: boolean): [number, number][] {
  const pipes = [...[...text.matchAll(/(?<!\\)[|｜│┃]/g)].map(({ index }) => index), text.length]
  const spans: [number, number][] = []
  let start = opens ? (pipes[0] ?? 0) + 1 : (/^[\s>]*/.exec(text)?.[0].length ?? 0)
  for (const cell of cells) {
    const end = pipes.find((pipe) => pipe >= start && text.slice(start, pipe).replaceAll('\\|', '|').trim() === cell)
    if (end === undefined) return []
    spans.push([start, end])
    start = end + 1
  }
  return spans
}
