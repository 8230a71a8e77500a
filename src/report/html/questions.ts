// The questions of `tieoff ask`, with a button for each reply.

import { type StepQuestion, seenQuestion } from '../../ask/index.js'
import { type Answer, requestWithoutAnswers } from '../../plan/index.js'
import type { Question } from '../../store/index.js'
import { clip, safeName } from '../../support/index.js'
import { outcomeLines } from '../model/behaviour/excerpts.js'
import type { Settlement } from '../model/needs.js'
import { actionForm, button, resultLine, textBox } from './controls.js'
import { disclosure, type Html, type HtmlContent, html, prose, section } from './markup.js'
import { quoteView, settlementView } from './need-card.js'

type Asked = Omit<Question, 'step' | 'today'>

const longestOpenRequest = 400

/** For a page with no run. */
export function questionsSection(questions: StepQuestion[]): HtmlContent {
  const lead = 'The examiner found these points open. The result that you choose becomes a check in the plan.'
  const done = html`<p class="notice verified" id="all-answered">No question is open, and your answers are in the plan. Start the night with <code>tieoff run</code>.</p>`
  const cards = html`<div class="needs">${questions.map(askedCard)}</div>${questions.every(({ answer }) => answer) && done}`
  return questions.length > 0 && section('asked', 'Questions before the work', lead, cards)
}

/** An answered question stays, so that the next card does not slide under the pointer. */
export function askedCard({ step, question, answer }: StepQuestion): Html {
  const { id, text, command, today, options } = question
  const request = requestWithoutAnswers(step.request).trim()
  const quoted = quoteView('The request', prose(request))
  const outcomes = options.map((option, index) =>
    outcomeView(`Option ${index + 1}${option === today ? ' (as today)' : ''}`, option),
  )
  return html`<article class="need ${answer ? 'pending decided' : 'no-regressions'}" id="need-ask-${safeName(id)}" data-seen="${seenQuestion(question)}" tabindex="-1">
    <header><span class="pill">${answer ? 'Question' : 'Open question'}</span> <h3><span class="quiet">Step ${step.id}</span> ${prose(text)}</h3> ${step.foundation && html`<span class="quiet">A foundation</span>`}</header>
    <div class="evidence">
      ${request.length > longestOpenRequest ? disclosure(clip(request, 100), quoted) : quoted}
      <pre>$ ${outcomeLines(command).join('\n')}</pre>
      <dl class="outcomes">${outcomeView('Today', today)}${outcomes}</dl>
    </div>
    <footer>${answer ? settlementView(settlementOf(answer)) : replyForms(question)}${resultLine}</footer>
  </article>`
}

function settlementOf({ outcomes, words }: Answer): Settlement {
  if (outcomes.length === 0) return { label: 'Answered', words, next: 'The agent is told so. It is no check.' }
  return { label: 'It must give', words: clip(outcomes.join(' or '), 200), next: 'That is now a check in the plan.' }
}

function outcomeView(label: string, text: string): Html {
  return html`<div><dt>${label}</dt><dd><pre>${outcomeLines(text).join('\n')}</pre></dd></div>`
}

export function replyForms(question: Asked, words?: string | null): Html {
  const fields = { action: 'reply', id: question.id, seen: seenQuestion(question, words) } as const
  const options = question.options.map((_, index) => {
    const number = String(index + 1)
    return html`${button(`Option ${number}`, { key: number, sends: ['reply', number] })} `
  })
  const own = html`${textBox('The whole result that the input must give, or what you want in words')}
    ${button('Expect this result', { sends: ['reply', 'expect'] })}
    ${button('Tell the agent, with no check', { sends: ['reply', 'words'] })}`
  return html`${actionForm(fields, [options, button('Any option', { sends: ['reply', 'any'] })])}
    ${disclosure('Something else', actionForm(fields, own))}`
}
