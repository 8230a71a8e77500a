import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { hashSealedFiles } from '../../engine/index.js'
import {
  bareWords,
  identifyRows,
  type Plan,
  PlanProblems,
  type PlanRow,
  type PlanTable,
  PlanTableEditor,
  parsePlan,
  readAsBegun,
  readRows,
  requestWithoutAnswers,
  StepIds,
} from '../../plan/index.js'
import { reopenProject } from '../../project/index.js'
import { openJournal, readCurrentChecks } from '../../run/index.js'
import { tryLock } from '../../store/index.js'
import { CannotRunError, decodeText, hashOf, InputError, plainText, replaceFile } from '../../support/index.js'
import { text } from '../markdown/markup.js'
import { buildReportModel, type ReportModel } from '../model/report-model.js'
import { type ResultRow, repairId, repairRequest, resultHeaders, resultRows } from '../model/result-rows.js'

const detail = { failures: 3, message: 120 }
const outdated = [{ earlier: '', result: ['Changed since the run'] }]

/** Writes a run's results into its plan, and says whether that changed the file. */
export async function updatePlan(folder: string): Promise<{ path: string; isChanged: boolean }> {
  using lock = tryLock(folder)
  const journal = openJournal(folder)
  const model = buildReportModel(folder, journal.events, !lock)
  const { launch, started, sequence } = model.state
  if (started.detected)
    throw new InputError(`${started.plan} is a backlog, with no table to write in. Use --format md instead.`)
  const isWatched = launch.isolation !== 'enforced'
  if (isWatched && !lock)
    throw new CannotRunError(
      'This run is watching its plan for changes, and one now would void it. Wait until it ends.',
    )
  const project = await reopenProject(model.state)
  const { path } = project.plan
  const wasIntact = isWatched && hashSealedFiles(project) === launch.sealedKey
  const { changed } = await readCurrentChecks(model, project)
  const before = readFileSync(path)
  const after = withResults(before, model, path, changed)
  if (after.equals(before)) return { path, isChanged: false }
  replaceFile(path, after)
  // Only this change is vouched for. One that someone else made before it still counts as theirs.
  if (wasIntact) journal.append({ type: 'resealed', sealedKey: hashSealedFiles(project) }, sequence)
  return { path, isChanged: true }
}

/** The plan's bytes with the result cells and repair rows filled in. `changed` lists the steps that have other checks now. */
export function withResults(bytes: Buffer, model: ReportModel, path: string, changed: string[]): Buffer {
  const { launch, started } = model.state
  const read = (from: Buffer) =>
    readAsBegun(launch.outline, (options) => parsePlan(plainText(decodeText(from)), path, started.root, options))
  const plan = read(bytes)
  const writer = new ResultWriter(new PlanTableEditor(bytes))
  for (const step of model.steps) {
    // What was recorded of one request or check must not be put, or left, beside another.
    const now = plan.chain.steps.find(({ id }) => id === step.id)
    const isSame = now && hashOf(requestWithoutAnswers(now.request)) === launch.outline.steps[step.index]?.keys.request
    if (now) writer.write(step.id, isSame && !changed.includes(step.id) ? resultRows(step, model, detail) : outdated)
  }
  const updated = writer.finish()
  if (!isDeepStrictEqual(meaningOf(read(updated)), meaningOf(plan)))
    throw new InputError(
      `${path} would read differently with the results in it, so it is unchanged. Mend what \`tieoff validate --static\` warns of, or use --format md.`,
    )
  return updated
}

function meaningOf({ chain, problems }: Plan) {
  const errors = problems.filter(({ severity }) => severity === 'error').length
  return { ...chain, steps: chain.steps.map((step) => ({ ...step, line: 0 })), errors }
}

const passedCell =
  /^(Verified( after \d+ repairs?| after a person.s edits| by a person)?|No regressions, but unproven|Provisional until .* approved)(<br>|$)/

/** The plan's table while it is written in. Rows are added and removed last, so that lines keep their numbers. */
class ResultWriter {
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

  write(id: string, results: ResultRow[]): void {
    const own = this.#steps.find((row) => row.id === id)
    if (!own) return
    const repairs = this.#rows.filter((row) => this.#ids.isRepair(row.id) && this.#ids.find(row.id) === id)
    // Where steps are numbered by their rows, a new row would be a new step.
    const hasIds = this.#rows.some((row) => bareWords(row.id))
    const wanted = hasIds ? results : [inOneRow(results)]
    const rows = [own, ...repairs].slice(0, wanted.length)
    for (const [index, { line }] of rows.entries()) this.#fill(line, wanted[index])
    const added = wanted.map((record, repair) => this.#repairRow(id, repair, record)).slice(rows.length)
    this.#changes.push({ line: rows.at(-1)?.line ?? own.line, added })
    // A repair row that an earlier run added is removed. One that a person wrote stays, but loses that run's pass.
    for (const { line, request } of repairs.slice(wanted.length - 1)) {
      if (request === cellText(repairRequest(id))) this.#changes.push({ line })
      else if (passedCell.test(this.file.cell(line, this.#columns.result, this.#table))) this.#fill(line)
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

function inOneRow(results: ResultRow[]): ResultRow {
  return { earlier: results.at(-1)?.earlier ?? '', result: results.flatMap(({ result }) => result) }
}

/** The plan's reader forgives stray pipes and backticks by guessing, so a cell must give it none to guess about. */
function cellText(raw: string): string {
  return text(raw).replace(/\\([|`])|[｜│┃]/g, (found, escaped = found) => `&#${escaped.codePointAt(0)};`)
}
