// A change or an open question, as every format draws it.

import { seenQuestion, seenResult } from '../../../ask/index.js'
import { oneLine } from '../../../support/index.js'
import type { RunCommands, SuggestedCommand } from '../commands.js'
import type { ExaminerQuestion } from './examiner-questions.js'
import type { BehaviourChange } from './step-behaviour.js'
import type { Surprise } from './surprise.js'

/** One input with some outcomes, and what a person can do about it. */
export interface InputCard {
  id: string
  step: string
  /** The status whose colour it takes. */
  tone: 'failed' | 'waiting' | 'pending'
  heading: string
  /** The heading without the step's name. */
  summary: string
  /** The examiner's or a person's own words. */
  quotes: { label: string; text: string }[]
  command: string
  outcomes: { label: string; text: string; isCurrent: boolean }[]
  notes: string[]
  commands: SuggestedCommand[]
}

const headings: Record<Surprise, string> = {
  'now-fails': 'changed a probe that worked, and now fails',
  'earlier-step': '',
  unexpected: 'changed a probe that was expected to stay the same',
  unpredicted: 'changed a probe',
  expected: 'changed a probe, as expected',
  'now-works': 'changed a probe that failed, and now works',
}

/** Without `commands`, none is offered. */
export function changeCard(step: string, change: BehaviourChange, commands?: RunCommands): InputCard {
  const { id, command, before, after, surprise, probeOf, questionId, whyUnusable, isAnswered } = change
  const isBroken = surprise === 'now-fails'
  const earlier = `changed ${questionId ? 'an open question' : 'a probe'} of step ${probeOf}${isBroken ? ', which now fails' : ''}`
  const offered = commands && !isAnswered && whyUnusable === null
  const summary = oneLine(probeOf === null ? headings[surprise] : earlier)
  return {
    id,
    step,
    tone: isBroken ? 'failed' : surprise === 'expected' || surprise === 'now-works' ? 'pending' : 'waiting',
    heading: `Step ${oneLine(step)} ${summary}`,
    summary,
    quotes: [],
    command,
    outcomes: [
      { label: 'before', text: before, isCurrent: false },
      { label: 'after', text: after, isCurrent: true },
    ],
    notes: [...unusableNotes(whyUnusable), ...(isAnswered ? ['The plan has your answer for it.'] : [])],
    commands: offered
      ? [
          { command: commands.forResult('pin', id, seenResult(change)), note: 'keep the new result' },
          { command: commands.forResult('pin', id, seenResult(change), '--before'), note: 'have the old one back' },
        ]
      : [],
  }
}

/** For a question whose input has run on its step's work. */
export function questionCard(step: string, question: ExaminerQuestion, commands?: RunCommands): InputCard {
  const { id, text, command, options, words, gives, option, changedBy, whyUnusable } = question
  const outcomes = options.map((text, index) => ({
    label: `option ${index + 1}`,
    text,
    isCurrent: index + 1 === option,
  }))
  const isOption = option !== null && options[option - 1] === gives
  const given = isOption ? [] : [{ label: 'the code', text: gives ?? '', isCurrent: true }]
  const since = changedBy === null ? '' : `, since step ${oneLine(changedBy)} changed the result`
  const result = `The code gives ${option === null ? 'none of the options' : `option ${option}`}${since}.`
  const other = options.length === 2 && option !== null ? String(3 - option) : 'N'
  const summary = `has ${words === null ? 'an open question' : 'an answer in words, which is no check'}`
  const seenGiven = seenResult({ command, after: gives ?? '' })
  const confirm = commands && { command: commands.forResult('pin', id, seenGiven), note: 'confirm that' }
  const reject = commands && {
    command: commands.forResult('answer', id, seenQuestion(question), `--option ${other}`),
    note: 'or reject it',
  }
  return {
    id,
    step,
    tone: 'waiting',
    heading: `Step ${oneLine(step)} ${summary}`,
    summary,
    quotes: [{ label: 'The examiner asks', text }, ...(words === null ? [] : [{ label: 'You said', text: words }])],
    command,
    outcomes: [...outcomes, ...given],
    notes: [result, ...unusableNotes(whyUnusable)],
    commands: [whyUnusable === null && confirm, reject].flatMap((suggested) => suggested || []),
  }
}

function unusableNotes(reason: string | null): string[] {
  return reason === null ? [] : [`The result cannot be pinned, because it ${oneLine(reason).replace(/\.$/, '')}.`]
}
