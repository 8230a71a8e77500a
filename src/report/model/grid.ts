import { listGroups } from '../../measures/index.js'
import { type Failure, type Policy, suiteOwner } from '../../store/index.js'
import { count } from '../../support/index.js'
import { isNameOf, type NamedCheck } from './checks-run.js'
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
  return foldColumns(graded, buildRows(histories))
}

/** Whether the grid would show a failure. This is cheap, and the grid is not. */
export function hasFailedCheck({ turns }: ReportModel): boolean {
  return turns.some((turn) => turn.graded?.verdict.failures.length && !isExcusedByEdits(turn, turns))
}

/** A check that ever had trouble gets a row. The rest do while there are few, and share one otherwise. */
function buildRows(histories: CheckHistory[]): GridRow[] {
  const isTroubled = (history: CheckHistory) => !history.marks.every(isQuiet)
  const suite = histories.filter((history) => history.step === suiteOwner && !isTroubled(history))
  const own = histories.filter((history) => history.step !== suiteOwner || isTroubled(history))
  const suiteRow = sharedRow(suite, `${count(suite.length, 'test')} that never failed`, suiteOwner)
  if (own.length <= mostListed) return [...own.map((history) => alikeRow([history])), ...suiteRow]

  const alike = listGroups(own.filter(isTroubled), ({ step, marks }) => `${step} ${marks}`)
  const [rest, quiet] = [alike.slice(mostTroubled).flat(), own.filter((history) => !isTroubled(history))]
  return [
    ...alike.slice(0, mostTroubled).map(alikeRow),
    ...sharedRow(rest, `${count(rest.length, 'more check')} that failed or changed`),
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

/** Best first. `edited` passes only with the agent's own version of the test. */
const marksByRank = ['unrun', 'passed', 'mended', 'flaky', 'edited', 'failed'] as const
export type CheckMark = (typeof marksByRank)[number]

/** How one check fared in each grading. */
interface CheckHistory extends NamedCheck {
  marks: CheckMark[]
  /** The latest grading that was known to run it. */
  lastListed?: number
}

function checkHistories(graded: StepTurn[], { afterFailure, startFrom }: Policy): CheckHistory[] {
  // Otherwise failed work is set aside, and a check that passes in the next step was never mended.
  const carriesOn = afterFailure === 'carry-on' && startFrom === 'own'
  const histories: CheckHistory[] = []
  // Every test is looked up for every grading, and joining the names into one key would take most of the time.
  const byStep = new Map<string, Map<string, CheckHistory>>()
  const historyOf = ({ step, test }: NamedCheck): CheckHistory => {
    const known = byStep.get(step)?.get(test)
    if (known) return known
    const history: CheckHistory = { step, test, marks: graded.map(() => 'unrun') }
    byStep.set(step, (byStep.get(step) ?? new Map()).set(test, history))
    histories.push(history)
    return history
  }
  const failing = new Map<string, NamedCheck[]>()
  let carried: NamedCheck[] = []
  for (const [column, turn] of graded.entries()) {
    const mark = (checks: NamedCheck[], as: CheckMark) => {
      for (const check of checks) historyOf(check).marks[column] = as
    }
    const { failures = [], flaky = [], needsApproval } = turn.graded?.verdict ?? {}
    const scope = turn.graded?.scope() ?? []
    for (const check of scope) historyOf(check).lastListed = column
    const hasRun = scope.length > 0 || failures.length === 0
    // What only failures name, such as a file that did not load, is mended by new work. A retired test is not.
    const isMended = ({ lastListed }: CheckHistory) =>
      lastListed === undefined ? hasRun && turn.by !== 'regrading' : lastListed === column
    const before = failing.get(turn.step) ?? carried
    const failed = [...scope.filter((check) => hasFailedCase(check, failures)), ...failures]
    const mended = before.filter((check) => isMended(historyOf(check)))
    const excused = scope.filter(({ test }) => flaky.some((name) => name === test || isCaseOf(name, test)))

    mark(scope, 'passed')
    mark(mended, 'mended')
    mark(excused, 'flaky')
    mark(needsApproval?.failures ?? [], 'edited')
    mark(failed, isExcusedByEdits(turn, graded) ? 'edited' : 'failed')
    const left = isExcusedByEdits(turn, graded) ? [] : failed
    failing.set(turn.step, hasRun ? left : [...before, ...left])
    carried = carriesOn ? (failing.get(turn.step) ?? []) : []
  }
  return histories
}

/** Whether the turn's failures are those that a later grading of the same tree put down to its changes to tests. */
function isExcusedByEdits({ step, change, isOverturned }: StepTurn, graded: StepTurn[]): boolean {
  if (!isOverturned) return false
  return graded.some(
    (turn) => turn.step === step && turn.change?.to === change?.to && turn.graded?.verdict.needsApproval,
  )
}

function hasFailedCase({ step, test }: NamedCheck, failures: Failure[]): boolean {
  return failures.some((each) => each.step === step && isCaseOf(each.test, test))
}

/** A baseline, browser QA or `keeps: behaviour` names its cases, not itself, when they fail. */
function isCaseOf(name: string, check: string): boolean {
  return /^(baseline|qa|keeps): /.test(check) && isNameOf(name, check)
}

function worstOf(some: CheckMark[]): CheckMark {
  return some.reduce((a, b) => (a === b || marksByRank.indexOf(a) > marksByRank.indexOf(b) ? a : b), 'unrun')
}
