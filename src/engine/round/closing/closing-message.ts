import type { EventOf, SecretMask } from '../../../store/index.js'
import { clipStart, oneLine, plainText } from '../../../support/index.js'
import { claimsDone } from '../claims.js'
import { findAssumptions } from './assumptions.js'
import { findQuestion, type QuestionSetting } from './questions.js'

const longestClaim = 4000

type RoundEnded = EventOf<'round-ended'>
export type ClosingMessage = Pick<RoundEnded, 'claim' | 'ending' | 'claimedDone' | 'question' | 'assumptions'>

export interface EndedTurn extends QuestionSetting {
  message: string
  ending: RoundEnded['ending']
  /** What the agent last put to a tool for asking the user, and did no work after. */
  asked?: string
  prompt: string
  /** Only then are questions and assumptions read. */
  hasPerson?: boolean
}

/** An agent's last message as the journal keeps it, and what rules read from it. */
export function readClosingMessage(turn: EndedTurn, mask: SecretMask): ClosingMessage {
  const { ending, hasPerson, asked } = turn
  const clean = (text: string) => mask(plainText(text))
  const message = clean(turn.message)
  const claim = clipStart(message, longestClaim)
  const isInOrder = ending === 'finished' || ending === 'hung'
  if (!hasPerson) return { claim, ending, claimedDone: isInOrder && claimsDone(claim) }

  const own = withoutEcho(message, clean(turn.prompt))
  const question = isInOrder ? findQuestion(asked ? `${own}\n\nQuestion: ${clean(asked)}` : own, turn) : undefined
  const claimedDone = isInOrder && question === undefined && claimsDone(clipStart(own, longestClaim))
  const assumptions = findAssumptions(own)
  return { claim, ending, claimedDone, question, assumptions: assumptions.length > 0 ? assumptions : undefined }
}

/** A command may print its prompt: whole, on one line, or only its start or its end. */
function withoutEcho(message: string, prompt: string): string {
  const prompted = prompt.split('\n').flatMap((line) => line.trim() || [])
  if (prompted.length === 0) return message
  const lines = message.replaceAll(prompt.trim(), '').replaceAll(oneLine(prompt), '').split('\n')
  const hasEcho = lines.some((line) => [prompted[0], prompted.at(-1)].includes(line.trim()))
  const echoes = new Set(hasEcho ? prompted : [])
  return lines.filter((line) => !echoes.has(line.trim())).join('\n')
}
