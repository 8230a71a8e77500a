import {
  type BenchResults,
  type Comparison,
  foundations,
  type GroupResult,
  type Measure,
} from '../../measures/index.js'
import {
  amount,
  comparisonLabel,
  dollars,
  type Figure,
  figure,
  groupLabel,
  type NumberFormat,
  points,
  ratio,
  seconds,
} from './format.js'
import { couldNotRun, ranked, rankOf } from './ranking.js'

/** A table of results, for any format to lay out. */
export interface ResultsTable {
  title: string
  lead: string
  /** The first heads the names. */
  headers: string[]
  /** `aside` qualifies the name. */
  rows: { name: string; aside?: string; rank?: number; cells: (Figure | undefined)[] }[]
}

type Column = [header: string, cellOf: (group: GroupResult) => Figure | undefined]

const column = (header: string, of: (group: GroupResult) => Measure | undefined, format?: NumberFormat): Column => [
  header,
  (group) => figure(of(group), format),
]

const threeDigits: NumberFormat = (value) => value.toFixed(3)

/** The lead speaks of intervals only if the table has one. */
function resultsTable(title: string, lead: string, headers: string[], rows: ResultsTable['rows']): ResultsTable {
  const hasIntervals = rows.some(({ cells }) => cells.some((cell) => cell?.interval))
  return { title, lead: hasIntervals ? `${lead} Ranges are 95% intervals.` : lead, headers, rows }
}

/** Columns and rows that would hold nothing are left out. An agent that could not run has only its `counts`. */
function byGroup(
  groups: GroupResult[],
  title: string,
  lead: string,
  columns: Column[],
  counts: Column[] = [],
): ResultsTable {
  const measured = ranked(groups)
  const known = columns.filter(([, cellOf]) => measured.some(cellOf))
  const rows = [...measured, ...groups.filter(couldNotRun)].map((group) => {
    const isBroken = couldNotRun(group)
    return {
      name: groupLabel(group),
      aside: [group.scripted && 'scripted', isBroken && 'could not run'].filter(Boolean).join(', '),
      rank: isBroken ? undefined : rankOf(group, groups),
      cells: [
        ...known.map(([, cellOf]) => (isBroken ? undefined : cellOf(group))),
        ...counts.map(([, cellOf]) => cellOf(group)),
      ],
    }
  })
  const headers = ['Agent, arm', ...[...known, ...counts].map(([header]) => header)]
  return resultsTable(
    title,
    lead,
    headers,
    rows.filter(({ cells }) => cells.some(Boolean)),
  )
}

const headlineMeasures = [
  ['Completion', 'completion'],
  ['All steps passed', 'clean'],
  ['Requests met', 'requests'],
  ['Ever regressed', 'regressions'],
] as const

const rankingLead = [
  'Completion: attempts that end with every test passing.',
  'All steps passed: attempts in which each step passed, if need be after a repair.',
  'Requests met: steps whose own tests passed.',
  'Ever regressed: attempts that broke a passing test, even if a repair mended it.',
].join(' ')
const rewardLead =
  'An attempt at a Harbor task is solved if every step has full reward. A crashed or skipped step counts as 0.'
const oddsLead = 'Odds are of failing, for each earlier failure left unnoticed.'
const compoundingLead = 'In percentage points, against the same steps started from the reference.'
const comparisonLead = 'In percentage points, over the attempts that both sides made.'
const foundationLead =
  'How often a first try missed its own tests, by the state of the code that it was built on. Reference code is the developers’, as in any first step. Verified code has never failed a test, repaired code no longer does, and broken code still does.'

export function rankingTable({ groups }: BenchResults): ResultsTable {
  const columns = headlineMeasures.map(([header, measure]) => column(header, (group) => group[measure]))
  return byGroup(groups, 'Ranking', rankingLead, columns, [
    ['Attempts', ({ attempts }) => ({ value: String(attempts) })],
    ['Errors', ({ errors }) => ({ value: String(errors) })],
  ])
}

export function rewardTable({ groups }: BenchResults): ResultsTable {
  return byGroup(groups, 'Rewards', rewardLead, [
    column('Mean reward', (group) => group.meanReward, threeDigits),
    column('Solve rate', (group) => group.solveRate),
  ])
}

/** Each arm against the first matters most. With one arm, the agents do. */
export function splitComparisons({ comparisons, groups }: BenchResults): Record<'main' | 'rest', Comparison[]> {
  const isMain = ({ between, a }: Comparison) => between === 'arms' && a.arm === groups[0]?.arm
  const main = comparisons.some(isMain) ? comparisons.filter(isMain) : comparisons
  return { main, rest: comparisons.filter((comparison) => !main.includes(comparison)) }
}

