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
 * rules pass over more, since a finished piece of work often ends with an offer.
 */
export function findQuestion(message: string, { hasChanged, mayHaveLogs }: QuestionSetting): string | undefined {
  const paragraphs = splitParagraphs(message)
  const sentences = sentencesOf(paragraphs.filter(isProse))
  const asking = findMarked(paragraphs) ?? (hasChanged ? findAfterWork(sentences) : findWithoutWork(sentences))
  if (!asking) return undefined
  const start = mayHaveLogs ? findEndOfLogs(paragraphs, asking.paragraph) : 0
  const text = message.split('\n').slice(start).join('\n')
  return clipMiddle(text.replace(phrases.markerAsWritten, '').trim(), longestQuestion) || undefined
}

function sentencesOf(paragraphs: Paragraph[]): Sentence[] {
  return paragraphs.flatMap((paragraph) =>
    splitSentences(plainWords(paragraph.text)).map((words) => ({ words, paragraph })),
  )
}

/** In a quotation, a log or code, the marker counts only as the first word, where an agent has set its question off. */
function findMarked(paragraphs: Paragraph[]): Sentence | undefined {
  const unfenced = paragraphs.filter(({ kind, text }) => kind !== 'code' || !/^\s*(```|~~~)/.test(text))
  const own = unfenced.filter((each, index) => isProse(each) || unfenced[index - 1]?.kind !== each.kind)
  // The brief has the marker in backticks, and an agent may copy those.
  const sentences = sentencesOf(own.map((each) => ({ ...each, text: each.text.replace(/^`(QUESTION:)`/, '$1') })))
  return sentences.find(({ words }, index) => {
    if (!phrases.marker.test(words)) return false
    const question = words.replace(phrases.marker, '').trim() || sentences[index + 1]?.words
    return question === undefined ? words.endsWith(':') : !phrases.none.test(question)
  })
}

function findWithoutWork(sentences: Sentence[]): Sentence | undefined {
  const isSettled =
    says(sentences, phrases.declaresDone) ||
    says(sentences, phrases.needsNoChange) ||
    claimsDone(statementsOf(sentences).join('\n'))
  const asks = findAsks(sentences)
  const isOpen = !isSettled || mentions(sentences, phrases.hasStopped)
  return findNeed(sentences) ?? (isOpen ? asks[0] : withoutOffers(asks, sentences)[0])
}

/** What is more than an offer counts, unless the message shows that the work stands. */
function findAfterWork(sentences: Sentence[]): Sentence | undefined {
  const asks = findAsks(sentences).filter((ask) => phrases.english.test(ask.words) && !isOfProduct(ask, sentences))
  const sure = findNeed(sentences) ?? asks.find(({ words }) => phrases.hasStopped.test(words))
  if (sure) return sure
  const real = withoutOffers(asks, sentences)
  if (mentions(sentences, phrases.hasStopped)) return seemsFinished(sentences) ? real[0] : asks[0]
  if (says(sentences, phrases.declaresDone)) return undefined
  if (mentions(sentences, phrases.hasWorkLeft)) return real[0]
  if (mentions(sentences, phrases.decidedItself)) return undefined
  if (says(sentences, phrases.hasDoubt)) return real[0]
  return real.find(({ words }) => phrases.wantsMoreThanYes.test(words) || phrases.goAhead.test(words))
}

function seemsFinished(sentences: Sentence[]): boolean {
  return says(sentences, phrases.declaresDone) || says(sentences, phrases.testsPass)
}

function withoutOffers(asks: Sentence[], sentences: Sentence[]): Sentence[] {
  const isFinished = seemsFinished(sentences)
  return asks.filter(({ words }) =>
    isFinished
      ? !phrases.offer.test(words) && !phrases.whatNext.test(words)
      : !phrases.offer.test(words) || phrases.goAhead.test(words),
  )
}

/** The text of a dialog, or an item under "Added these entries to the FAQ:". */
function isOfProduct(ask: Sentence, sentences: Sentence[]): boolean {
  if (phrases.reportedQuestion.test(ask.words)) return true
  if (ask.paragraph.kind !== 'item') return false
  const lead = sentences.slice(0, sentences.indexOf(ask)).findLast(({ paragraph }) => paragraph.kind !== 'item')
  const leadWords = lead?.words ?? ''
  return leadWords.endsWith(':') && !phrases.leadsQuestions.test(leadWords)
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
  const before = paragraphs.filter(({ line }) => line < asking.line)
  const lastLog = before.findLastIndex(({ kind, text }) => {
    const endsLikeProse = /(?<!\.\.)[.:!?。！？؟|][*_)`]*$|^\*\*.*\*\*$/u.test(text)
    return kind === 'log' || (kind === 'text' && !endsLikeProse && text.split(' ').length < 12)
  })
  return paragraphs[lastLog + 1]?.line ?? 0
}
