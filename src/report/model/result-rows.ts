import { condenseFailures } from '../../grading/index.js'
import { type Failure, suiteOwner } from '../../store/index.js'
import { clip, count, oneLine } from '../../support/index.js'
import { groupAdjacent } from './group-adjacent.js'
import type { ReportModel, StepReport } from './report-model.js'
import { failuresOf, isFalseDone, type StepTurn } from './turns.js'
import { failureName, statusWithReason, turnResultText } from './wording.js'

export const resultHeaders = { earlier: 'Earlier checks re-run', result: 'Result fed back' }

/** The two result cells of a row of the plan, as plain text. A step's first row is its own; the rest are its repairs. */
export interface ResultRow {
  earlier: string
  result: string[]
}

/** How many failures a cell names, and how much it gives of each one's message. */
export interface ResultRowDetail {
  failures: number
  message: number
}

export function resultRows(step: StepReport, model: ReportModel, detail: ResultRowDetail): ResultRow[] {
  let row = 0
  const groups = groupAdjacent(step.turns, (turn) => (beginsRepairRow(step, turn) ? ++row : row))
  const status = statusWithReason(step)
  if (groups.length === 0) return [{ earlier: '', result: [status] }]
  return groups.map((turns, index) => {
    const next = groups[index + 1]?.[0]?.round
    const lines = turns.flatMap((turn) => turnResultLines(turn, detail, turn === turns.at(-1) && next?.feedback))
    const rejection =
      next?.rejection === undefined ? [] : [`Rejected by a person: ${clip(oneLine(next.rejection), 200)}`]
    const isLast = index === groups.length - 1
    const lastGraded = turns.findLast(({ graded }) => graded)
    return {
      earlier: earlierChecksText(lastGraded, model),
      result: isLast ? [status, ...lines] : [...lines, ...rejection],
    }
  })
}

/** A repair has a row of its own, and so has the round after a rejection. */
function beginsRepairRow({ history }: StepReport, { round }: StepTurn): boolean {
  if (!round || round.number === 1) return false
  const isUnderWay = round.ended === undefined && round.reason === undefined
  return isUnderWay || round.reason === 'rejection' || history[round.number - 1]?.isRepair === true
}

/** `2r`, then `2r2`. An id that ends in a letter needs a hyphen, to be read as a repair. */
export function repairId(id: string, repair: number): string {
  return `${id}${/\d$/.test(id) ? '' : '-'}r${repair > 1 ? repair : ''}`
}

export const repairRequest = (id: string) => `Repair step ${id}`

function turnResultLines(turn: StepTurn, detail: ResultRowDetail, feedback: string | false | undefined): string[] {
  const failures = condenseFailures(failuresOf(turn))
  if (failures.length === 0) return []
  const who = {
    agent: isFalseDone(turn) ? 'False "done". ' : '',
    person: 'Edited by a person. ',
    regrading: 'Graded again. ',
  }
  const told = feedback === 'named' ? '; fed back:' : feedback === 'signal' ? '; told only that it failed:' : ':'
  const named = failures.slice(0, detail.failures).map((failure) => {
    const message = detail.message > 0 && clip(oneLine(failure.message), detail.message)
    return `${clip(failureName(failure), 160)}${message ? `: ${message}` : ''}`
  })
  const more = failures.length > named.length ? [`and ${failures.length - named.length} more`] : []
  return [`${who[turn.by]}${turnResultText(turn)}${told}`, ...named, ...more]
}

function earlierChecksText(turn: StepTurn | undefined, { steps, summary }: ReportModel): string {
  if (!turn?.graded || summary.voided) return ''
  const { verdict, scope } = turn.graded
  const earlier = scope().filter(({ step }) => step !== turn.step)
  if (earlier.length === 0) return verdict.failures.some(({ step }) => step !== turn.step) ? 'Could not run' : 'None'
  const owners = new Set(earlier.map(({ step }) => step))
  const ranges = groupAdjacent(steps, ({ id }) => owners.has(id)).flatMap((run) => {
    const ids = run.flatMap(({ id }) => (owners.has(id) ? id : []))
    return ids.length > 2 ? `${ids[0]} to ${ids.at(-1)}` : ids
  })
  const ids = ranges.length > 6 ? count(owners.size - Number(owners.has(suiteOwner)), 'step') : ranges.join(', ')
  const what = [ids, owners.has(suiteOwner) && 'suite'].filter(Boolean).join(', ')
  const countEarlier = (failures: Failure[]) =>
    new Set(failures.flatMap(({ step, test }) => (step === turn.step ? [] : test))).size
  const [failed, changed] = [countEarlier(verdict.failures), countEarlier(verdict.needsApproval?.failures ?? [])]
  const edited = changed > 0 ? `, with ${changed} changed by the agent` : ''
  const flaky = verdict.flaky.length > 0 ? `, but for ${verdict.flaky.length} excused as flaky` : ''
  return `${what}: ${failed > 0 ? `${failed} failed` : `passed${edited}${flaky}`}`
}
