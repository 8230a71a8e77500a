import { condenseFailures } from '../../grading/index.js'
import { type Failure, type LeftOut, type Policy, suiteOwner } from '../../store/index.js'
import { conflictText, failureText, leftOutText } from './feedback-text.js'
import { quote } from './quote.js'
import { briefWording, roundWording, runWording } from './wording.js'

/** What a round is about, besides the request. */
export interface RoundContext {
  /** The policy's addition to the request. */
  instruction?: string
  failures: Failure[]
  rejection?: string
  conflicts: string[]
  /** What each side did, for the conflicts that no markers show. */
  clashes?: Record<string, string>
  leftOut?: LeftOut[]
  /** Whether anyone approves edits to tests and answers questions, sooner or later. A benchmark has nobody. */
  hasPerson?: boolean
  /** Whether the workspace holds earlier work on the step. */
  hasWork: boolean
  /** Whether the request has other answers than when that work was done. */
  hasNewAnswers?: boolean
  /** Whether the conversation has had this request, and what has become of its last turn. */
  knowsRequest: boolean
  interruption?: 'paused' | 'undone'
  /** The step's questions that a person has answered, oldest first. */
  answers?: { question: string; answer: string }[]
  /** The last of those answers, if no round has had it yet. */
  newAnswer?: string
  /** Whether the workspace differs from what the step's last round left. */
  hasMoved?: boolean
}

export interface PromptContext extends RoundContext {
  /** The brief. For a conversation that knows the request, only the steps that were done since its last turn. */
  background?: string
}

interface Prompt {
  text: string
  /** How much it tells of the verdict. */
  feedback: Policy['feedback']
}

/** What the agent is told in one round. In a benchmark, a first round gets the request and nothing else. */
export function buildPrompt(request: string, step: string, context: PromptContext, policy: Policy['feedback']): Prompt {
  const { instruction, failures, knowsRequest, background } = context
  const hasNames = failures.some(({ test }) => test !== '')
  const feedback = failures.length === 0 ? 'none' : policy === 'named' && !hasNames ? 'signal' : policy
  const standing = [...historyParts(context), ...feedbackParts(step, context, feedback)]
  const heading = background && standing.length > 0 ? briefWording.standing : undefined
  const parts = knowsRequest ? [...standing, background] : [request, instruction, background, heading, ...standing]
  const text = parts.filter((part) => part !== undefined).join('\n\n')
  return { text: `${text || request}\n`, feedback }
}

/** What has happened to the step's work since the request was first given. */
function historyParts(context: PromptContext): string[] {
  const { rejection, conflicts, hasWork, knowsRequest, interruption, newAnswer, hasMoved } = context
  const remembersTree = knowsRequest || newAnswer !== undefined
  return [
    hasWork && !knowsRequest && roundWording.hasWork,
    hasWork && context.hasNewAnswers === true && roundWording.newAnswers,
    interruption === 'paused' && roundWording.paused,
    interruption === 'undone' && knowsRequest && roundWording.undone,
    ...answerParts(context),
    newAnswer !== undefined && runWording.goOn,
    rejection !== undefined && `${roundWording.rejected}\n\n${rejection}`,
    hasMoved === true && remembersTree && conflicts.length === 0 && runWording.moved,
    conflicts.length > 0 && conflictText(conflicts, context.clashes),
  ].filter((part) => part !== false)
}

function answerParts({ knowsRequest, answers = [], newAnswer }: PromptContext): string[] {
  if (knowsRequest) return newAnswer === undefined ? [] : [runWording.answeredNow, quote(newAnswer)]
  return answers.flatMap(({ question, answer }) => [
    `${runWording.asked}\n${quote(question)}`,
    `${runWording.answered}\n${quote(answer)}`,
  ])
}

function feedbackParts(step: string, context: PromptContext, feedback: Policy['feedback']): string[] {
  if (feedback === 'none') return []
  const { failures, hasPerson, leftOut = [] } = context
  const advice = hasPerson ? adviceInRun(step, context) : roundWording.adviceInBenchmark
  const told = hasPerson ? condenseFailures(failures) : failures
  const parts = feedback === 'named' ? [failureText(told, step), advice] : [roundWording.signal]
  // A left-out file that the work needs is a failure of its own.
  const isNamed = ({ path }: LeftOut) => hasPerson && feedback === 'named' && failures.some(({ test }) => test === path)
  const unnamed = leftOut.filter((file) => !isNamed(file))
  return unnamed.length > 0 ? [...parts, leftOutText(unnamed)] : parts
}

function adviceInRun(step: string, { failures, knowsRequest }: PromptContext): string {
  const isEarlierStep = (owner: string) => owner !== step && owner !== suiteOwner
  return [
    runWording.advice,
    knowsRequest ? runWording.oldTest : runWording.oldTestInBrief,
    ...(failures.some((failure) => isEarlierStep(failure.step)) ? [runWording.earlierCheck] : []),
    runWording.noWeakening,
  ].join(' ')
}