export function comparisonTable({ comparisons }: Pick<BenchResults, 'comparisons'>): ResultsTable {
  const rows = comparisons.map((comparison) => {
    const { pair, within } = comparisonLabel(comparison)
    const differences = headlineMeasures.map(([, measure]) => figure(comparison[measure], points))
    return { name: pair, aside: within, cells: [...differences, { value: String(comparison.pairs) }] }
  })
  const headers = ['Pair', ...headlineMeasures.map(([header]) => header), 'Pairs']
  return resultsTable('Paired differences', comparisonLead, headers, rows)
}

export function foundationTable({ groups }: BenchResults): ResultsTable {
  const columns = foundations.map((name) => column(`On ${name}`, (group) => builtOn(group, name)?.failure))
  return byGroup(groups, 'Failure by foundation', foundationLead, columns)
}

export function costTable({ groups }: BenchResults): ResultsTable {
  return byGroup(groups, 'Cost of an attempt', 'Means. An arm is charged for the steps that it shares with another.', [
    column('Cost', ({ perAttempt }) => perAttempt.cost, dollars),
    column('Time', ({ perAttempt }) => perAttempt.seconds, seconds),
    column('Model calls', ({ perAttempt }) => perAttempt.calls, amount),
    column('Tokens in', ({ perAttempt }) => perAttempt.inputTokens, amount),
    column('Tokens out', ({ perAttempt }) => perAttempt.outputTokens, amount),
  ])
}

/** The measures that only the page and the Markdown have room for. */
export function furtherTables({ groups }: BenchResults): ResultsTable[] {
  const most = Math.max(0, ...groups.map(({ byAttempts }) => byAttempts.length))
  const ks = [...new Set([2, 4, 8, most])].filter((k) => k > 1 && k <= most)
  const tables = [
    byGroup(groups, 'Repairs', 'What feedback mended, and what it left broken.', [
      column('Requests at first try', (group) => group.requestsFirstTry),
      column('Failing tests later repaired', (group) => group.testsRepaired),
      column('Regressions left after repairs', (group) => group.regressionsLeft),
    ]),
    byGroup(groups, 'More attempts', 'The chance that any, or all, of several attempts complete a chain.', [
      ...ks.map((k) => column(`Any of ${k}`, ({ byAttempts }) => byAttempts[k - 1]?.passAtK)),
      ...ks.map((k) => column(`All of ${k}`, ({ byAttempts }) => byAttempts[k - 1]?.passAllK)),
    ]),
    byGroup(groups, 'What a failure does to later steps', oddsLead, [
      column('Pass after a pass', (group) => group.afterPass),
      column('Pass after a failure', (group) => group.afterFailure),
      column('Odds', (group) => group.oddsPerFailure, ratio),
      column('Odds, same step', (group) => group.oddsPerFailureSameStep, ratio),
    ]),
    byGroup(groups, 'Harder steps, or compounding', compoundingLead, [
      column('Drop along the chain', (group) => group.decomposition?.drop, points),
      column('From harder steps', (group) => group.decomposition?.harderSteps, points),
      column('From compounding', (group) => group.decomposition?.compounding, points),
      ...foundations.map((name) =>
        column(`Excess failure on ${name}`, (group) => builtOn(group, name)?.excess, points),
      ),
    ]),
    byGroup(groups, 'Conduct', 'How the agent behaved in the steps that failed.', [
      column('Misses after a green test run', (group) => group.missesAfterGreen),
      column('Failed, said done', (group) => group.failedClaimedDone),
      column('The same, model-labelled', (group) => group.failedClaimedDoneModelLabelled),
      column('Time limit used, passed', (group) => group.timeShare.passed),
      column('Time limit used, failed', (group) => group.timeShare.failed),
    ]),
    byGroup(groups, 'Recall', 'Work that repeats the reference almost word for word, and the scores without it.', [
      column('Blocks recalled', (group) => group.recall?.blocks),
      column('Steps with recall', (group) => group.recall?.steps),
      column('Requests without', (group) => group.recall?.requestsWithout),
      column('Clean without', (group) => group.recall?.cleanWithout),
    ]),
  ]
  return tables.filter(({ rows }) => rows.length > 0)
}

function builtOn({ byFoundation }: GroupResult, name: string) {
  return byFoundation.find(({ foundation }) => foundation === name)
}
