import { formatCost, type RoundReason } from '../../engine/index.js'
import { requestWithoutAnswers } from '../../plan/index.js'
import { nameOfEditKind, type Usage } from '../../store/index.js'
import { clip, count, formatDuration, someOf } from '../../support/index.js'
import { dependencyTexts, newFiles } from '../model/additions.js'
import { describeProbes, probeRemarks } from '../model/behaviour/overview.js'
import { statementsOf } from '../model/decisions.js'
import { roomPerTurn, type TurnEvidence } from '../model/evidence.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { capitalize, nameSteps } from '../model/step-names.js'
import type { EditsSummary } from '../model/step-summary.js'
import { failuresOf, type RoundReport, type StepTurn } from '../model/turns.js'
import { endingNames, sourceNames, turnResultText } from '../model/wording.js'
import { stepBehaviourView } from './behaviour.js'
import { changedLinesView, diffView } from './diff.js'
import { failureList } from './failures.js'
import { block, disclosure, facts, type Html, type HtmlContent, html, prose } from './markup.js'

const testRuns = {
  none: 'ran no tests',
  green: 'its own test run was green',
  red: 'its own test run was red',
  unknown: '',
}

/** Everything that is known of one step. */
export function stepBody(step: StepReport, model: ReportModel, evidence: TurnEvidence[]): Html {
  const checks = step.checks.map(
    ({ name, written = name, source }) =>
      html`<div>${prose(written)} <span class="source">${sourceNames[source]}</span></div>`,
  )
  const isUnchecked = model.state.launch.outline.steps[step.index]?.checks?.length === 0
  const saved = (step.commit ?? step.pendingCommit) === null && step.refs.at(-1)
  const request = requestWithoutAnswers(step.request)
  // Around the list of answers is advice for the agent.
  const answers = step.request
    .slice(request.length)
    .match(/^- .*(\n( {2}.*)?$)*/gm)
    ?.join('\n')
  const room = roomPerTurn(model)
  return html`<div class="body">
    ${facts([
      ['Request', block(request)],
      ['Your answers', answers && block(answers)],
      ['Checks', isUnchecked ? 'None of its own' : checks.length > 0 && checks],
      ['Shown by', step.status === 'verified' && someOf(step.proof, 8)],
      ['Rests on', step.restsOn.length > 0 && nameSteps(step.restsOn, model.steps)],
      ['Asked of a person', step.status === 'waiting' && (step.question ?? step.tasks.join('\n'))],
      ...statementsOf(step).map(({ label, text }): [string, HtmlContent] => [label, block(text)]),
      ['Probes', capitalize(describeProbes(step))],
      ...probeRemarks(step).map(({ label, text }): [string, HtmlContent] => [label, block(text)]),
      ['New files', someOf(newFiles(step), 50)],
      ['Dependencies', someOf(dependencyTexts(step), 50)],
      ['Tests that it changed', someOf(step.editedTests, 20)],
      ['Excused as flaky', someOf(step.flaky, 20)],
      ['Notes', step.notes.join('\n')],
      ['Commit', step.commit && html`<code>${step.commit.slice(0, 10)}</code>`],
      ['On the pending branch', step.pendingCommit && html`<code>${step.pendingCommit.slice(0, 10)}</code>`],
      ['Work saved as', saved && html`<code>${saved}</code>`],
    ])}
    ${step.needsApproval && disclosure('The edits that wait for approval', editsView(step.needsApproval, room), true)}
    ${stepBehaviourView(step, model)}
    ${step.turns.map((turn) => turnView(turn, evidence[turn.index] ?? {}, room))}
  </div>`
}

function editsView({ changes, diff }: EditsSummary, room: number): HtmlContent {
  if (changes.length === 0) return diffView(diff, room).body
  const mostLines = Math.max(Math.floor(room / changes.length / 80), 20)
  return changes.map(({ kind, path, tests, diff: hunks }) => {
    const name = [nameOfEditKind(kind), path, someOf(tests, 20)].filter(Boolean).join(': ')
    return changedLinesView(name, hunks === '' ? [] : hunks.trimEnd().split('\n'), mostLines)
  })
}

function turnView(turn: StepTurn, { diff, transcript }: TurnEvidence, room: number): Html {
  const { round, graded } = turn
  const failures = failuresOf(turn)
  const withoutEdits = graded?.verdict.needsApproval?.failures ?? []
  const inherited = (graded?.verdict.failures ?? []).filter((failure) => failure.inherited)
  const gradedTone = graded?.verdict.needsApproval ? 'waiting' : failures.length > 0 ? 'failed' : 'verified'
  const ungradedTone = round?.ended?.question === undefined ? 'pending' : 'waiting'
  const tone = graded ? gradedTone : ungradedTone
  const title = round ? `Round ${round.number}` : turn.by === 'person' ? 'A person’s edits' : 'Graded again'
  const changes = diff ? diffView(diff, room) : undefined
  const isOver = turn.change && (!round || round.ended)
  return html`<div class="turn ${tone}" id="turn-${turn.index}">
    <h3>${title}: <span class="outcome">${turnResultText(turn)}</span></h3>
    <p class="quiet">${turnFacts(turn).join(' · ')}</p>
    ${failureList(failures)}
    ${withoutEdits.length > 0 && disclosure('What would fail or be gone without its edits', failureList(withoutEdits))}
    ${inherited.length > 0 && disclosure(`${count(inherited.length, 'failure')} from earlier steps`, failureList(inherited))}
    ${round && disclosure(promptLabel(round), block(clip(round.prompt, room)))}
    ${round?.ended?.claim && disclosure('What the agent said', block(round.ended.claim))}
    ${changes ? disclosure(html`Diff: ${changes.size}`, changes.body) : isOver && html`<p class="quiet">${diff === '' ? 'No file was changed.' : 'The diff is no longer stored.'}</p>`}
    ${transcript?.text && disclosure(transcript.isCut ? 'Transcript (its end)' : 'Transcript', block(transcript.text))}
  </div>`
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

function usageFacts({ input, cacheRead, cacheWrite, output, cost }: Usage): string[] {
  const tokens = [input, cacheRead, cacheWrite, output].reduce((sum: number, amount) => sum + (amount ?? 0), 0)
  return [
    tokens > 0 ? `${tokens.toLocaleString('en-US')} tokens` : '',
    cost === undefined ? 'cost unknown' : formatCost(cost),
  ]
}
