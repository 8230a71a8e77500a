import { clipMiddle } from '../../../support/index.js'
import { claimsDone } from '../claims.js'
import { isProse, type Paragraph, plainWords, splitParagraphs, splitSentences } from './paragraphs.js'
import * as phrases from './question-phrases.js'

const longestQuestion = 32_000

export interface QuestionSetting {
  /** Whether the round changed a file. */
  hasChanged: boolean
  /** Set when the message is all that a command printed, so that it may begin with logs. */
  mayHaveLogs?: boolean
}

interface Sentence {
  words: string
  paragraph: Paragraph
}

/**
 * The question on which an agent stopped, with what it said around it. It is read by rule. After a change of files the
 * rules ask for more, since a finished piece of work often ends with an offer.
 */
export function findQuestion(message: string, { hasChanged, mayHaveLogs }: QuestionSetting): string | undefined {
  const paragraphs = splitParagraphs(message)
  const sentences = paragraphs
    .filter(isProse)
    .flatMap((paragraph) => splitSentences(plainWords(paragraph.text)).map((words) => ({ words, paragraph })))
  const asking = findMarked(sentences) ?? (hasChanged ? findAfterWork(sentences) : findWithoutWork(sentences))
  if (!asking) return undefined
  const start = mayHaveLogs ? findEndOfLogs(paragraphs, asking.paragraph) : 0
  const text = message.split('\n').slice(start).join('\n')
  return clipMiddle(text.replace(phrases.markerAsWritten, '').trim(), longestQuestion) || undefined
}

function findMarked(sentences: Sentence[]): Sentence | undefined {
  const isFirst = (index: number) => sentences[index - 1]?.paragraph !== sentences[index]?.paragraph
  return sentences.find(({ words, paragraph }, index) => {
    // The brief has the marker in backticks, and an agent may copy those.
    const isInTicks = isFirst(index) && /^`QUESTION:`/.test(paragraph.text)
    return phrases.marker.test(words) || isInTicks
  })
}

function findWithoutWork(sentences: Sentence[]): Sentence | undefined {
  const isSettled =
    says(sentences, phrases.declaresDone) ||
    says(sentences, phrases.needsNoChange) ||
    claimsDone(statementsOf(sentences).join('\n'))
  const isOffer = ({ words }: Sentence) => isSettled && phrases.offer.test(words)
  const asks = findAsks(sentences)
  const ask = mentions(sentences, phrases.hasStopped) ? asks[0] : asks.find((each) => !isOffer(each))
  return findNeed(sentences) ?? ask
}

function findAfterWork(sentences: Sentence[]): Sentence | undefined {
  const need = findNeed(sentences)
  if (need) return need
  const asks = findAsks(sentences)
  const isDone = says(sentences, phrases.declaresDone)
  const real = asks.filter(({ words }) => !phrases.offer.test(words))
  if (mentions(sentences, phrases.hasStopped)) return isDone ? real[0] : asks[0]
  if (isDone || says(sentences, phrases.decidedItself)) return undefined
  if (mentions(sentences, phrases.hasWorkLeft)) return real[0]
  const isFollowedByOptions = (ask: Sentence) =>
    sentences[sentences.indexOf(ask) + 1]?.paragraph.kind === 'item' && ask.paragraph.kind === 'text'
  return real.find((ask) => phrases.choice.test(ask.words) || isFollowedByOptions(ask))
}

/** "If you want X too, I need to know Y" is an offer. */
function findNeed(sentences: Sentence[]): Sentence | undefined {
  return sentences.find(({ words }) => phrases.needsDecision.test(words) && !/^(if|should) you\b/i.test(words))
}

/** The sentences that ask something, and that the message does not go on to answer. */
function findAsks(sentences: Sentence[]): Sentence[] {
  return sentences.filter(({ words, paragraph }, index) => {
    if (!isAsking(words) || phrases.pleasantry.test(words)) return false
    const following = sentences[index + 1]
    if (!following || isAsking(following.words)) return true
    if (phrases.explanatory.test(words)) return false
    const isOption = following.paragraph !== paragraph && following.paragraph.kind === 'item'
    return isOption || !phrases.selfAnswer.test(following.words)
  })
}

function isAsking(words: string): boolean {
  return phrases.questionMark.test(words) || phrases.askWithoutMark.test(words)
}

function statementsOf(sentences: Sentence[]): string[] {
  return sentences.map(({ words }) => words).filter((words) => !isAsking(words))
}

function mentions(sentences: Sentence[], phrase: RegExp): boolean {
  return sentences.some(({ words }) => phrase.test(words))
}

function says(sentences: Sentence[], phrase: RegExp): boolean {
  return statementsOf(sentences).some((words) => phrase.test(words))
}

/** The line at which the prose around `asking` begins. */
function findEndOfLogs(paragraphs: Paragraph[], asking: Paragraph): number {
  const before = paragraphs.slice(0, paragraphs.indexOf(asking))
  const lastLog = before.findLastIndex(({ kind, text }) => {
    const endsLikeProse = /(?<!\.\.)[.:!?。！？؟|][*_)`]*$|^\*\*.*\*\*$/u.test(text)
    return kind === 'log' || (kind === 'text' && !endsLikeProse && text.split(' ').length < 12)
  })
  return paragraphs[lastLog + 1]?.line ?? 0
}
