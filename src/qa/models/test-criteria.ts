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
  confirming: ConfirmOptions,
): Promise<CriterionResult[]> {
  const proposals = await pLimit(confirming.jobs).map(criteria, (criterion, seat) => propose(testing, criterion, seat))
  const judgements: CriterionResult[] = []
  for (const [seat, criterion] of criteria.entries()) {
    const proposal = proposals[seat] as Reviewed
    let judgement = await decide(testing, criterion, proposal, confirming)
    // The tester may have seen another's data, so it gets one more try, with the app to itself.
    if (judgement.status === 'unchecked' && 'page' in proposal && !proposal.objection && !testing.signal.aborted) {
      await testing.lab.app.reset?.()
      const again = await propose(testing, criterion, seat)
      if ('page' in again) judgement = await decide(testing, criterion, again, confirming)
    }
    judgements.push(judgement)
  }
  return judgements
}

async function propose(testing: TesterContext, criterion: Criterion, seat: number): Promise<Reviewed> {
  try {
    testing.signal.throwIfAborted()
    const conclusion = await new Tester(testing, criterion, seat).test()
    return 'page' in conclusion ? { ...conclusion, objection: await reviewTest(testing, conclusion, seat) } : conclusion
  } catch (error) {
    return { verdict: 'untested', reason: testing.signal.aborted ? 'Time ran out.' : reasonOf(error) }
  }
}

async function decide(
  { lab }: TesterContext,
  criterion: Criterion,
  proposal: Reviewed,
  confirming: ConfirmOptions,
): Promise<CriterionResult> {
  if (!('page' in proposal)) return { ...criterion, status: proposal.verdict, reason: proposal.reason }
  const { sighting, objection, by } = proposal
  const outOfTime = { ...criterion, status: 'untested', reason: 'Time ran out.' } as const
  if (proposal.verdict === 'broken') {
    const [finding] = (await confirm(lab, [[{ ...sighting, doubt: objection }]], confirming)) as [QaFinding]
    if (finding.isUntried) return { ...outOfTime, finding }
    if (isConfirmed(finding)) return { ...criterion, status: 'broken', finding, replay: finding.replay, by }
    return { ...criterion, status: 'unchecked', reason: finding.doubt, finding, by }
  }
  if (objection) return { ...criterion, status: 'unchecked', reason: objection, by }
  const replay = replayOf(lab, sighting, sighting.legs) as QaReplay
  try {
    // It may become a check of later steps, so it must pass more than once.
    const passes = async () => (await play(lab, replay)).outcome === 'fixed'
    if ((await passes()) && (await passes())) return { ...criterion, status: 'met', replay, by }
    return { ...criterion, status: 'unchecked', reason: 'It held for the tester, but not in a replay.', by }
  } catch (error) {
    if (!confirming.signal.aborted) throw error
    return outOfTime
  }
}
