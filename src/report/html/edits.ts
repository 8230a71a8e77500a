// The edits that a person is asked to approve. They come from the journal, so they show even when the store is gone.

import { describeApproval, nameOfEditKind } from '../../store/index.js'
import { count } from '../../support/index.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import { showControls } from '../model/show-controls.js'
import type { EditsSummary } from '../model/step-summary.js'
import { disclosure, type Html, type HtmlContent, html } from './markup.js'

const unfoldedLines = 30
const lineClasses: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' }

/** Every edit is named, and all its lines can be reached. */
export function editsView(edits: EditsSummary): HtmlContent {
  if (edits.changes.length === 0) return editView(describeApproval(edits), '', [], edits.diff)
  return edits.changes.map(({ kind, path, tests, diff }) => editView(nameOfEditKind(kind), path, tests, diff))
}

function editView(label: string, path: string, tests: string[], diff: string): Html {
  const lines = diff === '' ? [] : diff.trimEnd().split('\n')
  const rest = lines.length > unfoldedLines + 10 ? lines.splice(unfoldedLines) : []
  const isCut = diff.endsWith('…')
  return html`<div class="edit">
    <p><b>${label}</b> ${path && html`<code>${path}</code>`} ${tests.length > 0 && html`<span class="quiet">${tests.join(', ')}</span>`}</p>
    ${lines.length > 0 && linesView(lines)}
    ${rest.length > 0 && disclosure(`${count(rest.length, 'more line')} to approve`, linesView(rest))}
    ${isCut && html`<p class="waiting cut">This edit is too long to show here. Read the rest in the whole change before you approve.</p>`}
  </div>`
}

function linesView(lines: string[]): Html {
  const runs = groupAdjacent(lines, (line) => line[0]).map(
    (run) => html`<span class="${lineClasses[run[0][0] ?? '']}">${run.map(showControls).join('\n')}</span>`,
  )
  return html`<pre>${runs}</pre>`
}
