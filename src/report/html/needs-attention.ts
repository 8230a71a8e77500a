import { quote } from 'shell-quote'
import { describeApproval } from '../../store/index.js'
import { someOf } from '../../support/index.js'
import { cautions, suspectCheckText } from '../model/cautions.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { type Html, type HtmlContent, html, prose, section } from './markup.js'
import { failureList } from './step.js'

const mostCards = 5

/** What stands in the way, before anything that went well. */
export function needsSection(model: ReportModel): HtmlContent {
  const { steps } = model
  const stopped = steps.filter(({ status }) => status === 'failed' || status === 'waiting')
  const cards = stopped.slice(0, mostCards).map((step) => card(step, model))
  const more =
    stopped.length > mostCards && html`<p class="quiet">and ${stopped.length - mostCards} more, in the chain below</p>`
  const onCards = steps.map(suspectCheckText)
  const notes = cautions(steps).flatMap((line) => (onCards.includes(line) ? [] : html`<li>${prose(line)}</li>`))
  if (cards.length + notes.length === 0) return false
  const body = html`<div class="needs">${cards}${more}${notes.length > 0 && html`<ul class="cautions">${notes}</ul>`}</div>`
  return section('needs', cards.length > 0 ? 'What needs you' : 'Worth knowing', false, body)
}

function card(step: StepReport, { steps, summary }: ReportModel): Html {
  const { id, index, status, failures, needsApproval, tasks } = step
  const blocked = steps.flatMap((other) => (other.blockedBy === id ? other.id : []))
  const blocks = blocked.length > 0 && `, and blocks ${blocked.length === 1 ? 'step' : 'steps'} ${someOf(blocked, 4)}`
  const isFailed = status === 'failed'
  const edits = needsApproval && describeApproval({ ...needsApproval, failures })
  const lines = isFailed ? [suspectCheckText(step)?.replace(`Step ${id}: `, '')] : [edits, ...tasks]
  const verbs = [!summary.attended && 'open', !isFailed && 'approve'].filter(
    (verb) => verb && !summary.running && !summary.voided,
  )
  return html`<div class="need ${status}">
    <div><p><a href="#step-${index}">Step ${id} ${isFailed ? 'failed' : 'waits for you'}</a>${blocks}</p>
    <p>${verbs.map((verb) => html`<code>tieoff ${verb} ${quote([id])}</code> `)}</p></div>
    ${isFailed && failureList(failures, 1)}
    ${lines.map((line) => line && html`<p>${prose(line)}</p>`)}
  </div>`
}
