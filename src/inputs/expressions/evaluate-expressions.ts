import { randomUUID } from 'node:crypto'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ExecContext } from '../../runners/index.js'
import { groupBy, removePath } from '../../support/index.js'
import type { InputExit } from '../outcome.js'
import { type Evaluator, evaluators } from './evaluators.js'
import type { Expression } from './expression.js'
import { MarkedStream } from './marked-stream.js'

interface EvaluationOptions {
  env: Record<string, string>
  limitMsEach: number
}

/** Evaluates expressions, those of one language in one process. None sees the state that another has left in a module. */
export async function evaluateExpressions(
  execContext: ExecContext,
  expressions: Expression[],
  options: EvaluationOptions,
): Promise<InputExit[]> {
  const exits: InputExit[] = []
  for (const [language, entries] of groupBy([...expressions.entries()], ([, each]) => each.language)) {
    const own = entries.map(([, each]) => each)
    const results = await evaluateWith(evaluators[language], execContext, own, options)
    for (const [at, [index]] of entries.entries()) exits[index] = results[at] as InputExit
  }
  return exits
}

async function evaluateWith(
  evaluator: Evaluator,
  execContext: ExecContext,
  expressions: Expression[],
  options: EvaluationOptions,
): Promise<InputExit[]> {
  const exits: InputExit[] = []
  // A process that is cut short is followed by another, for the expressions that are left.
  while (exits.length < expressions.length) {
    const folder = mkdtempSync(join(execContext.scratch, 'expressions-'))
    try {
      exits.push(...(await runEvaluator(evaluator, execContext, folder, expressions.slice(exits.length), options)))
    } finally {
      removePath(folder)
    }
  }
  return exits
}

/** Gives the exits of the first expressions, and of at least one. */
async function runEvaluator(
  evaluator: Evaluator,
  execContext: ExecContext,
  folder: string,
  expressions: Expression[],
  { env, limitMsEach }: EvaluationOptions,
): Promise<InputExit[]> {
  const mark = `tieoff-${randomUUID()}`
  const job = join(folder, 'job.json')
  const prepared = expressions.map(({ module, source }) => ({ module, source: evaluator.prepareSource(source) }))
  evaluator.install(folder)
  writeFileSync(job, JSON.stringify({ mark, limitMs: limitMsEach, expressions: prepared }))

  const streams = { stdout: new MarkedStream(mark), stderr: new MarkedStream(mark) }
  const exit = await execContext.exec([...evaluator.argv(folder), job], {
    env: { ...env, ...evaluator.env({ ...execContext.env, ...env }) },
    onOutput: (text, stream) => streams[stream].add(text),
  })
  const { stdout, stderr } = streams
  // Only the first expression of a process is blamed for its end. A later one may have had too little time.
  if (stdout.ended.length === 0)
    return [{ stdout: stdout.rest, stderr: stderr.rest, ...(!exit.ended && { code: exit.code || 1 }) }]
  return stdout.ended.slice(0, expressions.length).map(({ text, word }, at) => ({
    stdout: text,
    stderr: stderr.ended[at]?.text ?? '',
    ...(/^\d+$/.test(word) && { code: Number(word) }),
  }))
}
