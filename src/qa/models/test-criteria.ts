import pLimit from 'p-limit'
import { reasonOf } from '../browser/visit.js'
import { type ConfirmOptions, confirm, isConfirmed, type QaFinding, replayOf } from '../confirm.js'
import type { QaReplay } from '../replay/format.js'
import { play } from '../replay/play.js'
import type { Criterion } from './criteria.js'
import { reviewTest } from './review.js'
import { type Conclusion, Tester, type TesterContext } from './tester.js'

/** How a criterion fared. `unchecked`: no replay decides it. `untested`: a limit or an outage came first. */
export interface CriterionResult extends Criterion {
  status: 'met' | 'broken' | 'unchecked' | 'untested'
  reason?: string
  replay?: QaReplay
  finding?: QaFinding
  /** The model that tested it. */
  by?: string
}

type Reviewed = Conclusion & { objection?: string }

/** Testers propose, in parallel. Then each proposal is replayed alone, and only that decides. */
export async function testCriteria(
  testing: TesterContext,
  criteria: Criterion[],
  confirmOptions: ConfirmOptions,
): Promise<CriterionResult[]> {
  const proposals = await pLimit(confirmOptions.jobs).map(criteria, (criterion, rotation) =>
    propose(testing, criterion, rotation),
  )
  const results: CriterionResult[] = []
  for (const [rotation, criterion] of criteria.entries()) {
    const proposal = proposals[rotation] as Reviewed
    let result = await decide(testing, criterion, proposal, confirmOptions)
    // The tester may have seen another's data, so it gets one more try, with the app to itself.
    if (result.status === 'unchecked' && 'page' in proposal && !proposal.objection && !testing.signal.aborted) {
      await testing.session.app.reset?.()
      const again = await propose(testing, criterion, rotation)
      if ('page' in again) result = await decide(testing, criterion, again, confirmOptions)
    }
    results.push(result)
  }
  return results
}

async function propose(testing: TesterContext, criterion: Criterion, rotation: number): Promise<Reviewed> {
  try {
    testing.signal.throwIfAborted()
    const conclusion = await new Tester(testing, criterion, rotation).test()
    return 'page' in conclusion
      ? { ...conclusion, objection: await reviewTest(testing, conclusion, rotation) }
      : conclusion
  } catch (error) {
    return { verdict: 'untested', reason: testing.signal.aborted ? 'Time ran out.' : reasonOf(error) }
  }
}

async function decide(
  { session }: TesterContext,
  criterion: Criterion,
  proposal: Reviewed,
  confirmOptions: ConfirmOptions,
): Promise<CriterionResult> {
  if (!('page' in proposal)) return { ...criterion, status: proposal.verdict, reason: proposal.reason }
  const { candidate, objection, by } = proposal
  const outOfTime = { ...criterion, status: 'untested', reason: 'Time ran out.' } as const
  if (proposal.verdict === 'broken') {
    const [finding] = (await confirm(session, [[{ ...candidate, doubt: objection }]], confirmOptions)) as [QaFinding]
    if (finding.isUntried) return { ...outOfTime, finding }
    if (isConfirmed(finding)) return { ...criterion, status: 'broken', finding, replay: finding.replay, by }
    return { ...criterion, status: 'unchecked', reason: finding.doubt, finding, by }
  }
  if (objection) return { ...criterion, status: 'unchecked', reason: objection, by }
  const replay = replayOf(session, candidate, candidate.segments) as QaReplay
  try {
    // It may become a check of later steps, so it must pass more than once.
    const passes = async () => (await play(session, replay)).outcome === 'fixed'
    if ((await passes()) && (await passes())) return { ...criterion, status: 'met', replay, by }
    return { ...criterion, status: 'unchecked', reason: 'It held for the tester, but not in a replay.', by }
  } catch (error) {
    if (!confirmOptions.signal.aborted) throw error
    return outOfTime
  }
}
