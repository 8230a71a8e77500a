import { z } from 'zod'
import { clip } from '../../support/index.js'
import { stepsOf } from '../candidates.js'
import { assertionWords, stepWords } from '../replay/describe.js'
import type { ReplayAssertion } from '../replay/format.js'
import { asData, dataRule } from './snapshot.js'
import type { Conclusion, TesterContext } from './tester.js'

const tools = {
  review: z.object({ reason: z.string(), sound: z.boolean() }).describe('Say whether the test is sound.'),
}

const system = `You review a browser test that someone else wrote for one acceptance criterion. A machine has already established whether its assertion holds. Judge only whether it is the right assertion.
It is sound if every app that meets the requirements would pass it after these steps, and an app that lacks the criterion would fail it.
It is unsound if it expects a wrong value, wording that the requirements leave open, or data that the steps did not make, or if it would hold anyway.
Answer by calling review. ${dataRule}`

/**
 * A replay shows that an assertion fails, but not that it was fair. So a second model, where there is one, looks at it
 * afresh. It can only object. Gives the objection.
 */
export async function reviewTest(
  { modelPool, requirements, signal }: TesterContext,
  { candidate, verdict, page }: Extract<Conclusion, { page: string }>,
  rotation: number,
): Promise<string | undefined> {
  const test = [
    ...stepsOf(candidate.segments).map(stepWords),
    `Assert that ${assertionWords(candidate.assertion as ReplayAssertion)}.`,
    verdict === 'met' ? 'That holds.' : `That does not hold. ${candidate.actual}`,
  ]
  const prompt = [
    `Requirements:\n${requirements}`,
    `Criterion: ${candidate.criterion}`,
    `The test:\n${asData(test.join('\n'))}`,
    page,
  ].join('\n\n')
  const { input } = await modelPool.ask({ system, prompt, tools, rotation: rotation + 1, signal })
  return input.sound ? undefined : `A second look found the test unsound: ${clip(input.reason, 300)}`
}
