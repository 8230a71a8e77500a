import { requestWithoutAnswers } from '../../plan/index.js'
import { count, someOf } from '../../support/index.js'
import { dependencyTexts, newFiles } from '../model/additions.js'
import { describeProbes, probeRemarks } from '../model/behaviour/overview.js'
import { isStopped } from '../model/decided-steps.js'
import { statementsOf } from '../model/decisions.js'
import type { TurnEvidence } from '../model/evidence.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { capitalize, nameSteps } from '../model/step-names.js'
import { sourceNames } from '../model/wording.js'
import { stepBehaviourView } from './behaviour.js'
import { stepChangeView } from './change.js'
import { resultLine } from './controls.js'
import { block, facts, type Html, type HtmlContent, html, prose } from './markup.js'
import { type RunPage, rejectionChoice } from './step-choices.js'
import { turnView } from './turn.js'

export function sizeText({ change }: StepReport): string {
  return change ? count(change.files.length, 'file') : ''
}

/** Everything that is known of one step, its whole change first. */
export function stepBody(step: StepReport, page: RunPage, evidence: TurnEvidence[]): Html {
  const { model } = page
  return html`<div class="body">
    ${stepChangeView(step.id, model)}
    ${!model.within && !model.summary.voided && choicesView(step, page)}
    ${stepFacts(step, model)}
    ${stepBehaviourView(step, page)}
    ${step.turns.map((turn) => turnView(turn, evidence[turn.index] ?? {}, page))}
  </div>`
}

function choicesView(step: StepReport, page: RunPage): HtmlContent {
  if (isStopped(step) && !step.isDecisionStored)
    return html`<p><a href="#need-step-${step.index}">Decide on this step</a></p>`
  const hasWork = step.status !== 'merged' && (step.commit ?? step.pendingCommit ?? step.decision) !== null
  return (
    (hasWork || step.awaitsRegrading) && html`<div class="choices">${rejectionChoice(step, page)}${resultLine}</div>`
  )
}

function stepFacts(step: StepReport, model: ReportModel): Html {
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
  return facts([
    ['Request', html`<span class="quote">${prose(request.trim())}</span>`],
    ['Your answers', answers && block(answers)],
    ['Checks', isUnchecked ? 'None of its own' : checks.length > 0 && checks],
    ['Shown by', step.status === 'verified' && someOf(step.proof, 8)],
    ['Builds on', someOf(step.buildsOn, 20)],
    ['Runs after', someOf(step.after, 20)],
    ['Foundation', step.foundation && 'Yes'],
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
  ])
}
