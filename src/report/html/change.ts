// The places that the `diff` script fills with a change.

import { stateOfStep } from '../../engine/index.js'
import { type ChangeSource, sourceOfStep } from '../../run/index.js'
import { readSavedChanges } from '../model/changes/read.js'
import { changeKey, sourceOfTurn } from '../model/changes/sources.js'
import type { ReportModel } from '../model/report-model.js'
import type { StepTurn } from '../model/turns.js'
import { dataBlock, type Html, type HtmlContent, html } from './markup.js'

/** A step's whole change, if it has work. `place` tells apart two views of it on one page. */
export function stepChangeView(step: string, model: ReportModel, place = 'step'): HtmlContent {
  const source = sourceOfStep(model.state, step)
  const index = model.steps.findIndex(({ id }) => id === step)
  return source && changeView(source, step, model, `${place}-${index}`, true)
}

/** What one round, or a person, changed. Nothing if no file was changed. */
export function turnChangeView(turn: StepTurn, model: ReportModel): HtmlContent {
  const source = sourceOfTurn(turn)
  return source && changeView(source, turn.step, model, `turn-${turn.index}`, false)
}

function changeView(source: ChangeSource, step: string, model: ReportModel, place: string, isWhole: boolean): Html {
  const key = changeKey(source)
  const { work } = stateOfStep(model.state, step)
  const isLatest = work?.tree === source.to
  const attributes = html`data-change="${key}" data-run="${model.summary.run}" data-step="${step}"${isLatest && html` data-tree="${work?.firstTree}"`}${isWhole && html` data-whole`}`
  return html`<div class="change" id="change-${place}-${key}${isLatest && '-latest'}" ${attributes} data-keep><noscript>Turn on JavaScript to see the change, or run <code>tieoff diff</code>.</noscript></div>`
}

/** Stands by a step's Reject button. The live page's script says in it how many comments would go along. */
export function commentCountView(step: string, { state }: ReportModel): Html {
  return html`<span class="comment-count" data-step="${step}" data-tree="${stateOfStep(state, step).work?.firstTree}"></span>`
}

/** The data of every change, for a saved page, which has no server to ask. */
export async function changeDataBlocks(model: ReportModel): Promise<Html> {
  const changes = await readSavedChanges(model)
  return html`${[...changes].map(([key, change]) => dataBlock(`change-data-${key}`, change))}`
}
