// Pins and replies, which are written into the plan.

import { answerQuestion, type PlanChoice, pinResults, type Reply } from '../../ask/index.js'
import type { ReviewAction } from '../../report/index.js'
import { InputError, someOf } from '../../support/index.js'

type ActionNamed<Name> = Extract<ReviewAction, { action: Name }>

export async function pin(folder: string, { id, seen, result }: ActionNamed<'pin'>): Promise<string> {
  const pinned = await pinResults(folder, [id], { before: result === 'before', seen })
  const contradicted = pinned.flatMap(({ contradicts }) => contradicts)
  const next =
    contradicted.length > 0
      ? `The next resume sends the work that gave something else back to the agent: step ${someOf(contradicted, 5)}.`
      : 'The next resume grades the work with it.'
  return `The result is now a check. ${next}`
}

export async function reply(root: string, choice: PlanChoice, action: ActionNamed<'reply'>): Promise<string> {
  const { step, outcomes, run } = await answerQuestion(root, action.id, replyOf(action), choice, action.seen)
  const saved =
    outcomes.length > 0
      ? `Your answer is now a check of step ${step}.`
      : `Your words are now a part of step ${step}'s request. They are no check.`
  return run ? `${saved} The next resume grades the work with it.` : saved
}

function replyOf({ reply, text }: ActionNamed<'reply'>): Reply {
  if (reply === 'any') return { any: true }
  if (/^\d+$/.test(reply)) return { option: Number(reply) }
  if (reply !== 'expect' && reply !== 'words')
    throw new InputError("A reply is an option's number, `any`, `expect` or `words`.")
  // A slip of the mouse must not become a check that the input prints nothing.
  if (text.trim() === '')
    throw new InputError("Type your answer first. To expect no output at all, use `tieoff answer ID --expect ''`.")
  const typed = text.replaceAll('\r\n', '\n')
  return reply === 'expect' ? { expect: typed } : { text: typed }
}
