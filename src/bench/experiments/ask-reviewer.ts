import pLimit from 'p-limit'
import { formatCost, type ProgressOptions } from '../../engine/index.js'
import { requireSandboxOnMachine } from '../../sandbox/index.js'
import { addUsage, type Benchmark, type Store, stateFolder, type TreeId, type Usage } from '../../store/index.js'
import { InputError, Interrupted, isOperationalError, messageOf } from '../../support/index.js'
import { resolveUserPaths } from '../attempt/hidden-paths.js'
import { type AgentConfig, inspectAgent, withGranted } from '../config/agents.js'
import type { AgentDesign, Design } from '../config/design.js'
import { ReviewerEnvironments } from './reviewer-environments.js'

/** Who is asked about a finished benchmark, and within what bounds. */
export interface ExperimentDesign extends Pick<Design, 'jobs' | 'budget' | 'hide' | 'lend' | 'noSandbox'> {
  agent: AgentDesign
  dryRun?: boolean
}

export type Reviewer = AgentConfig & Required<Pick<AgentConfig, 'agent'>>

export interface ReviewerContext extends ProgressOptions, ExperimentDesign {
  folder: string
  benchmark: Benchmark
  store: Store
  reviewer: Reviewer
}

export interface ReviewerQuestion {
  chain: string
  step: string
  tree?: TreeId
  prompt(): Promise<string> | string
  /** Stores an answer, and tells whether it was in the form that the prompt asked for. */
  take(text: string): boolean
}

/** What came of asking. Questions that were answered by an earlier command are not counted. */
export interface AskSummary {
  questions: number
  asked: number
  unanswered: number
  usage: Usage
  /** Why it stopped early, if it did. */
  stopped?: string
}

export async function loadReviewer(context: ExperimentDesign): Promise<Reviewer> {
  const { agent: design, hide, lend } = context
  if ((design.agent ?? design.command) === undefined) throw new InputError('Name an agent with --agent or --agent-cmd.')
  const granted = resolveUserPaths(lend)
  resolveUserPaths(hide)
  const [agentConfig] = await inspectAgent(design, context)
  if (!agentConfig?.agent)
    throw new InputError(`${design.agent} cannot answer questions. Name a coding agent, or use --agent-cmd.`)
  if (!context.dryRun) await requireSandboxOnMachine(stateFolder(), context)
  return { ...withGranted(agentConfig, granted), agent: agentConfig.agent }
}

export const reviewerIdentity = ({ record, model, scripted }: Reviewer) => ({ agent: record.name, model, scripted })

/** Asks each question in a new conversation, until trouble or the budget stops it. */
export async function askReviewer(context: ReviewerContext, questions: ReviewerQuestion[]): Promise<AskSummary> {
  const outcome: AskSummary = { questions: questions.length, asked: 0, unanswered: 0, usage: {} }
  if (context.dryRun || questions.length === 0) return outcome
  const seats = new ReviewerEnvironments(context)
  const askOne = async (question: ReviewerQuestion) => {
    outcome.stopped ??= budgetObjection(context.budget, outcome.usage)
    if (outcome.stopped) return
    try {
      const { text, usage } = await seats.ask(question, await question.prompt())
      outcome.usage = addUsage(outcome.usage, usage)
      outcome.unanswered += Number(!question.take(text))
      context.onProgress?.({ type: 'doing', activity: `${++outcome.asked} of ${questions.length} questions answered` })
    } catch (error) {
      const cause = error instanceof Interrupted ? 'Stopped on request.' : messageOf(error)
      outcome.stopped ??= `${cause}\nThe answers so far are saved. Repeat the command to go on.`
      if (!isOperationalError(error)) throw error
    }
  }
  try {
    await seats.open(new Set(questions.map(({ chain }) => chain)))
    await pLimit(context.jobs ?? 1).map(questions, askOne)
    return outcome
  } finally {
    seats.close()
  }
}

function budgetObjection(budget: number | undefined, { cost, output }: Usage): string | undefined {
  if (budget === undefined) return undefined
  if (cost === undefined && output !== undefined)
    return 'The agent reports tokens but no cost, so --budget cannot be kept. Leave it out.'
  if ((cost ?? 0) < budget) return undefined
  return `The budget of ${formatCost(budget)} is spent. Repeat the command to spend as much again.`
}
