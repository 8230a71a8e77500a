import { listGroups } from '../../measures/index.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { statusNames, statusWithReason } from '../model/wording.js'
import { type HtmlContent, html } from './markup.js'

const isRepaired = ({ status, rounds }: StepReport) => status === 'verified' && rounds > 1
const classOf = (step: StepReport) => `square ${step.status}${isRepaired(step) ? ' repaired' : ''}`

/** One square a step, for a run that is too long to take in row by row. The rows themselves serve the keyboard. */
export function statusSquares({ steps }: ReportModel): HtmlContent {
  if (steps.length <= 8) return false
  const squares = steps.map(
    (step) =>
      html`<a class="${classOf(step)}" href="#step-${step.index}" tabindex="-1" title="Step ${step.id}: ${statusWithReason(step)}"></a>`,
  )
  const legend = listGroups(steps, classOf).map(({ 0: step, length }) => {
    const name = isRepaired(step) ? 'verified after repair' : statusNames[step.status].toLowerCase()
    return html`<span><i class="${classOf(step)}"></i>${length} ${name}</span>`
  })
  return html`<div class="strip" aria-hidden="true">${squares}</div><p class="legend bare">${legend}</p>`
}
