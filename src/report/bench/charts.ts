import { ticks } from 'd3-array'
import { type GroupResult, listGroups } from '../../measures/index.js'
import { type Html, type HtmlContent, html } from '../html/markup.js'
import {
  agentLabel,
  amount,
  dollars,
  figure,
  figureText,
  groupLabel,
  type NumberFormat,
  percent,
  seconds,
} from './format.js'
import { couldNotRun, ranked, rankOf } from './ranking.js'
import { type Domain, niceDomain, percentAlong } from './table-view.js'

interface Axis {
  title: string
  domain: Domain
  ticks: number[]
  format: NumberFormat
}

const colours = 8
const mostBands = 3
const shares: Omit<Axis, 'title'> = { domain: [0, 1], ticks: [0, 0.25, 0.5, 0.75, 1], format: percent }

/** Arms differ by colour, and agents by panel. With one arm, agents take the colours. */
function chooseSeries(groups: GroupResult[]) {
  const byArm = new Set(groups.map(({ arm }) => arm)).size > 1
  const nameOf = (group: GroupResult) => (byArm ? group.arm : agentLabel(group))
  const names = [...new Set(groups.map(nameOf))]
  const classOf = (name: string) => `series series-${names.indexOf(name) % colours}`
  return {
    byArm,
    classOf: (group: GroupResult) => classOf(nameOf(group)),
    legend: (shown: GroupResult[]) =>
      html`<p class="legend">${[...new Set(shown.map(nameOf))].map((name) => html`<span class="${classOf(name)}"><svg width="24" height="4" aria-hidden="true"><path class="line" d="M0 2H24"/></svg>${name}</span>`)}</p>`,
  }
}

/** Everything is placed in percent, so a chart fits any width and its text keeps its size. */
function frame(x: Axis, y: Axis, description: string, marks: HtmlContent): Html {
  const across = x.ticks.map(
    (tick) =>
      html`<text x="${percentAlong(x.domain, tick)}%" y="100%" dy="18" text-anchor="middle">${x.format(tick)}</text>`,
  )
  const up = y.ticks.map((tick) => {
    const at = 100 - percentAlong(y.domain, tick)
    return html`<line class="rule" x2="100%" y1="${at}%" y2="${at}%"/><text x="-8" y="${at}%" dy="4" text-anchor="end">${y.format(tick)}</text>`
  })
  return html`<div class="chart"><svg role="img" aria-label="${description}">${up}${across}
    <text x="50%" y="100%" dy="36" text-anchor="middle">${x.title}</text><text x="-40" y="-14">${y.title}</text>${marks}</svg></div>`
}

export function survivalCharts(groups: GroupResult[]): HtmlContent {
  const { byArm, classOf, legend } = chooseSeries(groups)
  const measured = groups.filter((group) => group.byStep.length > 0 && !couldNotRun(group))
  const last = Math.max(1, ...measured.map(({ byStep }) => byStep.length))
  const x: Axis = { title: 'Steps taken', domain: [0, last], ticks: ticks(0, last, Math.min(last, 5)), format: String }
  const panels = listGroups(measured, (group) => (byArm ? agentLabel(group) : '')).map((own) => {
    const point = (position: number, share: number) =>
      `${percentAlong(x.domain, position)},${(100 - share * 100).toFixed(2)}`
    const path = ({ byStep }: GroupResult, end: 'value' | 'low' | 'high') => [
      point(0, 1),
      ...byStep.map(({ position, survival }) => point(position, survival[end] ?? survival.value)),
    ]
    const bands = (own.length > mostBands ? [] : own).map(
      (group) =>
        html`<polygon class="${classOf(group)} band" points="${[...path(group, 'high'), ...path(group, 'low').reverse()].join(' ')}"/>`,
    )
    const lines = own.map(
      (group) =>
        html`<polyline class="${classOf(group)} line" points="${path(group, 'value').join(' ')}"><title>${groupLabel(group)}</title></polyline>`,
    )
    const ends = own.map((group) => `${groupLabel(group)} ends at ${figureText(figure(group.byStep.at(-1)?.survival))}`)
    const marks = html`<svg viewBox="0 0 100 100" preserveAspectRatio="none">${bands}${lines}</svg>`
    return html`<figure>${byArm && html`<figcaption>${agentLabel(own[0])}${own[0].scripted && html` <small>scripted</small>`}</figcaption>`}
      ${frame(x, { ...shares, title: 'Every step passed so far' }, ends.join('; '), marks)}</figure>`
  })
  return panels.length > 0 && html`<div class="card"><div class="panels">${panels}</div>${legend(measured)}</div>`
}

/** Where cost is unknown, the next best measure of effort stands in. */
const efforts = [
  { of: 'cost', title: 'Cost of an attempt', format: dollars },
  { of: 'calls', title: 'Model calls in an attempt (cost is unknown)', format: amount },
  { of: 'seconds', title: 'Time of an attempt (cost is unknown)', format: seconds },
] as const

export function costChart(groups: GroupResult[]): HtmlContent {
  const effort = efforts.find(({ of }) => ranked(groups).some((group) => group.completion && group.perAttempt[of]))
  if (!effort) return false
  const { classOf } = chooseSeries(groups)
  const points = ranked(groups).flatMap((group) => {
    const [cost, { completion }] = [group.perAttempt[effort.of], group]
    return cost && completion ? { group, rank: rankOf(group, groups), cost, completion } : []
  })
  const domain = niceDomain(points.map(({ cost }) => cost))
  const across = (value: number) => `${percentAlong(domain, value)}%`
  const up = (share: number) => `${100 - percentAlong(shares.domain, share)}%`
  const whiskers = points.map(
    ({ group, cost, completion }) => html`<g class="${classOf(group)} cross">
    <line x1="${across(cost.low ?? cost.value)}" x2="${across(cost.high ?? cost.value)}" y1="${up(completion.value)}" y2="${up(completion.value)}"/>
    <line x1="${across(cost.value)}" x2="${across(cost.value)}" y1="${up(completion.low ?? completion.value)}" y2="${up(completion.high ?? completion.value)}"/></g>`,
  )
  const describePoint = ({ group, cost, completion }: (typeof points)[number]) =>
    `${groupLabel(group)}: ${percent(completion.value)} for ${effort.format(cost.value)}`
  const dots = points.toReversed().map((point) => {
    const [x, y] = [across(point.cost.value), up(point.completion.value)]
    return html`<svg class="${classOf(point.group)} point" x="${x}" y="${y}"><title>${describePoint(point)}</title><circle r="10"/><text dy="4" text-anchor="middle">${point.rank}</text></svg>`
  })
  const key = points.map(
    (point) => html`<span class="${classOf(point.group)}"><b>${point.rank}</b>${describePoint(point)}</span>`,
  )
  const x = { ...effort, domain, ticks: ticks(...domain, 4) }
  const chart = frame(x, { ...shares, title: 'Completion' }, points.map(describePoint).join('; '), [whiskers, dots])
  return html`<div class="card"><div class="panels tall"><figure>${chart}</figure></div><p class="legend key">${key}</p></div>`
}
