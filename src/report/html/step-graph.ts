import { type Html, html } from './markup.js'

interface GraphRow {
  id: string
  buildsOn: string[]
}

/** The lines that one row holds, by lane. */
export interface GraphRowLines {
  lane: number
  /** Lanes that come down to this row's node. */
  arriving: number[]
  passing: number[]
  leaves: boolean
}

const mostLanes = 4
const laneWidth = 20
const nodeY = 21

/** Lays a chain out as git draws a history: a row keeps a lane open until the last row that builds on it. */
export function layOutGraph(graphRows: GraphRow[]): GraphRowLines[] {
  const parents = directParents(graphRows)
  const lastChild = new Map(parents.flatMap((rows, child) => rows.map((parent) => [parent, child] as const)))
  const lanes: (number | undefined)[] = Array.from({ length: mostLanes + 1 }, () => undefined)
  return parents.map((own, row) => {
    const arriving = own.map((parent) => lanes.indexOf(parent)).filter((lane) => lane !== -1)
    for (const lane of arriving) if (lastChild.get(lanes[lane] ?? -1) === row) lanes[lane] = undefined
    const passing = lanes.flatMap((holder, lane) => (holder === undefined ? [] : lane))
    const lane = lanes.indexOf(undefined)
    // The last lane stays free for nodes. A line that finds no room is left to the words beside it.
    const leaves = lastChild.has(row) && lane < mostLanes
    if (leaves) lanes[lane] = row
    return { lane, arriving, passing, leaves }
  })
}

/** Leaves out what a row builds on through another row anyway. */
function directParents(graphRows: GraphRow[]): number[][] {
  const rowOf = new Map(graphRows.map(({ id }, row) => [id, row]))
  // Each row's ancestors, with one bit a row.
  const ancestors: bigint[] = []
  const bitOf = (row: number) => 1n << BigInt(row)
  return graphRows.map(({ buildsOn }, row) => {
    const named = [...new Set(buildsOn.map((id) => rowOf.get(id) ?? row))].filter((parent) => parent < row)
    const indirect = named.reduce((bits, parent) => bits | (ancestors[parent] ?? 0n), 0n)
    ancestors.push(named.reduce((bits, parent) => bits | bitOf(parent), indirect))
    return named.filter((parent) => !(indirect & bitOf(parent)))
  })
}

export function stepGraphWidth(graph: GraphRowLines[]): number {
  return xOf(Math.max(0, ...graph.map(({ lane }) => lane))) + 18
}

/** It stretches with its row, so the lines stay joined when a step is unfolded. */
export function stepGraph(lines: GraphRowLines, width: number, mark: string, isSquare: boolean): Html {
  const { lane, arriving, passing, leaves } = lines
  const x = xOf(lane)
  const down = (at: number, from: number) => html`<line x1="${at}" x2="${at}" y1="${from}" y2="100%"/>`
  const bend = (from: number) =>
    html`<path d="M${from} 0V7Q${from} ${nodeY} ${from + Math.sign(x - from) * 14} ${nodeY}H${x}"/>`
  return html`<svg class="step-graph" width="${width}" aria-hidden="true">
    ${passing.map((other) => down(xOf(other), 0))}
    ${arriving.map((other) => bend(xOf(other)))}
    ${leaves && down(x, nodeY)}
    <g transform="translate(${x} ${nodeY})"><rect x="-9" y="-9" width="18" height="18" rx="${isSquare ? 4 : 9}"/><path class="mark" d="${mark}"/></g>
  </svg>`
}

function xOf(lane: number): number {
  return 11 + lane * laneWidth
}
