import { listGroups } from '../../measures/index.js'
import { suiteOwner } from '../../store/index.js'
import { count } from '../../support/index.js'
import { type CheckHistory, type CheckMark, checkHistories, worstOf } from './check-history.js'
import { groupAdjacent } from './group-adjacent.js'
import type { ReportModel } from './report-model.js'
import type { StepTurn } from './turns.js'

export interface GridRow {
  name: string
  /** How many more checks of the same step fared exactly as this one did. */
  others: number
  /** The step that the check belongs to, or the suite. Absent when the row stands for checks of many steps. */
  owner?: string
  marks: CheckMark[]
}

/** Checks against gradings. A column holds several gradings when a long run is folded. */
export interface Grid {
  columns: StepTurn[][]
  rows: GridRow[]
}

const mostColumns = 32
const mostListed = 24
const mostTroubled = 60

export function buildGrid(model: ReportModel): Grid {
  const graded = model.turns.filter((turn) => turn.graded)
  const position = new Map(model.steps.map(({ id, index }) => [id, index]))
  const placeOf = ({ step }: CheckHistory) => position.get(step) ?? position.size
  const histories = checkHistories(graded, model.state.launch.policy).sort((a, b) => placeOf(a) - placeOf(b))
  return foldColumns(graded, rowsOf(histories))
}

/** A check that ever had trouble gets a row. The rest do while there are few, and share one otherwise. */
function rowsOf(histories: CheckHistory[]): GridRow[] {
  const isTroubled = (history: CheckHistory) => !history.marks.every(isQuiet)
  const suite = histories.filter((history) => history.step === suiteOwner && !isTroubled(history))
  const own = histories.filter((history) => history.step !== suiteOwner || isTroubled(history))
  const suiteRow = sharedRow(suite, `${count(suite.length, 'test')} that never failed`, suiteOwner)
  if (own.length <= mostListed) return [...own.map((history) => alikeRow([history])), ...suiteRow]

  const alike = listGroups(own.filter(isTroubled), ({ step, marks }) => `${step} ${marks}`)
  const [rest, quiet] = [alike.slice(mostTroubled).flat(), own.filter((history) => !isTroubled(history))]
  return [
    ...alike.slice(0, mostTroubled).map(alikeRow),
    ...sharedRow(rest, `${count(rest.length, 'more check')} that failed`),
    ...sharedRow(quiet, `${count(quiet.length, 'check')} that never failed`),
    ...suiteRow,
  ]
}

function alikeRow([{ test, step, marks }, ...others]: [CheckHistory, ...CheckHistory[]]): GridRow {
  return { name: test || 'its checks', others: others.length, owner: step, marks }
}

function sharedRow(histories: CheckHistory[], name: string, owner?: string): GridRow[] {
  const marks = histories[0]?.marks.map((_, column) =>
    worstOf(histories.map((history) => history.marks[column] ?? 'unrun')),
  )
  return marks ? [{ name, others: 0, owner, marks }] : []
}

function foldColumns(turns: StepTurn[], rows: GridRow[]): Grid {
  const isCalm = (column: number) => turns.length > mostColumns && rows.every((row) => isQuiet(row.marks[column]))
  const groups = groupAdjacent([...turns.keys()], (column) => isCalm(column) || column)
  return {
    columns: groups.map((group) => group.flatMap((column) => turns[column] ?? [])),
    rows: rows.map((row) => ({
      ...row,
      marks: groups.map((group) => worstOf(group.map((column) => row.marks[column] ?? 'unrun'))),
    })),
  }
}

function isQuiet(mark: CheckMark | undefined): boolean {
  return mark === 'passed' || mark === 'unrun'
}
