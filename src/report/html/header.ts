import { basename } from 'node:path'
import { listGroups } from '../../measures/index.js'
import { commandsToFinish } from '../model/next-commands.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { agentLabel, outcomeLabel, runHeadline, statusName, statusWithReason } from '../model/wording.js'
import { resumeView, takeView } from './jobs.js'
import { type Html, type HtmlContent, html, prose } from './markup.js'
import { commandList } from './need-card.js'
import type { RunPage } from './step-choices.js'

/** A bar that stays in view, and under it the run in a sentence. */
export function runHeader(page: RunPage, openNeeds: number): Html {
  const { model, commands, controls } = page
  const { summary, at, within } = model
  const { name, status } = outcomeLabel(summary)
  const time = `${at.slice(0, 16).replace('T', ' ')} UTC`
  const toFinish = within ? [] : commandsToFinish(summary, commands)
  const isDue = (verb: 'resume' | 'take') => toFinish.some(({ command }) => command === commands.forRun(verb))
  const jobs = controls && [
    resumeView(summary.run, controls.states.resume, isDue('resume')),
    takeView(summary.run, controls.states.take),
  ]
  const needs = `${openNeeds} ${openNeeds === 1 ? 'thing needs' : 'things need'} you`
  const next = [
    openNeeds > 0 && { command: commands.forRun('review'), note: 'Decide with buttons' },
    isDue('resume') && { command: commands.forRun('resume'), note: 'Go on, once you have decided' },
    isDue('take') && { command: commands.forRun('take'), note: 'Take the accepted work' },
  ].flatMap((command) => command || [])
  return html`<header class="bar" id="bar">
      <h1>${prose(summary.title)}</h1>
      <span class="pill large ${status}">${name}</span>
      ${openNeeds > 0 ? html`<a class="open-needs" href="#needs">${needs}</a>` : !within && !summary.error && html`<span class="open-needs quiet">Nothing needs you</span>`}
      ${jobs && html`<div class="jobs">${jobs}</div>`}
    </header>
    <div class="overview" id="overview">
      <p class="headline">${runHeadline(model)}</p>
      <p class="eyebrow">tieoff ${within ? `attempt ${basename(model.folder)}` : `run ${summary.run}`} · ${agentLabel(model)} · ${time}</p>
      ${statusSquares(model)}
      ${summary.running && !controls && html`<p class="notice pending">This run is still going. The page shows how it stood when it was saved.</p>`}
      ${summary.error && html`<p class="notice error">${prose(commands.inMessage(summary.error))}</p>`}
      ${!controls && commandList(next)}
    </div>`
}

const isRepaired = ({ status, repairs }: StepReport) => status === 'verified' && repairs > 0
const squareClass = (step: StepReport) => `square ${step.status}${isRepaired(step) ? ' repaired' : ''}`

/** One square a step, for a run that is too long to take in row by row. The rows themselves serve the keyboard. */
function statusSquares({ steps }: ReportModel): HtmlContent {
  if (steps.length <= 8) return false
  const squares = steps.map(
    (step) =>
      html`<a class="${squareClass(step)}" href="#step-${step.index}" tabindex="-1" title="Step ${step.id}: ${statusWithReason(step)}"></a>`,
  )
  const legend = listGroups(steps, (step) => `${squareClass(step)} ${statusName(step)}`).map(({ 0: step, length }) => {
    const name = isRepaired(step) ? 'verified after repair' : statusName(step).toLowerCase()
    return html`<span><i class="${squareClass(step)}"></i>${length} ${name}</span>`
  })
  return html`<div class="strip" aria-hidden="true">${squares}</div><p class="legend bare">${legend}</p>`
}
