// The buttons that start long work, with how that work is going.

import { count, someOf } from '../../support/index.js'
import type { ActionStates, JobState, TakeState } from '../model/action-states.js'
import { RunCommands } from '../model/commands.js'
import { plainStyle } from '../text/style.js'
import { takeText } from '../text/take.js'
import { actionForm, button, resultLine } from './controls.js'
import { block, type Html, type HtmlContent, html, prose } from './markup.js'

function workingView(doing: string, progress: string): Html {
  return html`<p class="working"><b>${doing}</b> <span class="quiet">${progress}</span></p>`
}

function problemView(heading: string, evidence: string): Html {
  return html`<div class="problem failed"><p><b>${heading}</b></p>${block(evidence)}</div>`
}

/** Without `isOffered`, it shows only how the last resume from the page is going. */
export function resumeView(run: string, job: JobState | undefined, isOffered: boolean): HtmlContent {
  const isWorking = job?.kind === 'working'
  const form = actionForm({ action: 'resume', run }, button('Resume', { tone: 'primary', key: 'R' }))
  return (
    (job !== undefined || isOffered) &&
    html`<div class="job" id="resume">
      ${isWorking && workingView('Starting the run…', job.progress)}
      ${job?.kind === 'stopped' && problemView('The run did not resume.', job.message)}
      ${isOffered && !isWorking && form}${resultLine}
    </div>`
  )
}

const takeHeadings = {
  conflict: 'Not taken: the work conflicts with yours.',
  failed: 'Not taken: the work fails together with your branch.',
}

export function takeView(run: string, take: TakeState | undefined): HtmlContent {
  if (!take) return false
  const { job, missing, present, obstacle } = take
  const branch = take.branch ?? 'the detached HEAD'
  const which = missing.length === 0 ? 'The accepted work is' : `${count(present.length, 'accepted step')} already`
  return html`<div class="job" id="take">
    ${present.length > 0 && html`<p class="taken"><b>${which} on your branch, <code>${branch}</code>.</b></p>`}
    ${job && takeJobView(job, branch)}
    ${job?.kind !== 'working' && (obstacle ? html`<p>${prose(obstacle)}</p>` : takeForm(run, take, branch))}
    ${resultLine}
  </div>`
}

function takeJobView(job: NonNullable<TakeState['job']>, branch: string): Html {
  if (job.kind === 'working') return workingView(`Taking the work onto ${branch}…`, job.progress)
  if (job.kind === 'stopped') return problemView('The take did not finish.', job.message)
  const { outcome } = job.result
  // The form below offers the sealed tests.
  const text = takeText({ ...job.result, tests: { ...job.result.tests, offered: [] } }, plainStyle)
  return outcome === 'conflict' || outcome === 'failed' ? problemView(takeHeadings[outcome], text) : block(text)
}

function takeForm(run: string, { seen, missing, tests }: TakeState, branch: string): HtmlContent {
  const fields = { action: 'take', run, seen } as const
  const named = html`<span class="quiet">${someOf(tests, 4)}</span>`
  if (missing.length === 0)
    return (
      tests.length > 0 &&
      actionForm({ ...fields, withTests: 'on' }, html`${button(`Commit the sealed tests to ${branch}`)} ${named}`)
    )
  const box = html`<label><input type="checkbox" name="withTests"> Also commit the sealed tests: ${named}</label>`
  const label = `Take ${count(missing.length, 'step')} onto ${branch}`
  return actionForm(fields, html`${button(label, { tone: 'primary', key: 'T' })} ${tests.length > 0 && box}`)
}

/** For the card of a step that has a person check. */
export function appView(run: string, step: { id: string; seen: string }, apps: ActionStates['apps']): HtmlContent {
  const app = apps.get(step.id)
  if (!app) return false
  if (app.kind === 'unavailable')
    return html`<p class="app quiet">To try the work, get a checkout with <code>${new RunCommands({ run, isLatest: false }).forStep('open', step.id)}</code>. With the app among the plan's <code>services</code>, a button here starts it.</p>`
  const fields = { run, step: step.id }
  const stop = actionForm({ action: 'close-app', ...fields }, button('Stop the app'))
  if (app.kind === 'starting')
    return html`<div class="app">${workingView('Starting the app…', app.progress)}${stop}</div>`
  if (app.kind === 'running')
    return html`<div class="app"><p>This step's app is running at <a href="${app.url}" target="_blank" rel="noopener noreferrer" data-key="o">${app.url}</a></p>${stop}</div>`
  return html`<div class="app">
    ${app.kind === 'failed' && problemView('The app is not running.', app.message)}
    ${actionForm({ action: 'open-app', ...fields, seen: step.seen }, button('Open the app', { key: 'o' }))}
  </div>`
}
