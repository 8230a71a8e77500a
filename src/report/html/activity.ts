import { type Activity, activityPlace, clockText, readActivities } from '../model/activity.js'
import type { ReportModel } from '../model/report-model.js'
import { costText } from '../model/wording.js'
import { type Html, html, prose } from './markup.js'

/**
 * What the run is doing, read anew on each call. The element is there even when nothing runs, so that the live page can
 * fill it. That page's script moves the clocks on, and a saved report keeps them as they stood.
 */
export function activityPanel(model: ReportModel): Html {
  const cost = model.summary.usage.cost === null ? 'Cost unknown' : `${costText(model.summary)} so far`
  const cards = readActivities(model).map((activity) => activityCard(activity, cost))
  return html`<div id="activity" class="activities">${cards}</div>`
}

function activityCard(activity: Activity, cost: string): Html {
  const { step, phase, since, until, latest } = activity
  const place = activityPlace(activity)
  const time = until ?? since
  return html`<div class="card activity" role="group" aria-label="Now running">
    <p class="place">${step ? html`<a href="#step-${step.position - 1}">${place}</a> ${prose(step.title)}` : place}</p>
    <p class="phase"><strong>${phase}</strong>
      <span><time class="clock" datetime="${time}">${clockText(time)}</time>${until && ' left'}</span>
      <span>${cost}</span></p>
    ${latest.length > 0 && html`<ol class="latest" aria-label="The agent’s latest actions">${latest.map((line) => html`<li>${line}</li>`)}</ol>`}
  </div>`
}
