import { z } from 'zod'
import { codeSpan, oneLine } from '../../../support/index.js'
import type { CheckKind } from '../check-kind.js'

const schema = z.object({
  kind: z.literal('example'),
  question: z.string().optional(),
  command: z.string(),
  outcomes: z.array(z.string()).min(1),
})

const inOneSpan = (text: string) => (text ? codeSpan(text.replaceAll('\n', ' ⏎ ')) : 'no output')

/** An input that must give one of the outcomes that a person chose. It comes from an answer, and never from a cell. */
export const exampleKind: CheckKind<z.infer<typeof schema>> = {
  schema,
  write: ({ command, outcomes }) => `${inOneSpan(command)} → ${outcomes.map(inOneSpan).join(' or ')}`,
  name: ({ command }) => oneLine(command),
  judgedBy: 'runner',
  // The plan gives the output, so no script of the project's decides it, and it has no `decidingCommands`.
  commands: ({ command }) => [command],
  isRerunToVerify: true,
  isCacheable: true,
}
