import { maskLike, withSuccessStated } from '../inputs/index.js'
import { type Answer, saveAnswer } from '../plan/index.js'
import { findStep } from '../project/index.js'
import type { Question } from '../store/index.js'
import { InputError, plainText, tryOrUndefined } from '../support/index.js'
import { type FoundQuestion, findQuestion, type PlanChoice, questionsOfStep, readLikelyPlans } from './find-question.js'
import { latestRunOf, refuseIfEditVoids, runToResume } from './plan-runs.js'
import { refuseUnseenQuestion } from './seen.js'

/** A person's reply to a question. `option` counts from 1. */
export type Reply = { option: number } | { expect: string } | { text: string } | { any: true }

/** An answer that was written into a plan. */
export interface SavedAnswer extends Answer {
  id: string
  step: string
  plan: string
  /** The run that has worked on the step. `resume` grades that work again. */
  run: string | null
}

/** Writes the answer into the plan, in place of an earlier one. */
async function saveReply({ root, plan, step, question }: FoundQuestion, reply: Reply): Promise<SavedAnswer> {
  const answer = answerOf(question, reply)
  const run = latestRunOf(root, plan.path)
  refuseIfEditVoids(run)
  await saveAnswer(root, plan.path, step.id, answer)
  return { id: question.id, step: step.id, ...answer, plan: plan.path, run: runToResume(run, step.id) }
}

function answerOf({ id, text, command, today, options }: Question, reply: Reply): Answer {
  const asked = { question: text, command }
  if ('any' in reply) return { ...asked, outcomes: options }
  if ('expect' in reply) return { ...asked, outcomes: [maskLike(plainText(reply.expect).trim(), today, command)] }
  if ('text' in reply) {
    const words = plainText(reply.text).trim()
    if (words === '') throw new InputError('--text is empty. Give your answer, since the agent is told just that.')
    return { ...asked, outcomes: [], words }
  }
  const outcome = options[reply.option - 1]
  if (outcome === undefined)
    throw new InputError(`Question ${id} has no option ${reply.option}. Give a number from 1 to ${options.length}.`)
  return { ...asked, outcomes: [withSuccessStated(outcome, command, options)] }
}

/** Answers the examiner's question with this id. With `seen`, only if it is open and still as a page showed it. */
export async function answerQuestion(
  cwd: string,
  id: string,
  reply: Reply,
  choice: PlanChoice,
  seen?: string,
): Promise<SavedAnswer> {
  const found = findQuestion(await readLikelyPlans(cwd, choice), id)
  if (!found) throw await explainUnknownQuestion(cwd, id, choice)
  if (seen !== undefined) refuseUnseenQuestion(found.step, found.question, seen)
  return saveReply(found, reply)
}

/** Whether `id` is that of an examiner's question. If not, it may name a step at which the working agent has asked one. */
export async function isQuestionId(cwd: string, id: string, choice: PlanChoice): Promise<boolean> {
  if (!/-[0-9a-f]{4,}$/i.test(id)) return false
  const plans = await readLikelyPlans(cwd, choice)
  return (
    !plans.some(({ plan }) => plan.chain.steps.some((step) => step.id === id)) || findQuestion(plans, id) !== undefined
  )
}

async function explainUnknownQuestion(cwd: string, typed: string, choice: PlanChoice): Promise<InputError> {
  for (const { root, plan } of await readLikelyPlans(cwd, choice)) {
    const step = tryOrUndefined(() => findStep(plan.chain.steps, typed, ({ id }) => id))
    if (!step) continue
    const lines = questionsOfStep(root, plan, step).map(({ question }) => `  ${question.id}  ${question.text}`)
    return new InputError(
      lines.length > 0
        ? [`${typed} is a step. Give the id of one of its questions:`, ...lines].join('\n')
        : `${typed} is a step, and the examiner has no question about it. To answer the working agent, use --text.`,
    )
  }
  return new InputError(
    `There is no question ${typed}. \`tieoff ask\` lists the open ones, and --plan names their plan.`,
  )
}
