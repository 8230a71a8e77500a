import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import pLimit from 'p-limit'
import { askAgent, formatCost, type ProgressOptions } from '../../engine/index.js'
import { chooseLimits, createProjectMask } from '../../project/index.js'
import { requireSandboxOnMachine } from '../../sandbox/index.js'
import { addUsage, type Benchmark, type Store, stateFolder, type TreeId, type Usage } from '../../store/index.js'
import { InputError, Interrupted, isOperationalError, messageOf } from '../../support/index.js'
import { type AttemptEnvironment, openAttemptEnvironment, withoutSetup } from '../attempt/attempt-environment.js'
import { findHiddenPaths, resolveUserPaths } from '../attempt/hidden-paths.js'
import { type AgentConfig, agentFlags, inspectAgent, withGranted } from '../config/agents.js'
import { type LoadedChain, loadChain } from '../config/chains.js'
import type { AgentDesign, Design } from '../config/design.js'

type Reviewer = AgentConfig & Required<Pick<AgentConfig, 'agent'>>

interface ReviewerContext extends ProgressOptions, ExperimentDesign {
  folder: string
  benchmark: Benchmark
  store: Store
  reviewer: Reviewer
}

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
export async function askReviewer(context: ReviewerContext, questions: ReviewerQuestion[]): Promise<AskSummary> {
  const summary: AskSummary = { questions: questions.length, asked: 0, unanswered: 0, usage: {} }
  if (context.dryRun || questions.length === 0) return summary
  const opened: ReviewerEnvironments = new Map()
  const askOne = async (question: ReviewerQuestion) => {
    summary.stopped ??= budgetStopReason(context.budget, summary.usage)
    if (summary.stopped) return
    try {
      const { text, usage } = await ask(context, opened, question)
      summary.usage = addUsage(summary.usage, usage)
      summary.unanswered += Number(!question.saveAnswer(text))
      context.onProgress?.({ type: 'doing', activity: `${++summary.asked} of ${questions.length} questions answered` })
    } catch (error) {
      const cause = error instanceof Interrupted ? 'Stopped on request.' : messageOf(error)
      summary.stopped ??= `${cause}\nThe answers so far are saved. Repeat the command to go on.`
      if (!isOperationalError(error)) throw error
    }
  }
  try {
    await openEnvironments(context, new Set(questions.map(({ chain }) => chain)), opened)
    await pLimit(context.jobs ?? 1).map(questions, askOne)
    return summary
  } finally {
    for (const { grading } of opened.values()) grading[Symbol.dispose]()
  }
}

function budgetStopReason(budget: number | undefined, { cost, output }: Usage): string | undefined {
  if (budget === undefined) return undefined
  if (cost === undefined && output !== undefined)
    return 'The agent reports tokens but no cost, so --budget cannot be kept. Leave it out.'
  if ((cost ?? 0) < budget) return undefined
  return `The budget of ${formatCost(budget)} is spent. Repeat the command to spend as much again.`
}

/** An environment for the reviewer on each chain that it is asked about. */
type ReviewerEnvironments = Map<string, AttemptEnvironment & { chain: LoadedChain }>

/** Adds an environment for each of these chains to `opened`, sealed as the attempts were. */
async function openEnvironments(context: ReviewerContext, ids: Set<string>, opened: ReviewerEnvironments) {
  const { folder, benchmark, store, reviewer, hide, onProgress, signal } = context
  const chains = new Map<string, LoadedChain>()
  for (const { id, path = '', start, task } of benchmark.chains.filter((chain) => ids.has(chain.id))) {
    if (task) throw new InputError(`${id} is a Harbor task, and the experiments need chains of source trees.`)
    const fullPath = resolve(folder, path)
    if (!existsSync(fullPath))
      throw new InputError(`The chain ${id} is no longer at ${fullPath}. Put it back: its settings are needed.`)
    const chain = await loadChain(fullPath, store, folder)
    chains.set(id, { ...chain, start: start ?? chain.start })
  }
  const hidden = await findHiddenPaths([...chains.values()], [reviewer], { out: folder, hide })
  for (const [id, chain] of chains) {
    const roundLimitMs = chooseLimits(reviewer.design, chain.project.plan.chain.settings).timeoutMs
    const options = { store, hidden, roundLimitMs, onProgress, signal }
    opened.set(id, { chain, ...(await openAttemptEnvironment(chain, reviewer, options)) })
  }
}

/** Without a tree the workspace is empty, and nothing is installed. The answer has no secrets in it. */
async function ask({ store, reviewer }: ReviewerContext, opened: ReviewerEnvironments, question: ReviewerQuestion) {
  const { chain, agentRuntime } = opened.get(question.chain) ?? {}
  if (!chain || !agentRuntime) throw new Error(`No environment is open for ${question.chain}.`)
  const { step, tree } = question
  const { text, usage } = await askAgent(tree ? agentRuntime : withoutSetup(agentRuntime), reviewer.agent, {
    about: step,
    prompt: await question.prompt(),
    files: tree ? await store.files(tree) : new Map(),
    ignores: chain.start.ignores,
    limits: chooseLimits(reviewer.design, chain.project.plan.chain.settings),
  })
  const mask = createProjectMask(chain.project, agentFlags(reviewer.design))
  return { text: mask(text), usage }
}
