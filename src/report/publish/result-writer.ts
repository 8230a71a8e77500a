import {
  bareWords,
  identifyRows,
  PlanProblems,
  type PlanRow,
  type PlanTable,
  type PlanTableEditor,
  readRows,
  StepIds,
} from '../../plan/index.js'
import { text } from '../markdown/markup.js'
import { type ResultRow, repairId, repairRequest, resultHeaders } from '../model/result-rows.js'

const pass =
  /^(Verified( after \d+ repairs?| after a person.s edits| by a person)?|No regressions, but unproven)(<br>|$)/

/** The plan's table while it is written in. Rows are added and removed last, so that lines keep their numbers. */
export class ResultWriter {
  readonly #columns: Record<keyof ResultRow, number>
  readonly #table: PlanTable
  readonly #rows: PlanRow[]
  readonly #steps: PlanRow[]
  readonly #ids: StepIds
  readonly #changes: { line: number; added?: string[][] }[] = []

  constructor(private readonly file: PlanTableEditor) {
    this.#columns = {
      earlier: file.column(/^((earlier|previous|prior) ?(check|test)|checks? re-?run)/i, resultHeaders.earlier),
      result: file.column(/^results?( fed ?-?back\b.*)?$/i, resultHeaders.result),
    }
    this.#table = file.table()
    this.#rows = readRows(this.#table)
    this.#steps = identifyRows(this.#rows, new PlanProblems())
    this.#ids = new StepIds(this.#steps.map(({ id }) => id))
  }

  write(id: string, records: ResultRow[]): void {
    const own = this.#steps.find((row) => row.id === id)
    if (!own) return
    const repairs = this.#rows.filter((row) => this.#ids.isRepair(row.id) && this.#ids.find(row.id) === id)
    // Where steps are numbered by their rows, a new row would be a new step.
    const hasIds = this.#rows.some((row) => bareWords(row.id))
    const wanted = hasIds ? records : [inOneRow(records)]
    const rows = [own, ...repairs].slice(0, wanted.length)
    for (const [index, { line }] of rows.entries()) this.#fill(line, wanted[index])
    const added = wanted.map((record, repair) => this.#repairRow(id, repair, record)).slice(rows.length)
    this.#changes.push({ line: rows.at(-1)?.line ?? own.line, added })
    // A row that an earlier run left goes. One that a person wrote stays, without that run's pass.
    for (const { line, request } of repairs.slice(wanted.length - 1)) {
      if (request === cellText(repairRequest(id))) this.#changes.push({ line })
      else if (pass.test(this.file.cell(line, this.#columns.result, this.#table))) this.#fill(line)
    }
  }

  finish(): Buffer {
    for (const { line, added } of this.#changes.sort((a, b) => b.line - a.line)) {
      if (!added) this.file.removeRow(line)
      for (const cells of added?.toReversed() ?? []) this.file.insertRow(line, cells)
    }
    return this.file.bytes()
  }

  #fill(line: number, record?: ResultRow): void {
    for (const [position, cell] of this.#cells(record)) this.file.setCell(line, position, cell, this.#table)
  }

  #cells({ earlier, result }: ResultRow = { earlier: '', result: [] }): [number, string][] {
    return [
      [this.#columns.earlier, cellText(earlier)],
      [this.#columns.result, result.map(cellText).join('<br>')],
    ]
  }

  #repairRow(id: string, repair: number, record: ResultRow): string[] {
    const { positions } = this.#table.header
    const cells = new Map([
      [positions.id, repairId(id, repair)],
      [positions.request, cellText(repairRequest(id))],
      [positions.buildsOn, id],
      ...this.#cells(record),
    ])
    return Array.from({ length: this.#table.shape.width }, (_, position) => cells.get(position) ?? '')
  }
}

function inOneRow(records: ResultRow[]): ResultRow {
  return { earlier: records.at(-1)?.earlier ?? '', result: records.flatMap(({ result }) => result) }
}

/** The plan's reader forgives stray pipes and backticks by guessing, so a cell must give it none to guess about. */
function cellText(raw: string): string {
  return text(raw).replace(/\\([|`])|[｜│┃]/g, (found, escaped = found) => `&#${escaped.codePointAt(0)};`)
}
