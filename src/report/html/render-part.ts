import { readEvidence } from '../model/evidence.js'
import type { ReportModel } from '../model/report-model.js'
import { gridBody } from './grid.js'
import { type Html, html } from './markup.js'
import { promptBody, transcriptBody } from './turn.js'

/** What belongs in the placeholder of this name. Any other name gives nothing. */
export function renderPart(model: ReportModel, name: string): Html | undefined {
  if (name === 'grid') return gridBody(model) ?? html`<p class="quiet">No check has run.</p>`
  const [, kind, index] = /^(prompt|transcript)-(\d+)$/.exec(name) ?? []
  const round = model.turns[Number(index)]?.round
  if (kind === 'prompt') return round && promptBody(round, model)
  const transcript = round && readEvidence(model)[Number(index)]?.transcript
  return transcript && transcriptBody(transcript)
}
