import { nearestName } from '../nearest.js'
import type { LineReporter } from '../problems.js'
import { bareWords } from './typed-text.js'

export type PlanColumn = 'id' | 'request' | 'buildsOn' | 'foundation' | 'check' | 'replaces'

/** Each column's usual header comes first. Where a table has two headers for a column, the earlier one here wins. */
const names: Record<PlanColumn, string[]> = {
  id: ['#', 'ID', 'Step #', 'Step ID', 'Step no', 'Step number', 'Task ID', 'Task #', 'No', 'Nr', 'Num', 'Number', 'N'],
  request: ['Request', 'Requests', 'Prompt', 'Task', 'Tasks', 'Instruction', 'Instructions', 'Ask'],
  buildsOn: [
    ...['Builds on', 'Build on', 'Built on', 'Builds upon', 'Based on', 'Depends on', 'Depends', 'Dependencies'],
    ...['Dependency', 'Deps', 'Prerequisites', 'Prerequisite', 'Blocked by', 'Requires', 'Needs', 'After'],
  ],
  foundation: ['Foundation?', 'Foundations', 'Foundational', 'Is foundation', 'Foundation step'],
  check: [
    ...['Check', 'Checks', 'Checked by', 'Sealed check', 'Hidden check', 'Independent check', 'Acceptance check'],
    ...['Test', 'Tests', 'Hidden tests', 'Test file', 'Acceptance test', 'Acceptance tests', 'Verification', 'Verify'],
    ...['Verified by', 'Validation', 'Acceptance', 'Acceptance criteria', 'Done when'],
  ],
  replaces: ['Replaces', 'Replace', 'Supersedes', 'Retires'],
}
const vagueRequests = ['description', 'what', 'whattodo', 'change', 'feature', 'story', 'work', 'goal', 'title', 'item']
/** Columns that hold the results of earlier runs, which are not read. */
const resultHeaders = /^(earlier|previous|prior)(checks?|tests?)|^results?(fedback|$)|^checks?(results?|status|rerun)/
const longerHeaders: [PlanColumn, RegExp][] = [
  ['check', /^(checks?|tests?) (the|that|which|agent|it)\b/],
  ['request', /^(request|prompt|task) (to|for|text|description)\b/],
  ['buildsOn', /^(builds|depends) on\b/],
]

export interface TableHeader {
  /** The position of each column that the table has. */
  positions: Partial<Record<PlanColumn, number>>
  /** 3: surely a plan's header; 2: probably; 1: only if there is nothing better; 0: another kind of table. */
  likeness: number
  /** Whether every cell names a column. */
  allKnown: boolean
  report(to: LineReporter): void
}

interface ColumnMatch {
  position: number
  typed: string
  column: PlanColumn
  /** The lower it is, the more surely the header names this column. */
  rank: number
  meant?: string
}

type ChosenColumns = Map<PlanColumn, ColumnMatch>

const keyOf = (header: string) => header.toLowerCase().replace(/[^\p{L}\d#]/gu, '')
const known = (Object.keys(names) as PlanColumn[]).flatMap((column) =>
  names[column].map((name, rank) => ({ column, name, rank, key: keyOf(name) })),
)
const vagueRank = 100

export function readHeader(cells: string[]): TableHeader {
  const typed = cells.map(bareWords)
  const matches = typed.flatMap((text, position) => {
    const match = matchColumn(text)
    return match ? [{ ...match, position, typed: text }] : []
  })
  // "Step" heads the ids beside a request, and otherwise the request itself.
  const step = typed.findIndex((text) => /^steps?$/i.test(text))
  if (step >= 0) {
    const column = matches.some((match) => match.column === 'request') ? 'id' : 'request'
    matches.push({ position: step, typed: typed[step] ?? '', column, rank: vagueRank })
  }
  const chosen: ChosenColumns = new Map()
  for (const match of matches.toSorted((a, b) => a.rank - b.rank)) {
    if (!chosen.has(match.column)) chosen.set(match.column, match)
  }
  const matched = matches.map(({ position }) => position)
  const unknown = typed.filter((text, at) => text && !resultHeaders.test(keyOf(text)) && !matched.includes(at))
  return {
    positions: Object.fromEntries([...chosen].map(([column, { position }]) => [column, position])),
    likeness: likenessOf(chosen, unknown.length === 0),
    allKnown: unknown.length === 0,
    report: (to) => reportHeader(matches, chosen, unknown, to),
  }
}

function matchColumn(text: string): Pick<ColumnMatch, 'column' | 'rank' | 'meant'> | undefined {
  const key = keyOf(text.replace(/(?<=\S) ?\(.*\)/, '').replace('№', 'no'))
  if (!key || resultHeaders.test(key) || /^steps?$/.test(key)) return undefined
  const exact = known.find((name) => name.key === key)
  if (exact) return exact
  const column = longerHeaders.find(([, pattern]) => pattern.test(text.toLowerCase()))?.[0]
  if (column) return { column, rank: 0 }
  if (vagueRequests.includes(key)) return { column: 'request', rank: vagueRank + vagueRequests.indexOf(key) }
  // Short synonyms are one letter away from ordinary words, such as Text from Test.
  const likely = known.filter((name) => name.rank === 0 || name.key.length > 8).filter(({ key }) => key.length > 4)
  const keys = likely.map((name) => name.key)
  const first = /^(\S+) the agent/i.exec(text)?.[1]
  const misspelt = nearestName(key, [...keys, 'checks']) ?? nearestName(keyOf(first ?? ''), keys)
  const meant = known.find((name) => name.key === misspelt)
  return meant && { column: meant.column, rank: vagueRank - 1, meant: meant.name }
}

function likenessOf(chosen: ChosenColumns, allKnown: boolean): number {
  const request = chosen.get('request')
  const plain = request !== undefined && request.rank < vagueRank
  const numbered = chosen.has('id')
  const planColumns = chosen.size - Number(numbered) - Number(request !== undefined)
  if (request && (planColumns > 1 || (planColumns > 0 && (plain || numbered)) || (plain && allKnown))) return 3
  if (plain && numbered) return 2
  return plain || chosen.size > 1 ? 1 : 0
}

function reportHeader(matches: ColumnMatch[], chosen: ChosenColumns, unknown: string[], report: LineReporter): void {
  for (const { typed, column, meant, position, rank } of matches) {
    const winner = chosen.get(column)
    if (meant) report.error(`The column "${typed}" is not one that tieoff knows. Did you mean "${meant}"?`)
    else if (!winner || winner.position === position || column === 'id') continue
    else if (rank >= vagueRank)
      report.warn(`The column "${typed}" is not read: the request comes from "${winner.typed}".`)
    else report.error(`The columns "${winner.typed}" and "${typed}" mean the same. Merge them, or rename one.`)
  }
  if (!chosen.has('request')) report.error('The table has no "Request" column. Name the column that says what to do.')
  else if (!chosen.has('check') && unknown.length > 0) {
    const list = unknown.map((text) => `"${text}"`).join(', ')
    report.warn(`No column holds checks, and tieoff does not read ${list}. If checks are there, head it "Check".`)
  }
}

export function headerOf(column: PlanColumn): string {
  return names[column][0] ?? column
}
