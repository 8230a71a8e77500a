// What a person can do about a step: forms on the live page, and commands in a saved one.

import type { RunCommands } from '../model/commands.js'
import { mayDecide } from '../model/next-commands.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import type { StepSummary, WaitReason } from '../model/step-summary.js'
import { commentCountView } from './change.js'
import { actionForm, button, type Controls, textBox } from './controls.js'
import { appView } from './jobs.js'
import { type Html, type HtmlContent, html } from './markup.js'
import { commandList } from './need-card.js'

/** What every part of a run's page draws on. */
export interface RunPage {
  model: ReportModel
  commands: RunCommands
  controls?: Controls | undefined
}

const approvalLabels: Record<Exclude<WaitReason, 'answer'>, string> = {
  conflict: 'Keep this step’s side',
  rejection: 'Approve after all',
  edits: 'Approve',
  confirmation: 'Confirm',
  review: 'Approve',
}

const notYet = html`<p class="quiet">This run takes decisions once it has stopped.</p>`

/** `asked` says what the step waits for, and `step` names the work that is decided on. */
export function stepChoices(step: StepReport, { waitsFor, tasks }: StepSummary, page: RunPage): HtmlContent {
  const { model, controls } = page
  const mayOpen = !model.summary.attended && (waitsFor === null || waitsFor === 'conflict' || tasks.length > 0)
  if (!controls) {
    const command = (verb: 'approve' | 'reject' | 'answer' | 'open', note: string) => suggest(verb, note, step, page)
    if (waitsFor === 'answer') return commandList([command('answer', 'Answer')])
    return commandList([
      ...(waitsFor ? [command('approve', approvalLabels[waitsFor])] : []),
      command('reject', waitsFor ? 'Reject' : 'Try again'),
      ...(mayOpen ? [command('open', 'Try it, or edit it')] : []),
    ])
  }
  if (!mayDecide(model.summary)) return notYet
  const fields = stepFields(step, model)
  if (waitsFor === null) return rejectForm(step, model, 'Try again', 'A hint for the agent')
  if (waitsFor === 'answer')
    return actionForm({ action: 'answer', ...fields }, [
      textBox('Your answer'),
      button('Answer', { tone: 'primary', key: 'e' }),
    ])
  return [
    appView(model.summary.run, step, controls.states.apps),
    rejectForm(step, model),
    actionForm({ action: 'approve', ...fields }, button(approvalLabels[waitsFor], { tone: 'primary', key: 'a' })),
  ]
}

/** For a step that waits for nobody. */
export function rejectionChoice(step: StepReport, page: RunPage): HtmlContent {
  if (!page.controls) return commandList([suggest('reject', 'Reject', step, page)])
  return mayDecide(page.model.summary) ? rejectForm(step, page.model) : notYet
}

function suggest(verb: Parameters<RunCommands['forStep']>[0], note: string, step: StepReport, page: RunPage) {
  return { command: page.commands.forStep(verb, step.id), note }
}

function stepFields({ id, seen }: StepReport, { summary }: ReportModel): Record<string, string> {
  return { run: summary.run, step: id, seen }
}

function rejectForm(step: StepReport, model: ReportModel, label = 'Reject', prompt = 'What is wrong?'): Html {
  return actionForm({ action: 'reject', ...stepFields(step, model) }, [
    textBox(prompt),
    commentCountView(step.id, model),
    button(label, { tone: label === 'Reject' ? 'danger' : 'primary', key: 'r' }),
  ])
}
