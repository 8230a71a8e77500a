import { resolve } from 'node:path'
import { findPlan } from '../../../project/index.js'
import { failureLines, paint, statusMark, styleFor, verificationFindings } from '../../../report/index.js'
import { summarizeVerification, verifyStep } from '../../../run/index.js'
import { findingsFile } from '../../../store/index.js'
import { oneLine, writeJson } from '../../../support/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

export async function verify(
  typed: string,
  options: OutputOptions & { plan?: string; from?: string; out?: string; unapproved?: boolean },
): Promise<number> {
  const { root, plan } = await findPlan(process.cwd(), options.plan)
  const asked = { from: options.from, isUnapproved: options.unapproved }
  const verification = await withQuietProgress((progress) => verifyStep(root, plan, typed, asked, progress))
  const { step, status, verdict, tasks } = verification
  if (options.out !== undefined) writeJson(resolve(options.out, findingsFile), verificationFindings(verification))
  const { failures, notes } = verdict
  const style = styleFor(process.stdout)
  const meaning = {
    verified: [],
    failed: failureLines(failures, style, 20, 8),
    waiting: tasks.map((task) => `  The checks pass. Still for a person: ${oneLine(task)}`),
    'no-regressions': [
      `  Nothing is newly broken, but none of the step's checks failed at ${options.from ?? 'HEAD'}. If the work is committed, give --from.`,
    ],
  }[status]
  const lines = [
    `${statusMark(status, style)} ${paint(status, `Step ${step}: ${status}`, style)}`,
    ...meaning,
    ...notes.map((note) => `  ${oneLine(note)}`),
  ]
  printResult(options, summarizeVerification(verification), () => lines.join('\n'))
  return status === 'failed' || status === 'waiting' ? exitCodes[status] : exitCodes.passed
}
