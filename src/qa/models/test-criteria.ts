import pLimit from 'p-limit'
import { z } from 'zod'
import { clip } from '../../support/index.js'
import { reasonOf } from '../browser/visit.js'
import { stepsOf } from '../candidates.js'
import { type ConfirmOptions, confirm, isConfirmed, type QaFinding, replayOf } from '../confirm.js'
import { assertionWords, stepWords } from '../replay/describe.js'
import type { QaReplay, ReplayAssertion } from '../replay/format.js'
import { play } from '../replay/play.js'
import type { Criterion } from './criteria.js'
import { asData, dataRule } from './snapshot.js'
import { type Conclusion, Tester, type TesterContext } from './tester.js'
import { converse, type TesterConversation } from './testers.js'

/** How a criterion fared. `unchecked`: no replay decides it. `untested`: a limit or an outage came first. */
export interface CriterionResult extends Criterion {
  status: 'met' | 'broken' | 'unchecked' | 'untested'
  reason?: string
  replay?: QaReplay
  finding?: QaFinding
  /** The model or agent that tested it. */
  by?: string
}

type Reviewed = Conclusion & { objection?: string }

/** Testers propose, in parallel. Then each proposal is replayed alone, and only that decides. */
export async function testCriteria(context: TesterContext, options: ConfirmOptions): Promise<CriterionResult[]> {
  const { criteria, testers } = context
  const batches = splitEvenly([...criteria.entries()], testers.batchSize)
  const proposals = (await pLimit(options.jobs).map(batches, (batch) => propose(context, batch))).flat()
  const results: CriterionResult[] = []
  for (const [rotation, criterion] of criteria.entries()) {
    const proposal = proposals[rotation] as Reviewed
    let result = await decide(context, criterion, proposal, options)
    // The tester may have seen another's data, so it gets one more try, with the app to itself.
    if (result.status === 'unchecked' && 'page' in proposal && !proposal.objection && !context.signal.aborted) {
      await context.session.app.reset?.()
      const [again] = (await propose(context, [[rotation, criterion]])) as [Reviewed]
      if ('page' in again) result = await decide(context, criterion, again, options)
    }
    results.push(result)
  }
  return results
}

function splitEvenly<T>(items: T[], most: number): T[][] {
  const length = Math.ceil(items.length / most)
  const startOf = (batch: number) => Math.ceil((batch * items.length) / length)
  return Array.from({ length }, (_, batch) => items.slice(startOf(batch), startOf(batch + 1)))
}

/** One conversation tests the criteria in turn, and another, which knows nothing of the first, reviews the tests. */
async function propose(context: TesterContext, batch: [rotation: number, Criterion][]): Promise<Reviewed[]> {
  const { testers, signal, reviewSignal } = context
  const tested: [rotation: number, Conclusion][] = []
  await converse(testers, async (conversation) => {
    for (const [rotation, criterion] of batch) {
      const conclusion = await orUntested(signal, () => new Tester(context, conversation, criterion, rotation).test())
      // A tester that was cut short would go on with this criterion, and its calls would count for the next.
      if (conclusion.verdict === 'untested') await conversation.end(conclusion.reason)
      tested.push([rotation, conclusion])
    }
  })
  return converse(testers, async (conversation) => {
    const reviewed: Reviewed[] = []
    for (const [rotation, conclusion] of tested) {
      if (!('page' in conclusion)) {
        reviewed.push(conclusion)
        continue
      }
      const review = async () => ({
        ...conclusion,
        objection: await reviewTest(context, conversation, conclusion, rotation),
      })
      reviewed.push(await orUntested(reviewSignal, review, 'A test was not reviewed. '))
    }
    return reviewed
  })
}

async function orUntested(signal: AbortSignal, attempt: () => Promise<Reviewed>, lead = ''): Promise<Reviewed> {
  try {
    signal.throwIfAborted()
    return await attempt()
  } catch (error) {
    return { verdict: 'untested', reason: lead + (signal.aborted ? 'Time ran out.' : reasonOf(error)) }
  }
}

async function decide(
  { session }: TesterContext,
  criterion: Criterion,
  proposal: Reviewed,
  options: ConfirmOptions,
): Promise<CriterionResult> {
  if (!('page' in proposal)) return { ...criterion, status: proposal.verdict, reason: proposal.reason }
  const { candidate, objection, by } = proposal
  const outOfTime = { ...criterion, status: 'untested', reason: 'Time ran out.' } as const
  if (proposal.verdict === 'broken') {
    const [finding] = (await confirm(session, [[{ ...candidate, doubt: objection }]], options)) as [QaFinding]
    if (finding.isUntried) return { ...outOfTime, finding }
    if (isConfirmed(finding)) return { ...criterion, status: 'broken', finding, replay: finding.replay, by }
    return { ...criterion, status: 'unchecked', reason: finding.doubt, finding, by }
  }
  if (objection) return { ...criterion, status: 'unchecked', reason: objection, by }
  const replay = replayOf(session, candidate) as QaReplay
  try {
    // It may become a check of later steps, so it must pass more than once.
    const passes = async () => (await play(session, replay)).outcome === 'fixed'
    if ((await passes()) && (await passes())) return { ...criterion, status: 'met', replay, by }
    return { ...criterion, status: 'unchecked', reason: 'It held for the tester, but not in a replay.', by }
  } catch (error) {
    if (!options.signal.aborted) throw error
    return outOfTime
  }
}

const reviewTools = {
  review: z.object({ reason: z.string(), sound: z.boolean() }).describe('Say whether the test is sound.'),
}

const reviewerPrompt = `You review a browser test that someone else wrote for one acceptance criterion. A machine has already established whether its assertion holds. Judge only whether it is the right assertion.
It is sound if every app that meets the requirements would pass it after these steps, and an app that lacks the criterion would fail it.
It is unsound if it expects a wrong value, wording that the requirements leave open, or data that the steps did not make, or if it would hold anyway.
Answer by calling review. ${dataRule}`

/**
 * A replay shows that an assertion fails, but not that it was fair. So a second model, where there is one, looks at it
 * afresh. It can only object. Gives the objection.
 */
async function reviewTest(
  { requirements, reviewSignal: signal }: TesterContext,
  { ask }: TesterConversation,
  { candidate, verdict, page }: Extract<Conclusion, { page: string }>,
  rotation: number,
): Promise<string | undefined> {
  const test = [
    ...stepsOf(candidate.segments).map(stepWords),
    `Assert that ${assertionWords(candidate.assertion as ReplayAssertion)}.`,
    verdict === 'met' ? 'That holds.' : `That does not hold. ${candidate.actual}`,
  ]
  const prompt = [`Criterion: ${candidate.criterion}`, `The test:\n${asData(test.join('\n'))}`, page].join('\n\n')
  const question = { system: reviewerPrompt, prompt, tools: reviewTools, rotation: rotation + 1, signal }
  const { input } = await ask({ task: 'review', background: `Requirements:\n${requirements}`, ...question })
  return input.sound ? undefined : `A second look found the test unsound: ${clip(input.reason, 300)}`
}
