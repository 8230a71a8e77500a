import { suiteOwner } from '../../store/verdict.js'
import { count } from '../../support/text.js'
import { runsOf } from '../runs-of.js'
import type { Named } from './scope.js'
import type { Story } from './story.js'
import type { Turn } from './turns.js'

/** Best first. `edited` passes only with the agent's own version of the test. */
const marks = ['unrun', 'passed', 'mended', 'flaky', 'edited', 'failed'] as const
export type Mark = (typeof marks)[number]

export interface GridRow {
  name: string
  /** The step that the check belongs to, or the suite. Absent when the row stands for checks of many steps. */
  owner?: string
  marks: Mark[]
}

/** Checks against gradings. A column holds several gradings when a long run is folded. */
export interface Grid {
  columns: Turn[][]
  rows: GridRow[]
}

const mostColumns = 32
const mostListed = 24
const mostTroubled = 60

const keyOf = ({ step, test }: Named) => `${step}\n${test}`
const worse = (a: Mark, b: Mark) => (marks.indexOf(a) > marks.indexOf(b) ? a : b)

export function gridOf({ turns, steps, state }: Story): Grid {
  const { afterFailure, startFrom } = state.launch.policy
  // Otherwise failed work is set aside, and a check that passes in the next step was never mended.
  const carriesOn = afterFailure === 'carry-on' && startFrom === 'own'
  const graded = turns.filter((turn) => turn.graded)
  const lanes = new Map<string, Named & { marks: Mark[] }>()
  const failedBefore = new Map<string, Named[]>()
  let carried: Named[] = []
  for (const [column, turn] of graded.entries()) {
    const before = failedBefore.get(turn.step) ?? carried
    const found = marksIn(turn, before)
    for (const [check, mark] of found) {
      const lane = lanes.get(keyOf(check)) ?? { step: check.step, test: check.test, marks: graded.map(() => 'unrun') }
      lane.marks[column] = mark
      lanes.set(keyOf(check), lane)
    }
    const failures = found.flatMap(([check, mark]) => (mark === 'failed' ? check : []))
    failedBefore.set(turn.step, found.some(([, mark]) => mark === 'passed') ? failures : [...before, ...failures])
    carried = carriesOn ? failures : []
  }
  const position = new Map(steps.map(({ id, index }) => [id, index]))
  const ordered = [...lanes.values()].sort((a, b) => (position.get(a.step) ?? 1e9) - (position.get(b.step) ?? 1e9))
  return foldColumns(graded, rowsOf(ordered))
}

/** Later entries overrule earlier ones. */
function marksIn({ graded }: Turn, failedBefore: Named[]): [Named, Mark][] {
  if (!graded) return []
  const { failures, flaky, needsApproval } = graded.verdict
  const scope = graded.scope()
  // A baseline or browser QA names its cases, not itself, when they fail.
  const hasFailedCase = ({ step, test }: Named) =>
    /^(baseline|qa): /.test(test) &&
    failures.some((each) => each.step === step && each.test.startsWith(test.startsWith('qa') ? 'qa' : `${test} > `))
  const all = (checks: Named[], mark: Mark) => checks.map((check): [Named, Mark] => [check, mark])
  return [
    ...all(scope, 'passed'),
    ...all(scope.length > 0 || failures.length === 0 ? failedBefore : [], 'mended'),
    ...all(
      scope.filter(({ test }) => flaky.includes(test)),
      'flaky',
    ),
    ...all(needsApproval?.failures ?? [], 'edited'),
    ...all([...scope.filter(hasFailedCase), ...failures], 'failed'),
  ]
}

/** A check that ever had trouble gets a row. The rest do while there are few, and share one otherwise. */
function rowsOf(lanes: (Named & { marks: Mark[] })[]): GridRow[] {
  const troubled = lanes.filter((lane) => !lane.marks.every(isQuiet))
  const quiet = lanes.filter((lane) => lane.marks.every(isQuiet))
  const [suite, own] = [true, false].map((isSuite) => quiet.filter(({ step }) => (step === suiteOwner) === isSuite))
  const isShort = troubled.length + (own?.length ?? 0) <= mostListed
  const listed = new Set([...troubled.slice(0, mostTroubled), ...((isShort && own) || [])])
  const shared = (group: typeof lanes = [], name: (amount: number) => string, owner?: string): GridRow[] => {
    const merged = group[0]?.marks.map((_, column) => worstOf(group.map((lane) => lane.marks[column] ?? 'unrun')))
    return merged ? [{ name: name(group.length), owner, marks: merged }] : []
  }
  return [
    ...lanes
      .filter((lane) => listed.has(lane))
      .map(({ test, step, marks }) => ({ name: test || 'its checks', owner: step, marks })),
    ...shared(troubled.slice(mostTroubled), (amount) => `${count(amount, 'more check')} that failed`),
    ...shared(isShort ? [] : own, (amount) => `${count(amount, 'check')} that never failed`),
    ...shared(suite, (amount) => `${count(amount, 'existing test')} that never failed`, suiteOwner),
  ]
}

function foldColumns(turns: Turn[], rows: GridRow[]): Grid {
  const isCalm = (column: number) => turns.length > mostColumns && rows.every((row) => isQuiet(row.marks[column]))
  const groups = runsOf([...turns.keys()], (column) => isCalm(column) || column)
  return {
    columns: groups.map((group) => group.flatMap((column) => turns[column] ?? [])),
    rows: rows.map((row) => ({
      ...row,
      marks: groups.map((group) => worstOf(group.map((column) => row.marks[column] ?? 'unrun'))),
    })),
  }
}

function isQuiet(mark: Mark | undefined): boolean {
  return mark === 'passed' || mark === 'unrun'
}

function worstOf(some: Mark[]): Mark {
  return some.reduce(worse, 'unrun')
}
