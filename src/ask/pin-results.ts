import { readFileSync } from 'node:fs'
import { type AttemptState, comparisonsOf, hasSameRequest, resultIdOf } from '../engine/index.js'
import { type Answer, type Plan, saveAnswer } from '../plan/index.js'
import { findPlan } from '../project/index.js'
import { readRun } from '../run/index.js'
import type { ProbeComparison, Question } from '../store/index.js'
import { InputError, replaceFile } from '../support/index.js'
import type { SavedAnswer } from './answer-question.js'
import { latestRunOf, refuseIfEditVoids } from './plan-runs.js'
import { refuseIfAnswered, seenResult } from './seen.js'

/** What an input gave before and after one step. */
export interface SeenResult extends ProbeComparison {
  id: string
  step: string
}

export interface PinnedResult extends SavedAnswer {
  /** The steps whose work gave something else, and so will fail the new check. */
  contradicts: string[]
}

/** Every result of a run, in the order in which the steps were built on each other. */
export function listResults(state: AttemptState): SeenResult[] {
  const steps = new Set([...state.kept.map(({ step }) => step), ...state.launch.outline.steps.map(({ id }) => id)])
  return [...steps].flatMap((step) =>
    comparisonsOf(state, step).map((comparison) => ({ id: resultIdOf(step, comparison), step, ...comparison })),
  )
}

interface PinOptions {
  before?: boolean
  /** Names the result as a page showed it. */
  seen?: string
}

/** Makes each result an answer of the step that gave it, or none of them if one can't be. */
export async function pinResults(
  folder: string,
  typed: string[],
  { before = false, seen }: PinOptions = {},
): Promise<PinnedResult[]> {
  if (typed.length === 0) throw new InputError('Name the results to pin. `tieoff pin` lists them.')
  const run = readRun(folder)
  const { state } = run
  const { root, plan } = await findPlan(state.started.root, state.started.plan)
  const results = listResults(state)
  const chosen = [...new Set(typed.map((each) => findResult(state, results, each, before)))]
  if (seen !== undefined) for (const result of chosen) refuseUnseen(plan, result, seen, before)
  const pins = chosen.map((result) => ({ result, answer: answerOf(state, plan, result, before) }))
  for (const each of [run, latestRunOf(root, plan.path)]) refuseIfEditVoids(each)

  const original = readFileSync(plan.path)
  try {
    for (const { result, answer } of pins) await saveAnswer(root, plan.path, result.step, answer)
  } catch (error) {
    if (!readFileSync(plan.path).equals(original)) replaceFile(plan.path, original)
    throw error
  }
  return pins.map(({ result, answer }) => {
    const fromThere = results.slice(results.indexOf(result)).filter(({ command }) => command === result.command)
    const contradicting = fromThere.filter((each) => each.isChanged && !answer.outcomes.includes(each.after))
    const { id, step } = result
    const contradicts = contradicting.map((each) => each.step)
    return { id, step, ...answer, plan: plan.path, run: state.started.run, contradicts }
  })
}

function refuseUnseen(plan: Plan, result: SeenResult, seen: string, isBefore: boolean): void {
  const { command, after } = result
  const isSeen = seen === seenResult(result) || (!isBefore && seen === seenResult({ command, after }))
  if (!isSeen) throw new InputError('That result has changed since you looked, so nothing was pinned. Look again.')
  refuseIfAnswered(
    plan.chain.steps.find(({ id }) => id === result.step),
    command,
  )
}

function findResult(state: AttemptState, results: SeenResult[], typed: string, isBefore: boolean): SeenResult {
  const isId = (id?: string) => id?.toLowerCase() === typed.toLowerCase()
  const question = listQuestions(state).find(({ id }) => isId(id))
  const named = question ? [] : results.filter(({ id }) => isId(id))
  if (new Set(named.map((each) => each.command)).size > 1)
    throw new InputError(`Several results have the id ${typed}. Give the input itself instead. Nothing was pinned.`)
  const found = question
    ? findFinalResult(state, results, question)
    : (named[0] ?? findLatestResult(state, results, typed.trim(), isBefore))
  if (found?.whyUnusable !== undefined)
    throw new InputError(`${typed} cannot become a check: it ${found.whyUnusable}. Nothing was pinned.`)
  if (found) return found
  throw new InputError(
    question
      ? `The run has no result for question ${question.id} yet. Answer it with \`tieoff answer ${question.id} --option N\`. Nothing was pinned.`
      : `The run has no result ${typed}. \`tieoff pin\` lists those that it has. Nothing was pinned.`,
  )
}

const isKept = (state: AttemptState, { step }: SeenResult) => state.kept.some((each) => each.step === step)

/** What the finished code gives for a question: its own step's result, unless work that was kept later has changed it. */
function findFinalResult(state: AttemptState, results: SeenResult[], question: Question): SeenResult | undefined {
  const same = results.filter(({ command }) => command === question.command)
  const at = same.findIndex(({ step }) => step === question.step)
  if (at === -1) return undefined
  return same.slice(at + 1).findLast((each) => each.isChanged && isKept(state, each)) ?? same[at]
}

/** Work that was kept comes before work that failed. Whoever asks for the earlier result means the latest change. */
function findLatestResult(
  state: AttemptState,
  results: SeenResult[],
  command: string,
  isBefore: boolean,
): SeenResult | undefined {
  const same = results.filter((each) => each.command === command)
  const kept = same.filter((each) => isKept(state, each))
  return kept.findLast(({ isChanged }) => isBefore && isChanged) ?? kept.at(-1) ?? same.at(-1)
}

const listQuestions = (state: AttemptState) => state.launch.outline.steps.flatMap(({ questions = [] }) => questions)

function answerOf(state: AttemptState, plan: Plan, result: SeenResult, isBefore: boolean): Answer {
  const asRun = state.launch.outline.steps.find(({ id }) => id === result.step)
  const step = plan.chain.steps.find(({ id }) => id === result.step)
  if (!asRun || !step || !hasSameRequest(asRun, step))
    throw new InputError(
      `The request of step ${result.step} has changed since it gave ${result.id}. Run \`tieoff resume\` first. Nothing was pinned.`,
    )
  const { command } = result
  const question = listQuestions(state).find(
    (each) => [result.step, result.owner].includes(each.step) && each.command === command,
  )?.text
  const outcome = isBefore ? result.before : result.after
  if (outcome.includes('[secret]'))
    throw new InputError(`${result.id} cannot become a check: it prints a secret. Nothing was pinned.`)
  // A person's earlier words may say more than this one result does.
  const words = step.answers?.find((answer) => answer.command === command)?.words
  return { question, command, outcomes: [outcome], words }
}
