import { answerQuestion, isQuestionId, type Reply } from '../../../ask/index.js'
import { InputError } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { answerLine, resumeAdvice } from '../../terminal/questions/answer-text.js'
import { answerAgent } from '../run/decide.js'

interface Options extends OutputOptions {
  option?: number
  any?: true
  expect?: string
  text?: string
  plan?: string
  run?: string
  seen?: string
}

export async function answer(id: string, options: Options): Promise<void> {
  const reply = replyOf(options)
  const cwd = process.cwd()
  if ('text' in reply && !(await isQuestionId(cwd, id, options))) return answerAgent(id, { ...options, ...reply })
  const saved = await answerQuestion(cwd, id, reply, options, options.seen)
  const lines = [
    answerLine(saved),
    ...(saved.run ? [`${await resumeAdvice(saved.run)} to grade step ${saved.step} again with this answer.`] : []),
  ]
  printResult(options, saved, () => lines.join('\n'))
}

function replyOf({ option, any, expect, text }: Options): Reply {
  const given: (Reply | false)[] = [
    option !== undefined && { option },
    any !== undefined && { any },
    expect !== undefined && { expect },
    text !== undefined && { text },
  ]
  const [reply, other] = given.filter((each) => each !== false)
  if (!reply || other) throw new InputError('Give exactly one of --option N, --any, --expect TEXT and --text WORDS.')
  return reply
}
