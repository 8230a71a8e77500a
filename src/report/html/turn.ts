import { formatCost, type RoundReason } from '../../engine/index.js'
import type { Usage } from '../../store/index.js'
import { clip, count, formatDuration, plainText } from '../../support/index.js'
import { roomPerTurn, type TurnEvidence } from '../model/evidence.js'
import { tokenCount } from '../model/figures.js'
import type { ReportModel } from '../model/report-model.js'
import { failuresOf, isFalseDone, type RoundReport, type StepTurn } from '../model/turns.js'
import { claimGist, endingNames, turnResultText, turnStatus } from '../model/wording.js'
import { turnChangeView } from './change.js'
import { failureList } from './failures.js'
import { block, disclosure, type Html, html } from './markup.js'
import { partPlaceholder } from './parts.js'
import type { RunPage } from './step-choices.js'

const testRuns = {
  none: 'ran no tests',
  green: 'its own test run was green',
  red: 'its own test run was red',
  unknown: '',
}

/** One round, or a person's edits, or a new grading. */
export function turnView(turn: StepTurn, { transcript }: TurnEvidence, { model, controls }: RunPage): Html {
  const { round, graded } = turn
  const failures = failuresOf(turn)
  const withoutEdits = graded?.verdict.needsApproval?.failures ?? []
  const inherited = (graded?.verdict.failures ?? []).filter((failure) => failure.inherited)
  const title = round ? `Round ${round.number}` : turn.by === 'person' ? 'A person’s edits' : 'Graded again'
  const changes = turnChangeView(turn, model)
  const [claim, gist] = [round?.ended?.claim, clip(claimGist(round?.ended), 200)]
  const isOver = turn.change && (!round || round.ended)
  return html`<div class="turn ${turnStatus(turn)}" id="turn-${turn.index}">
    <h3>${title}: <span class="outcome">${turnResultText(turn)}</span></h3>
    <p class="quiet measures">${turnFacts(turn).join(' · ')}</p>
    ${gist && html`<p class="claim${isFalseDone(turn) && ' false-done'}">${isFalseDone(turn) && html`<span class="flag">False “done”</span> `}The agent said <q>${gist}</q></p>`}
    ${failureList(failures)}
    ${withoutEdits.length > 0 && disclosure('What would fail or be gone without its edits', failureList(withoutEdits))}
    ${inherited.length > 0 && disclosure(`${count(inherited.length, 'failure')} from earlier steps`, failureList(inherited))}
    ${round && disclosure(promptLabel(round), controls ? partPlaceholder(`prompt-${turn.index}`, 0) : promptBody(round, model))}
    ${claim && claim.trim() !== gist && disclosure('All that the agent said', block(claim))}
    ${changes ? disclosure('Its change', changes) : isOver && html`<p class="quiet">No file was changed.</p>`}
    ${transcript && transcript.bytes > 0 && disclosure(transcript.isCut ? 'Transcript (its end)' : 'Transcript', controls ? partPlaceholder(`transcript-${turn.index}`, transcript.bytes) : transcriptBody(transcript))}
  </div>`
}

export function promptBody({ prompt }: RoundReport, model: ReportModel): Html {
  return block(clip(prompt, roomPerTurn(model)))
}

export function transcriptBody({ text }: { text: string }): Html {
  return block(plainText(text))
}

const promptLabels: Record<RoundReason, string> = {
  answer: 'Prompt: a person’s answer',
  rejection: 'Feedback: a person’s rejection',
  conflict: 'Prompt: a conflict to settle',
  'new-request': 'Prompt: the new request',
}

function promptLabel({ number, feedback, reason }: RoundReport): string {
  if (reason) return promptLabels[reason]
  if (feedback === 'none') return number === 1 ? 'Prompt: the request' : 'Prompt'
  return feedback === 'named' ? 'Feedback: the failures, by name' : 'Feedback: only that it failed'
}

function turnFacts({ round, graded }: StepTurn): string[] {
  const { ending = '', testRun = 'unknown' } = round?.ended ?? {}
  return [
    round?.ended && `Agent ${formatDuration(round.workedMs)}`,
    graded && `${round ? 'checks' : 'Checks'} ${formatDuration(graded.tookMs)}`,
    ...(round ? usageFacts(round.usage) : []),
    endingNames[ending],
    testRuns[testRun],
  ].flatMap((part) => part || [])
}

function usageFacts(usage: Usage): string[] {
  const [tokens, cost] = [tokenCount(usage), usage.cost]
  return [
    tokens ? `${tokens.toLocaleString('en-US')} tokens` : '',
    cost === undefined ? 'cost unknown' : formatCost(cost),
  ]
}
