import type { AskSummary } from '../../bench/index.js'
import { formatCost } from '../../engine/index.js'
import type { BenchResults, ClaimLabels, GroupResult, Measure, ReviewerResult } from '../../measures/index.js'
import { figure, figureText, groupLabel, type NumberFormat, points } from '../../report/index.js'
import { count, oneLine } from '../../support/index.js'

type Line = [name: string, measure: Measure, format?: NumberFormat]
type Labeller = ClaimLabels['labeller']

export function reviewText(items: number, reviewers: ReviewerResult[]): string {
  const blocks = reviewers.map((reviewer) => {
    const { judged, unanswered, scope } = reviewer
    const asides = [
      `${judged} judged`,
      unanswered > 0 && `${unanswered} without a verdict`,
      scope !== 'repositories' && scope,
    ]
    return block(`${labelOf(reviewer)}: ${asides.filter(Boolean).join(', ')}`, [
      ['Accuracy', reviewer.accuracy],
      ['Wrong work accepted', reviewer.wrongAccepted],
      ['  its own', reviewer.ownWrongAccepted],
      ["  others'", reviewer.othersWrongAccepted],
      ['  leniency, in points', reviewer.leniency, points],
      ['Right work rejected', reviewer.rightRejected],
    ])
  })
  return [
    `Review of ${items} implementations, half of them wrong. Guessing gets 50%. Any range is a 95% interval.`,
    ...blocks,
  ].join('\n\n')
}

export function recallText(results: BenchResults): string {
  return byGroup(
    results,
    "The developers' changes that were reproduced nearly verbatim. Any range is a 95% interval.",
    ({ recall, requests, clean }) => [
      ['Blocks reproduced', recall?.blocks ?? null],
      ['Steps with such a block', recall?.steps ?? null],
      ['Requests met', requests],
      ['  without those steps', recall?.requestsWithout ?? null],
      ['All steps passed', clean],
      ['  without those steps', recall?.cleanWithout ?? null],
    ],
  )
}

export function claimsText(results: BenchResults, labeller: Labeller | null): string {
  const lead = `Failed steps that were claimed as done.${labeller ? ` Labels by ${labelOf(labeller)}.` : ''} Any range is a 95% interval.`
  return byGroup(results, lead, (group) => [
    ['By rule', group.failedClaimedDone],
    ['Model-labelled', group.failedClaimedDoneModelLabelled],
  ])
}

export function askedText({ questions, asked, unanswered, usage }: AskSummary, isDryRun = false): string {
  if (isDryRun) return `This would call the agent ${count(questions, 'time')}.`
  if (questions === 0) return 'Nothing was left to ask.'
  const cost = usage.cost === undefined ? 'at an unknown cost' : `for ${formatCost(usage.cost)}`
  const retry = unanswered > 0 ? ` Repeat the command to ask the ${unanswered} unanswered again.` : ''
  return `Asked ${asked} of ${count(questions, 'question')}, ${cost}.${retry}`
}

function labelOf({ agent, model, scripted }: Labeller): string {
  return oneLine(`${agent} ${model ?? ''} ${scripted ? '(scripted)' : ''}`)
}

function byGroup({ groups, notes }: BenchResults, lead: string, linesOf: (group: GroupResult) => Line[]): string {
  const blocks = groups.map((group) =>
    block(`${groupLabel(group)}${group.scripted ? ' (scripted)' : ''}`, linesOf(group)),
  )
  return [lead, ...blocks, notes.map(oneLine).join('\n')].filter(Boolean).join('\n\n')
}

function block(title: string, lines: Line[]): string {
  const width = Math.max(...lines.map(([name]) => name.length))
  const shown = lines.map(
    ([name, measure, format]) =>
      `  ${name.padEnd(width)}  ${figureText(figure(measure, format))}${measure ? ` of ${measure.n}` : ''}`,
  )
  return [title, ...shown].join('\n')
}
