import type { PlanRow } from '../markdown/table.js'
import { bareWords } from '../markdown/typed-text.js'
import { didYouMean, nearestName } from '../nearest.js'
import type { PlanProblems } from '../problems.js'

/** `Step 1`, `#1`, `01`, `1.` and `1)` are all `1`. */
function cleanId(typed: string): string {
  return bareWords(typed)
    .replace(/^steps?(?: |(?=[#\d]))/i, '')
    .replace(/^[#([ ]+|[.):\] ]+$/g, '')
    .replace(/^0+(?=\d+[a-z]*\d*$)/i, '')
}

/** What two spellings of one id have in common. */
function keyOf(typed: string): string {
  return cleanId(cleanId(typed).replace(/^step[-_.]/i, ''))
    .toLowerCase()
    .normalize()
}

/** The ids of a plan's steps, in row order, found by any spelling. */
export class StepIds {
  readonly #byKey: Map<string, string>

  constructor(readonly all: string[]) {
    this.#byKey = new Map(all.map((id) => [keyOf(id), id]))
  }

  /** A repair row's id stands for the step that it repaired. */
  find(typed: string): string | undefined {
    return this.#byKey.get(keyOf(typed)) ?? this.#byKey.get(repairedKey(typed) ?? '')
  }

  isRepair(typed: string): boolean {
    return !this.#byKey.has(keyOf(typed)) && this.find(typed) !== undefined
  }

  /** A sentence to add to the message that `typed` is no step. */
  hint(typed: string): string {
    const suggestion = /\p{L}{3}/u.test(typed) ? didYouMean(nearestName(typed, this.all)).trim() : ''
    const list = this.all.length > 12 ? [...this.all.slice(0, 8), '…', this.all.at(-1)] : this.all
    return suggestion || `Use one of the ids in the table: ${list.join(', ')}.`
  }
}

/** `2r`, `2r2` and `login-r` may be repairs; `parser` is never a repair of `parse`. */
function repairedKey(typed: string): string | undefined {
  const match = /^(?:(.*\d[a-z]??)[-_. ]?|(.+)[-_. ])\(?r(?:epair)?[-. ]?\d*$/.exec(keyOf(typed))
  return match ? keyOf(match[1] ?? match[2] ?? '') : undefined
}

/** The rows that are steps, each with its clean id. */
export function identifyRows(rows: PlanRow[], problems: PlanProblems): PlanRow[] {
  if (rows.every((row) => !cleanId(row.id))) return rows.map((row, index) => ({ ...row, id: String(index + 1) }))
  const keys = new Set(rows.map((row) => keyOf(row.id)))
  const steps = new Map<string, PlanRow>()
  for (const row of rows) {
    const report = problems.at(row.line)
    const id = cleanId(row.id)
    const repaired = repairedKey(id)
    const first = steps.get(keyOf(id))
    if (repaired && keys.has(repaired)) continue
    if (repaired && /^\d+$/.test(repaired)) {
      report.error(`Row ${id} reads as a repair of step ${repaired}, which is not in the table. Give it another id.`)
    } else if (/^-*$/.test(keyOf(id))) {
      report.error('This row has no id. Give it one, or join it to the row above with <br>.')
    } else if (first) {
      report.error(`The id ${id} is a duplicate: the step on line ${first.line} has it too. Give each step its own id.`)
    } else {
      if (id === 'suite') report.error('The id "suite" stands for the existing tests in reports. Use another id.')
      steps.set(keyOf(id), { ...row, id })
    }
  }
  return [...steps.values()]
}
