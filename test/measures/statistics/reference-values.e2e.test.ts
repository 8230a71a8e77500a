import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { writeStudy } from '../../../benchmarks/synthetic-study.mjs'
import { analyse } from '../../../src/measures/analysis/analyse.js'
import { exportRows } from '../../../src/measures/rows/export.js'
import { Bootstrap } from '../../../src/measures/statistics/bootstrap.js'
import { Estimator } from '../../../src/measures/statistics/estimator.js'
import { oddsRatio } from '../../../src/measures/statistics/odds.js'
import { seededRandom } from '../../../src/measures/statistics/random.js'
import { criticalT } from '../../../src/measures/statistics/student.js'
import { readStudy } from '../../../src/measures/study.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'

test('intervals and odds agree with SciPy and statsmodels on the exported rows', (context) => {
  needs(context, 'statsmodels')
  const folder = makeFolder()
  writeStudy(folder, { repositories: 40, steps: 16, attempts: 4, arms: ['alone', 'named', 'reference'] })
  const study = readStudy(folder)
  exportRows(folder, study.rows)
  const script = fileURLToPath(new URL('second-opinion.py', import.meta.url))
  const theirs = JSON.parse(execFileSync('python3', [script, join(folder, 'steps.csv')], { encoding: 'utf8' }))
  const {
    groups: [alone],
    comparisons,
  } = analyse(study)
  const ours = { ...alone, ...alone.perAttempt, ...alone.decomposition, gain: comparisons[0].completion }

  expect(Object.keys(theirs.resampled)).toHaveLength(7)
  for (const [name, { value, low, high, percentile }] of Object.entries(theirs.resampled)) {
    const gap = (from, to) => Math.max(Math.abs(ours[name].low - from), Math.abs(ours[name].high - to)) / (high - low)
    expect(ours[name].value, name).toBeCloseTo(value, 9)
    // The draws differ, which moves an end by about 0.8% of the width.
    expect(gap(low, high), name).toBeLessThan(0.025)
    // With this many repositories, the corrections are small.
    expect(gap(...percentile), name).toBeLessThan(0.12)
  }
  for (const name of ['oddsPerFailure', 'oddsPerFailureSameStep']) {
    for (const part of ['value', 'low', 'high']) expect(ours[name][part], name).toBeCloseTo(theirs.odds[name][part], 5)
  }
  expect(theirs.critical.map((_, index) => criticalT(index + 1))).toEqual(
    theirs.critical.map((t) => expect.closeTo(t, 8)),
  )
})

/** Repositories of 4 to 27 attempts. Their rates lie evenly from 0.4 to 1, and a second arm repairs a share of 0 to 0.6. */
function drawAttempts(repositories, random) {
  return Array.from({ length: repositories }, (_, index) => {
    const [rate, repair] = [0.4 + 0.6 * random(), 0.6 * random()]
    return Array.from({ length: 4 + Math.floor(24 * random()) }, () => {
      const passed = random() < rate
      const exposure = Math.floor(4 * random() * rate)
      const odds = 0.2 * 2 ** exposure
      const failed = random() < odds / (1 + odds)
      return { cluster: String(index), passed, repaired: !passed && random() < repair, exposure, failed }
    })
  }).flat()
}

test.for([
  [3, 0.9],
  [8, 0.92],
  [40, 0.93],
])('with %i repositories, a share of at least %f of the intervals hold the truth', ([repositories, least]) => {
  const studies = 2000
  const random = seededRandom(repositories)
  const estimator = new Estimator(({ cluster }) => cluster, new Bootstrap(1))
  const figures = Array.from({ length: studies }, () => {
    const attempts = drawAttempts(repositories, random)
    const rate = estimator.rate(attempts, ({ passed }) => passed)
    return [rate, estimator.difference(attempts, ({ repaired }) => repaired), oddsRatio(attempts)]
  })
  for (const [index, truth] of [0.7, 0.3 * 0.3, 2].entries()) {
    const intervals = figures.map((each) => each[index]).filter((figure) => figure && figure.low !== null)
    const coverage = intervals.filter(({ low, high }) => low <= truth && truth <= high).length / intervals.length
    expect(intervals.length).toBeGreaterThan(0.9 * studies)
    expect(coverage).toBeGreaterThanOrEqual(least)
    if (repositories >= 40) expect(coverage).toBeLessThanOrEqual(0.97)
  }
})
