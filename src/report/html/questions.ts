// The open questions of `tieoff ask`, with a button for each reply.

import { type StepQuestion, seenQuestion } from '../../ask/index.js'
import { requestWithoutAnswers } from '../../plan/index.js'
import type { Question } from '../../store/index.js'
import { clip, safeName } from '../../support/index.js'
import { outcomeLines } from '../model/behaviour/excerpts.js'
import { actionForm, button, resultLine, textBox } from './controls.js'
import { disclosure, type Html, type HtmlContent, html, prose, section } from './markup.js'

type Asked = Omit<Question, 'step' | 'today'>

const longestOpenRequest = 400

/** `except` has the ids of questions that the page shows elsewhere. */
export function questionCards(questions: StepQuestion[], except: string[] = []): { card: Html; isDecided: boolean }[] {
  const shown = questions.filter(({ question }) => !except.includes(question.id))
  return shown.map((asked) => ({ card: askedCard(asked), isDecided: false }))
}

/** For a page with no run. */
export function questionsSection(questions: StepQuestion[]): HtmlContent {
  const lead = 'The examiner found these points open. The result that you choose becomes a check in the plan.'
  const cards = html`<div class="needs">${questions.map(askedCard)}</div>`
  return questions.length > 0 && section('asked', 'Questions before the work', lead, cards)
}

function askedCard({ step, question }: StepQuestion): Html {
  const { id, text, command, today, options } = question
  const request = requestWithoutAnswers(step.request).trim()
  const quoted = html`<p class="quote">${prose(request)}</p>`
  const outcomes = options.map((option, index) =>
    outcomeView(`Option ${index + 1}${option === today ? ' (as today)' : ''}`, option),
  )
  return html`<article class="need input waiting" id="need-ask-${safeName(id)}" data-seen="${seenQuestion(question)}" tabindex="-1">
    <header><h3>Step ${step.id}${step.foundation && ', a foundation'}: ${prose(text)}</h3></header>
    ${request.length > longestOpenRequest ? disclosure(clip(request, 100), quoted) : quoted}
    <dl class="outcomes">${outcomeView('Input', command)}${outcomeView('Today', today)}</dl>
    <dl class="outcomes">${outcomes}</dl>
    <footer>${replyForms(question)}</footer>
    ${resultLine}
  </article>`
}

function outcomeView(label: string, text: string): Html {
  return html`<div><dt>${label}</dt><dd><pre>${outcomeLines(text).join('\n')}</pre></dd></div>`
}

export function replyForms(question: Asked): Html {
  const fields = { action: 'reply', id: question.id, seen: seenQuestion(question) } as const
  const options = question.options.map((_, index) => {
    const number = String(index + 1)
    return html`${button(`Option ${number}`, { key: number, sends: ['reply', number] })} `
  })
  const own = html`${textBox('The whole result that the input must give, or what you want in words')}
    ${button('Expect this result', { sends: ['reply', 'expect'] })}
    ${button('Tell the agent, with no check', { sends: ['reply', 'words'] })}`
  return html`${actionForm(fields, [options, button('Any of these', { sends: ['reply', 'any'] })])}
    ${disclosure('Something else', actionForm(fields, own))}`
}
