import { type AskedPlan, answerQuestion, askPlan, readPlanQuestions, summarizeAsking } from '../../../ask/index.js'
import { findPlan } from '../../../project/index.js'
import { flagsOf, type RunOptions } from '../../flags/run-options.js'
import { exitCodes, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'
import {
  closingLines,
  examinationLines,
  printedQuestion,
  unexaminedLines,
} from '../../terminal/questions/asking-text.js'
import { promptForAnswers } from '../../terminal/questions/prompt.js'

type Options = RunOptions & { jobs?: number }

export async function ask(path: string | undefined, options: Options, agentArgs: string[]): Promise<number> {
  const cwd = process.cwd()
  const { root, plan } = await findPlan(cwd, path)
  const flags = { ...flagsOf(options, agentArgs), jobs: options.jobs }
  const asked = await withQuietProgress((progress) => askPlan(root, plan, flags, progress))
  if (options.json) {
    printLines(process.stderr, unexaminedLines(asked))
    printResult(options, summarizeAsking(asked), String)
    return exitCodeOf(asked)
  }
  printLines(process.stdout, examinationLines(asked))
  if (asked.open.length === 0 || !process.stdin.isTTY || !process.stdout.isTTY) {
    const questions = asked.open.flatMap((question) => printedQuestion(question, path))
    printLines(process.stdout, [...questions, ...(await closingLines(asked, path, []))])
    return exitCodeOf(asked)
  }
  const saved = await promptForAnswers(asked.open, (id, reply) => answerQuestion(cwd, id, reply, { plan: plan.path }))
  const left = { ...asked, ...readPlanQuestions(root, (await findPlan(cwd, plan.path)).plan, asked.merged) }
  printLines(process.stdout, await closingLines(left, path, saved))
  return exitCodeOf(left)
}

function exitCodeOf({ open, unexamined }: AskedPlan): number {
  if (open.length > 0) return exitCodes.waiting
  return unexamined.length > 0 ? exitCodes.error : exitCodes.passed
}

function printLines(stream: NodeJS.WriteStream, lines: string[]): void {
  stream.write(lines.map((line) => `${line}\n`).join(''))
}
