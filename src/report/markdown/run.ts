import type { Status } from '../../engine/index.js'
import { requestWithoutAnswers, writeLinks } from '../../plan/index.js'
import { clip, count, formatDuration, someOf } from '../../support/index.js'
import { activityLines, readActivities } from '../model/activity.js'
import { additionLines } from '../model/additions.js'
import { branchLines, cautions } from '../model/cautions.js'
import { RunCommands } from '../model/commands.js'
import { allFindings, type ReportModel, type StepReport } from '../model/report-model.js'
import { type ResultRowDetail, repairId, repairRequest, resultHeaders, resultRows } from '../model/result-rows.js'
import {
  agentLabel,
  costText,
  examinerShare,
  outcomeLabel,
  ratesText,
  runHeadline,
  sealMeaning,
  sourceNames,
} from '../model/wording.js'
import { behaviourMarkdown } from './behaviour.js'
import { decisionMarkdown } from './decisions.js'
import { findingBlocks } from './findings.js'
import { code, fits, prose, table, text, within } from './markup.js'

const headers = [
  '#',
  'Request',
  'Builds on',
  'Foundation?',
  "Check the agent can't edit",
  ...Object.values(resultHeaders),
]
const marks: Record<Status, string> = {
  verified: '✅',
  'no-regressions': '⚪',
  merged: '➖',
  provisional: '🟡',
  failed: '❌',
  error: '🛑',
  waiting: '✋',
  blocked: '⛔',
  pending: '⏳',
}

interface Room extends ResultRowDetail {
  /** Characters of a request, and of a check. */
  cell: number
}

/** Each is tried until the table fits. */
const roomy: Room = { cell: 1000, failures: 3, message: 140 }
const tight: Room = { cell: 60, failures: 1, message: 0 }
const rooms = [roomy, { cell: 140, failures: 2, message: 80 }, tight]

export function runMarkdown(model: ReportModel): string {
  const commands = new RunCommands(model.summary, true)
  const lead = leadOf(model, commands)
  // Nobody decides anything in an attempt of a benchmark.
  const decisions = model.within
    ? []
    : [...decisionMarkdown(model.summary, commands), ...behaviourMarkdown(model.summary, commands)]
  const sections = [...decisions, ...findingBlocks(allFindings(model)), ...additionsMarkdown(model)]
  const rows = (steps: StepReport[], room: Room) => steps.flatMap((step) => rowsOf(step, model, room))
  const tableOf = (steps: StepReport[], room: Room) => table(headers, rows(steps, room))
  // The table gives way to what waits for a person, but not to so much that it has no room left.
  const reserved = clip(decisions.join('\n\n'), 25_000)
  const hasRoom = (body: string) => fits([...lead, body, reserved].join('\n\n'))
  for (const room of rooms) {
    const whole = tableOf(model.steps, room)
    if (hasRoom(whole)) return within([...lead, whole], sections, 'section')
  }
  const some = mostImportantSteps(model.steps, (steps) => hasRoom(tableOf(steps, tight)))
  const note = `Left out for size: ${count(model.steps.length - some.length, 'step')}. The HTML report has them.`
  return within([...lead, tableOf(some, tight), note], sections, 'section')
}

function leadOf(model: ReportModel, commands: RunCommands): string[] {
  const { summary, figures, steps } = model
  const sources = figures.sources.map(
    ({ source, checks }) =>
      `${sourceNames[source].replace(/^./, (first) => first.toLowerCase())}${checks > 0 ? ` (${checks})` : ''}`,
  )
  const { name, status } = outcomeLabel(summary)
  const advice = steps.flatMap((step) =>
    step.advice && !model.within ? `Step ${step.id}: ${commands.inMessage(step.advice)}` : [],
  )
  const points = [
    ...activityLines(readActivities(model).map((activity) => ({ ...activity, latest: [] }))),
    `False "done"s: ${figures.falseDones} of ${count(figures.claimedDone, 'claim')}. Defects caught: ${figures.defects} (${ratesText(figures)}).`,
    `Time: ${formatDuration(figures.activeMs)}. Cost: ${costText(summary)}${examinerShare(summary)}. Agent: ${agentLabel(model)}.`,
    `Seal: ${summary.isolation}; ${sealMeaning(summary)}.`,
    sources.length > 0 && `Checks: ${sources.join('; ')}.`,
    summary.uncommitted.length > 0 &&
      `The first commit holds edits that were uncommitted at the start: ${someOf(summary.uncommitted, 5)}.`,
    ...(summary.pendingBranch ? branchLines(summary) : []),
    ...cautions(steps, commands),
    ...advice.slice(0, 3),
  ]
  return [
    `# ${prose(clip(summary.title, 200))}`,
    `${marks[status]} **${name}.** ${text(clip(runHeadline(model), 1000))}`,
    summary.error ? `> ${prose(clip(commands.inMessage(summary.error), 1000))}` : '',
    points.flatMap((point) => (point ? `- ${prose(clip(point, 600))}` : [])).join('\n'),
  ]
}

function additionsMarkdown({ steps }: ReportModel): string[] {
  const items = additionLines(steps).map((line) => `- ${text(clip(line, 600))}`)
  return items.length > 0 ? [`## New files and dependencies\n\n${items.join('\n')}`] : []
}

function rowsOf(step: StepReport, model: ReportModel, room: Room): string[][] {
  const records = resultRows(step, model, room)
  const request = clip(requestWithoutAnswers(step.request), room.cell).split('\n').map(prose).join('<br>')
  const buildsOn = step.buildsOn.length + step.after.length > 0 ? text(writeLinks(step)) : '-'
  return records.map(({ earlier, result }, repair) => {
    const [first = '', ...rest] = result.map(text)
    const isLast = repair === records.length - 1
    const lines = [isLast ? `${marks[step.status]} **${first}**` : first, ...rest]
    const plan =
      repair === 0
        ? [text(step.id), request, buildsOn, step.foundation ? 'Yes' : 'No', checksOf(step, model, room)]
        : [text(repairId(step.id, repair)), text(repairRequest(step.id)), text(step.id), '', '']
    return [...plan, text(earlier), lines.join('<br>')]
  })
}

function checksOf({ checks, proof, index }: StepReport, { state }: ReportModel, { cell }: Room): string {
  const { tasks = [] } = state.launch.outline.steps[index] ?? {}
  // An older journal has no list of checks.
  if (checks.length === 0) return text(someOf([...proof, ...tasks], 3)) || '-'
  const items = checks.map(({ kind, name, written = name }) =>
    kind === 'tests' && written === name && /[_*]/.test(name) ? code(clip(name, cell)) : prose(clip(written, cell)),
  )
  return items.join('<br>')
}

/** As many steps as fit, in the plan's order: first those that stopped, then those that were repaired. */
function mostImportantSteps(steps: StepReport[], hasRoom: (steps: StepReport[]) => boolean): StepReport[] {
  const rank = ({ status, repairs }: StepReport) =>
    ['failed', 'waiting', 'error'].includes(status) ? 0 : repairs > 0 ? 1 : 2
  let some = steps.toSorted((a, b) => rank(a) - rank(b))
  while (some.length > 0 && !hasRoom(some)) some = some.slice(0, Math.floor(some.length * 0.8))
  return some.sort((a, b) => a.index - b.index)
}
