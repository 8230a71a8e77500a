import { seenResult } from '../../ask/index.js'
import { count } from '../../support/index.js'
import { changeCard, type InputCard, questionCard } from '../model/behaviour/cards.js'
import { excerptOutcomes, outcomeLines } from '../model/behaviour/excerpts.js'
import { openQuestionCards } from '../model/behaviour/open-questions.js'
import type { BehaviourChange } from '../model/behaviour/step-behaviour.js'
import { isSurprising } from '../model/behaviour/surprise.js'
import type { InputNeed } from '../model/needs.js'
import type { StepReport } from '../model/report-model.js'
import { capitalize } from '../model/step-names.js'
import { actionForm, button, resultLine } from './controls.js'
import { disclosure, type Html, type HtmlContent, html, prose } from './markup.js'
import { commandList, needCard, quoteView } from './need-card.js'
import { replyForms } from './questions.js'
import type { RunPage } from './step-choices.js'
import { titleOf } from './step-title.js'

const room = { lines: 8, width: 110 }

/** A change in behaviour or an open question, with what the input gave. */
export function inputCard(need: InputNeed, page: RunPage): Html {
  const { card } = need
  return needCard(need, {
    id: `${need.kind}-${card.id}`,
    seen: seenOf(need),
    title: card.summary,
    evidence: [quoteView('The request', prose(titleOf(need.step))), evidenceOf(card)],
    choices: need.kind === 'change' ? changeChoices(need.step, need.change, page) : questionChoices(need, page),
  })
}

function seenOf(need: InputNeed): string {
  if (need.kind === 'change') return seenResult(need.change)
  return seenResult({ command: need.question.command, after: need.question.gives ?? '' })
}

function changeChoices(step: StepReport, change: BehaviourChange, { model, commands, controls }: RunPage): HtmlContent {
  if (!controls) return commandList(changeCard(step.id, change, commands).commands.map(capitalizeNote))
  if (change.whyUnusable !== null)
    return html`<p class="quiet">If it is wrong, <a href="#step-${step.index}">reject the step</a>.</p>`
  // Nothing should invite a person to keep a result that fails.
  const isBroken = change.surprise === 'now-fails'
  return actionForm({ action: 'pin', run: model.summary.run, id: change.id, seen: seenResult(change) }, [
    button('Reject: pin the old result', { tone: 'danger', key: 'r', sends: ['result', 'before'] }),
    button('Pin the new result', { ...(!isBroken && { tone: 'primary' }), key: 'a', sends: ['result', 'after'] }),
  ])
}

function questionChoices(need: InputNeed & { kind: 'question' }, { model, commands, controls }: RunPage): HtmlContent {
  const { step, question } = need
  if (!controls) return commandList(questionCard(step.id, question, commands).commands.map(capitalizeNote))
  const fields = { run: model.summary.run, id: question.id, seen: seenOf(need), result: 'after' }
  const confirm = button('Pin what the code gives', { tone: 'primary', key: 'a' })
  return [
    replyForms(question, question.words),
    question.whyUnusable === null && actionForm({ action: 'pin', ...fields }, confirm),
  ]
}

const capitalizeNote = <T extends { note: string }>(command: T): T => ({ ...command, note: capitalize(command.note) })

/** Every change and open question of one step. Those that have no card of their own are pinned from here. */
export function stepBehaviourView(step: StepReport, page: RunPage): HtmlContent {
  const view = (card: InputCard, choices: HtmlContent = false) =>
    html`<div class="evidence probe"><p><b>${card.heading}</b></p>${evidenceOf(card)}${choices && html`<div class="choices">${choices}${resultLine}</div>`}</div>`
  const mayPin = (change: BehaviourChange) =>
    !page.model.within && !page.model.summary.voided && !change.isAnswered && !isSurprising(change)
  const changes = step.changes.map((change) =>
    view(changeCard(step.id, change), mayPin(change) && changeChoices(step, change, page)),
  )
  const questions = openQuestionCards(step).map((card) => view(card))
  return [
    changes.length > 0 && disclosure(count(changes.length, 'changed result'), changes),
    questions.length > 0 && disclosure(count(questions.length, 'open question'), questions),
  ]
}

function evidenceOf(card: InputCard): Html {
  const texts = card.outcomes.map(({ text }) => text)
  const [excerpts, whole] = [excerptOutcomes(texts, room), texts.map(outcomeLines)]
  const isCut = excerpts.some((lines, index) => lines.join('\n') !== whole[index]?.join('\n'))
  return html`${card.quotes.map(({ label, text }) => quoteView(label, prose(text.trim())))}
    <pre>$ ${outcomeLines(card.command).join('\n')}</pre>
    ${outcomesView(card, excerpts)}
    ${isCut && disclosure('The whole outcomes', outcomesView(card, whole))}
    ${card.notes.map((note) => html`<p>${note}</p>`)}`
}

function outcomesView({ outcomes }: InputCard, shown: string[][]): Html {
  const columns = outcomes.map(
    ({ label, isCurrent }, index) =>
      html`<div${isCurrent && html` class="current"`}><dt>${capitalize(label)}</dt><dd><pre>${shown[index]?.join('\n')}</pre></dd></div>`,
  )
  return html`<dl class="outcomes">${columns}</dl>`
}
