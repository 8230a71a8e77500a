import pLimit from 'p-limit'
import { formatCost } from '../../engine/index.js'
import { requireSandboxOnMachine } from '../../sandbox/index.js'
import { addUsage, stateFolder, type TreeId, type Usage } from '../../store/index.js'
import { InputError, Interrupted, isOperationalError, messageOf } from '../../support/index.js'
import { resolveUserPaths } from '../attempt/hidden-paths.js'
import { inspectAgent, withGranted } from '../config/agents.js'
import type { AgentDesign, Design } from '../config/design.js'
import { type Reviewer, type ReviewerContext, ReviewerEnvironments } from './reviewer-environments.js'

/** Who is asked about a finished benchmark, and within what limits. */
export interface ExperimentDesign extends Pick<Design, 'jobs' | 'budget' | 'hide' | 'lend' | 'noSandbox'> {
  agent: AgentDesign
  dryRun?: boolean
}

export interface ReviewerQuestion {
  chain: string
  step: string
  tree?: TreeId
  prompt(): Promise<string> | string
  /** Stores an answer, and tells whether it was in the form that the prompt asked for. */
  saveAnswer(text: string): boolean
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

export async function loadReviewer(design: ExperimentDesign): Promise<Reviewer> {
  const { agent, hide, lend } = design
  if ((agent.agent ?? agent.command) === undefined) throw new InputError('Name an agent with --agent or --agent-cmd.')
  const granted = resolveUserPaths(lend)
  resolveUserPaths(hide)
  const [agentConfig] = await inspectAgent(agent, design)
  if (!agentConfig?.agent)
    throw new InputError(`${agent.agent} cannot answer questions. Name a coding agent, or use --agent-cmd.`)
  if (!design.dryRun) await requireSandboxOnMachine(stateFolder(), design)
  return { ...withGranted(agentConfig, granted), agent: agentConfig.agent }
}

export const reviewerIdentity = ({ record, model, scripted }: Reviewer) => ({ agent: record.name, model, scripted })

/** Asks each question in a new conversation, until an error or the budget stops it. */
export async function askReviewer(
  context: ReviewerContext & ExperimentDesign,
  questions: ReviewerQuestion[],
): Promise<AskSummary> {
  const summary: AskSummary = { questions: questions.length, asked: 0, unanswered: 0, usage: {} }
  if (context.dryRun || questions.length === 0) return summary
  using environments = new ReviewerEnvironments(context)
  const askOne = async (question: ReviewerQuestion) => {
    summary.stopped ??= budgetStopReason(context.budget, summary.usage)
    if (summary.stopped) return
    try {
      const { text, usage } = await environments.ask(question, await question.prompt())
      summary.usage = addUsage(summary.usage, usage)
      summary.unanswered += Number(!question.saveAnswer(text))
      context.onProgress?.({ type: 'doing', activity: `${++summary.asked} of ${questions.length} questions answered` })
    } catch (error) {
      const cause = error instanceof Interrupted ? 'Stopped on request.' : messageOf(error)
      summary.stopped ??= `${cause}\nThe answers so far are saved. Repeat the command to go on.`
      if (!isOperationalError(error)) throw error
    }
  }
  await environments.open(new Set(questions.map(({ chain }) => chain)))
  await pLimit(context.jobs ?? 1).map(questions, askOne)
  return summary
}

function budgetStopReason(budget: number | undefined, { cost, output }: Usage): string | undefined {
  if (budget === undefined) return undefined
  if (cost === undefined && output !== undefined)
    return 'The agent reports tokens but no cost, so --budget cannot be kept. Leave it out.'
  if ((cost ?? 0) < budget) return undefined
  return `The budget of ${formatCost(budget)} is spent. Repeat the command to spend as much again.`
}
