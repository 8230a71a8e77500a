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
import { withProgress } from '../../terminal/with-progress.js'

interface AskingOptions extends OutputOptions, SandboxOption, Omit<ReviewDesign, 'agent'> {
  agent?: string
  agentCmd?: string
  model?: string
  name?: string
  timeout?: number
  allowHost?: string[]
}

export async function review(folder: string, options: AskingOptions, args: string[]): Promise<number> {
  const run = await withProgress((progress) => runReview(folder, designOf(options, args), progress), { quiet: true })
  const { review: stored, ...asked } = run
  const [items, reviewers] = [stored.items.length, measureReviewers(stored)]
  return finish(options, asked, { items, reviewers }, () => reviewText(items, reviewers))
}

export async function recall(folder: string, options: OutputOptions): Promise<number> {
  await withProgress((progress) => probeRecall(folder, progress), { quiet: true })
  const results = refresh(folder)
  printResult(options, results, () => recallText(results))
  return exitCodes.passed
}

export async function claims(folder: string, options: AskingOptions, args: string[]): Promise<number> {
  const asked = await withProgress((progress) => labelClaims(folder, designOf(options, args), progress), {
    quiet: true,
  })
  const results = options.dryRun ? analyse(readStudy(folder)) : refresh(folder)
  const labeller = readClaimLabels(folder)?.labeller ?? null
  return finish(options, asked, { ...results, labeller }, () => claimsText(results, labeller))
}

function designOf(options: AskingOptions, args: string[]): ExperimentDesign {
  const { agent, agentCmd: command, model, name, timeout: timeoutMs, allowHost: hosts } = options
  return {
    ...options,
    ...sandboxChoiceOf(options),
    agent: { agent, command, name, models: model ? [model] : [], args, hosts, timeoutMs },
  }
}

/** The exports gain the experiment's columns. */
function refresh(folder: string): BenchResults {
  const study = readStudy(folder)
  exportRows(folder, study.rows)
  return analyse(study)
}

function finish(options: AskingOptions, asked: AskSummary, data: object, text: () => string): number {
  const isMute = asked.asked > 0 && asked.unanswered === asked.asked
  const stopped =
    asked.stopped ??
    (isMute ? 'No answer ended as the prompt asked. Check the agent, then repeat the command.' : undefined)
  const lead = askedText(asked, options.dryRun)
  printResult(options, { ...data, ...asked, stopped }, () => (options.dryRun ? lead : `${text()}\n\n${lead}`))
  if (stopped) process.stderr.write(`${plainText(stopped)}\n`)
  return stopped ? exitCodes.error : exitCodes.passed
}
