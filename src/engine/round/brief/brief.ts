import type { Attempt } from '../../attempt.js'
import { stateOfStep } from '../../state.js'
import { briefWording as wording } from '../wording.js'
import { doneStepsText, missingStepsText } from './earlier-steps.js'
import { listJudgingCommands } from './judging-commands.js'

const roomForDoneSteps = 8000
// An attended agent has mostly seen the earlier steps, and gets the brief again with each repair.
const roomWhenAttended = 2000

/** What the agent needs to know beside a step's request. It has nothing of any step's checks. */
export function writeBrief({ recorder: { state }, context, project }: Attempt, step: string): string {
  const { attended } = state.launch
  const instructions = context.chain.settings.instructions?.trim()
  const commands = listJudgingCommands(context.chain.settings, context.suites, project.isSealed)
  const hasRedTests = Object.values(state.surveyed?.survey.failed ?? {}).some((tests) => tests.length > 0)
  const hasRedCommands = Object.keys(state.surveyed?.survey.redAlways ?? {}).length > 0
  const sections = [
    ['---', wording.lead],
    instructions && [wording.instructions, instructions],
    [wording.rules, bulletList(listRules(attended))],
    commands.length > 0 && [
      wording.commands,
      bulletList(commands),
      hasRedTests && wording.redAtStart,
      hasRedCommands && wording.redCommands,
    ],
    doneStepsText(state, attended ? roomWhenAttended : roomForDoneSteps),
    missingStepsText(state, step),
  ]
  return sections.flat().filter(Boolean).join('\n\n')
}

/** For a conversation that has had the brief: the steps that were done since its last turn, if any. */
export function writeBriefUpdate({ recorder: { state } }: Attempt, step: string): string | undefined {
  return doneStepsText(state, roomForDoneSteps, stateOfStep(state, step).rounds.at(-1)?.sequence)
}

function listRules(isAttended: boolean): string[] {
  return [
    `${isAttended ? wording.personThere : wording.nobodyThere} ${wording.assumptions}`,
    `${wording.question} ${isAttended ? wording.answerHere : wording.answerLater}`,
    wording.tests,
    wording.noChange,
  ]
}

function bulletList(items: string[]): string {
  return items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n')
}
