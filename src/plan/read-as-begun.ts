import type { ChainOutline } from '../store/index.js'
import { hashOf } from '../support/index.js'
import { requestWithoutAnswers } from './answers/request.js'
import type { Chain } from './chain.js'

export interface ReadingOptions {
  /** Takes each row or task as one step: none is joined. */
  isLiteral?: boolean
  /** The name of one of a backlog's readings. */
  by?: string
}

/** A run's requests must not change under it, so one whose journal has the literal reading of its plan keeps that reading. */
export function readAsBegun<T extends { chain: Chain }>(
  outline: ChainOutline,
  read: (options: ReadingOptions) => T,
): T {
  const recorded = new Map(outline.steps.map(({ id, keys }) => [id, keys.request]))
  const countRecorded = ({ chain }: T) =>
    chain.steps.filter(({ id, request }) => recorded.get(id) === hashOf(requestWithoutAnswers(request))).length
  const usual = read({})
  if (countRecorded(usual) === recorded.size) return usual
  const literal = read({ isLiteral: true })
  return countRecorded(literal) > countRecorded(usual) ? literal : usual
}
