import {
  type AskSummary,
  type ExperimentDesign,
  labelClaims,
  probeRecall,
  type ReviewDesign,
  runReview,
} from '../../../bench/index.js'
import {
  analyse,
  type BenchResults,
  exportRows,
  measureReviewers,
  readClaimLabels,
  readStudy,
} from '../../../measures/index.js'
import { plainText } from '../../../support/index.js'
import { type SandboxOption, sandboxChoiceOf } from '../../flags/agent.js'
import { askedText, claimsText, recallText, reviewText } from '../../terminal/experiment-text.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

interface AskingOptions extends OutputOptions, SandboxOption, Omit<ReviewDesign, 'agent'> {
  agent?: string
  agentCmd?: string
  model?: string
  name?: string
  timeout?: number
  allowHost?: string[]
}

export async function review(folder: string, options: AskingOptions, args: string[]): Promise<number> {
  const run = await withQuietProgress((progress) => runReview(folder, designOf(options, args), progress))
  const { review: stored, ...asked } = run
  const [items, reviewers] = [stored.items.length, measureReviewers(stored)]
  return printAnswers(options, asked, { items, reviewers }, () => reviewText(items, reviewers))
}

export async function recall(folder: string, options: OutputOptions): Promise<void> {
  await withQuietProgress((progress) => probeRecall(folder, progress))
  const results = exportAndAnalyse(folder)
  printResult(options, results, () => recallText(results))
}

export async function claims(folder: string, options: AskingOptions, args: string[]): Promise<number> {
  const asked = await withQuietProgress((progress) => labelClaims(folder, designOf(options, args), progress))
  const results = options.dryRun ? analyse(readStudy(folder)) : exportAndAnalyse(folder)
  const labeller = readClaimLabels(folder)?.labeller ?? null
  return printAnswers(options, asked, { ...results, labeller }, () => claimsText(results, labeller))
}

function designOf(options: AskingOptions, args: string[]): ExperimentDesign {
  const { agent, agentCmd: command, model, name, timeout: timeoutMs, allowHost: hosts } = options
  return {
    ...options,
    ...sandboxChoiceOf(options),
    agent: { agent, command, name, models: model ? [model] : [], args, hosts, timeoutMs },
  }
}

/** The rows are exported again, so that they gain the experiment's columns. */
function exportAndAnalyse(folder: string): BenchResults {
  const study = readStudy(folder)
  exportRows(folder, study.rows)
  return analyse(study)
}

function printAnswers(options: AskingOptions, asked: AskSummary, data: object, text: () => string): number {
  const isAllUnanswered = asked.asked > 0 && asked.unanswered === asked.asked
  const stopped =
    asked.stopped ??
    (isAllUnanswered ? 'No answer ended as the prompt asked. Check the agent, then repeat the command.' : undefined)
  const lead = askedText(asked, options.dryRun)
  printResult(options, { ...data, ...asked, stopped }, () => (options.dryRun ? lead : `${text()}\n\n${lead}`))
  if (stopped) process.stderr.write(`${plainText(stopped)}\n`)
  return stopped ? exitCodes.error : exitCodes.passed
}
