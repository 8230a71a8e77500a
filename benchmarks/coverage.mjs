// How often the 95% intervals hold the truth. Studies are drawn from a made-up population whose figures are known exactly.
// Usage: node benchmarks/coverage.mjs [STUDIES [REPOSITORIES…]]
import { analyse } from '../dist/measures/analysis/analyse.js'
import { listGroups } from '../dist/measures/group-by.js'
import { attemptRows } from '../dist/measures/rows/attempt-rows.js'
import { toHistory } from '../dist/measures/rows/history.js'
import { Bootstrap } from '../dist/measures/statistics/bootstrap.js'
import { Estimator } from '../dist/measures/statistics/estimator.js'
import { oddsRatio, oddsRatioWithinStrata } from '../dist/measures/statistics/odds.js'
import { seededRandom } from '../dist/measures/statistics/random.js'
import { drawStudy } from './synthetic-study.mjs'

const [studies = 2000, ...given] = process.argv.slice(2).map(Number)
const sizes = given.length > 0 ? given : [3, 8, 20, 40, 140]
const design = { repositories: 600, chainsEach: 2, steps: 20, attempts: 4, arms: ['alone', 'named', 'reference'] }

const broken = ({ byFoundation }) => byFoundation.find(({ foundation }) => foundation === 'broken')

/** Each figure's kind, and where it stands among the results of `alone` and its comparison with `named`. */
const ratios = {
  completion: ['rate', (alone) => alone.completion],
  clean: ['rate', (alone) => alone.clean],
  requests: ['rate', (alone) => alone.requests],
  regressions: ['rate', (alone) => alone.regressions],
  'pass@4': ['rate', (alone) => alone.byAttempts[3].passAtK],
  'pass^4': ['rate', (alone) => alone.byAttempts[3].passAllK],
  'survival at step 10': ['rate', (alone) => alone.byStep[9].survival],
  testsRepaired: ['rate', (alone) => alone.testsRepaired],
  afterFailure: ['rate', (alone) => alone.afterFailure],
  failedClaimedDone: ['rate', (alone) => alone.failedClaimedDone],
  'excess when broken': ['difference', (alone) => broken(alone)?.excess],
  compounding: ['difference', (alone) => alone.decomposition.compounding],
  harderSteps: ['difference', (alone) => alone.decomposition.harderSteps],
  'difference in completion': ['difference', (_, paired) => paired.completion],
  'difference in requests': ['difference', (_, paired) => paired.requests],
  'difference in regressionsLeft': ['difference', (_, paired) => paired.regressionsLeft],
  cost: ['amount', (alone) => alone.perAttempt.cost],
}

const rows = []
for (const { chain, planned, events, shared = 0 } of drawStudy(design)) {
  const { id: attemptId, forks: _, ...place } = planned
  rows.push(...attemptRows({ ...place, attemptId, repository: chain.repository }, toHistory(events), shared))
}

// A ratio needs only each repository's sum and weight, so each is analysed once and not in every study that draws it.
const population = listGroups(rows, ({ repository }) => repository).map((own) => {
  const { groups, comparisons } = analyse({ rows: own, spent: { cost: null, isPartial: false, rounds: 0 } })
  const figures = Object.values(ratios).map(([, pick]) => pick(groups[0], comparisons[0]))
  const parts = figures.map((figure) => (figure ? { sum: figure.value * figure.n, weight: figure.n } : null))
  return { parts, steps: own.filter(({ arm }) => arm === 'alone') }
})

/** A repository that is drawn twice counts as two. */
function figuresOf(repositories, seed) {
  const drawn = repositories.map((repository, index) => ({ ...repository, cluster: String(index) }))
  const estimator = new Estimator(({ cluster }) => cluster, new Bootstrap(seed))
  const trials = drawn.flatMap(({ cluster, steps }) =>
    steps.map(({ chain, step, unnoticed: exposure, ownPassedFirst }) => {
      return { cluster, stratum: `${cluster} ${chain} ${step}`, exposure, failed: !ownPassedFirst }
    }),
  )
  const figures = Object.values(ratios).map(([kind], index) => estimator[kind](drawn, ({ parts }) => parts[index]))
  return [...figures, oddsRatio(trials), oddsRatioWithinStrata(trials)]
}

const truth = figuresOf(population, 1).map(({ value }) => value)

/** Among the studies that gave an interval, with their share where that is not nearly all. */
function coverageAt(size) {
  const random = seededRandom(size)
  const draw = () => population[Math.floor(random() * population.length)]
  const drawn = Array.from({ length: studies }, (_, seed) => figuresOf(Array.from({ length: size }, draw), seed))
  const column = truth.map((value, index) => {
    const intervals = drawn.map((figures) => figures[index]).filter((figure) => figure && figure.low !== null)
    const covered = intervals.filter(({ low, high }) => low <= value && value <= high).length
    const share = intervals.length < 0.995 * studies ? ` (of ${Math.round((100 * intervals.length) / studies)}%)` : ''
    return `${((100 * covered) / intervals.length).toFixed(1)}${share}`
  })
  console.error(`${size} repositories: ${column.join(' ')}`)
  return column
}

const columns = sizes.map(coverageAt)
console.log(`| Figure | Truth | ${sizes.join(' | ')} |\n|---|---|${'---|'.repeat(sizes.length)}`)
for (const [index, name] of [...Object.keys(ratios), 'oddsPerFailure', 'oddsPerFailureSameStep'].entries()) {
  console.log(`| ${name} | ${truth[index].toFixed(2)} | ${columns.map((column) => column[index]).join(' | ')} |`)
}
