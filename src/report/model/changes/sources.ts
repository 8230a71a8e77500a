import { createHash } from 'node:crypto'
import { type ChangeSource, sourceOfStep } from '../../../run/index.js'
import type { ReportModel } from '../report-model.js'
import type { StepTurn } from '../turns.js'

/** Names a change by its trees, so that a step of one round shares its data with that round. */
export function changeKey({ from, to, delivered = [] }: ChangeSource): string {
  return createHash('sha256')
    .update(JSON.stringify([from, to, delivered]))
    .digest('hex')
    .slice(0, 16)
}

/** A round that is under way, or that changed nothing, has none. */
export function sourceOfTurn({ change }: StepTurn): ChangeSource | undefined {
  return change && change.from !== change.to ? change : undefined
}

export interface ListedChange {
  source: ChangeSource
  step: string
  /** Whether it is a step's whole change, and not only one round's. */
  isWhole: boolean
}

/** Every change of the run, by its key. A page can ask for no other. */
export function listChanges({ state, steps, turns }: ReportModel): Map<string, ListedChange> {
  const all = [
    ...turns.map((turn) => ({ source: sourceOfTurn(turn), step: turn.step, isWhole: false })),
    ...steps.map(({ id }) => ({ source: sourceOfStep(state, id), step: id, isWhole: true })),
  ]
  return new Map(all.flatMap(({ source, ...rest }) => (source ? [[changeKey(source), { source, ...rest }]] : [])))
}
