import { expect, test } from 'vitest'
import { analyse } from '../../../src/measures/analysis/analyse.js'
import { withTaskColumns } from '../../../src/measures/rows/attempt-rows.js'
import { readStudy } from '../../../src/measures/study.js'
import { writeFiles } from '../../support/files.js'
import { attempt, ended, finished, graded, kept, launched, makeStudy, played, started, used } from '../journals.js'

const resultsOf = (attempts, options) => analyse(readStudy(makeStudy(attempts)), options)
const [pass, miss] = [attempt([], []), attempt(['1:a'], ['1:a', '2:b'])]
const across = (repositories, entry) =>
  Array.from({ length: repositories }, (_, index) => ({ repository: `r${index}`, ...entry }))

test('repositories that all agree give no certainty', () => {
  const { groups, comparisons } = resultsOf([
    ...across(5, { agent: 'good', events: pass }),
    ...across(5, { agent: 'bad', events: miss }),
    ...across(5, { agent: 'half', events: attempt([], ['2:b']) }),
  ])
  // Five passes in a row happen one time in forty at a rate of 0.478.
  const edge = 0.025 ** (1 / 5)
  const near = (value, low, high) => ({ value, low: expect.closeTo(low), high: expect.closeTo(high) })
  expect(groups.map(({ requests }) => requests)).toMatchObject([
    near(1, edge, 1),
    near(0, 0, 1 - edge),
    near(0.5, edge / 2, 1 - edge / 2),
  ])
  expect(comparisons[0]).toMatchObject({
    between: 'agents',
    completion: near(-1, -1, 1 - 2 * edge),
    regressions: near(0, edge - 1, 1 - edge),
  })
})

test('rewards outside 0 to 1 lie within their intervals', () => {
  const rewarded = (agent, rewards) =>
    rewards.map((reward, index) => {
      const events = [launched(1), ...played('1', ['1:a'], { rewards: { reward } }), finished]
      return { agent, repository: `r${index}`, events }
    })
  const study = readStudy(makeStudy([...rewarded('low', [-5, -7, -6]), ...rewarded('high', [40, 60, 55])]))
  withTaskColumns(study.rows, { strategy: 'mean', hostTools: false })
  const { groups, comparisons } = analyse(study)
  for (const { meanReward } of [...groups, ...comparisons]) {
    expect(meanReward.low).toBeLessThan(meanReward.value)
    expect(meanReward.high).toBeGreaterThan(meanReward.value)
  }
})

test('one repository speaks for its own chains, and one attempt gives no interval', () => {
  const [one] = resultsOf([{ events: pass }]).groups
  expect(one).toMatchObject({ scope: 'these chains only', requests: { value: 1, low: null, high: null } })
  const { groups, notes } = resultsOf([pass, miss, pass].map((events, index) => ({ events, attempt: index + 1 })))
  expect(groups[0].completion.low).toBeLessThan(0.2)
  expect(groups[0].completion.high).toBeGreaterThan(0.9)
  expect(notes.join()).toContain('these chains only')
})

test('errors count as not passed, and unfinished attempts do not count', () => {
  const halted = [launched(2), ...played('1', []), { type: 'halted', step: '2', message: '' }, finished]
  const attempts = [{ events: pass }, { events: halted }, { error: 'No setup.' }, { events: pass.slice(0, -1) }, {}]
  const { groups, notes } = resultsOf([
    ...attempts.map((each, index) => ({ ...each, attempt: index + 1 })),
    { arm: 'named' },
  ])
  expect(groups).toMatchObject([
    {
      attempts: 3,
      errors: 2,
      unfinished: 2,
      steps: { passed: 3, failed: 0, blocked: 1, error: 2 },
      completion: { value: 1 / 3 },
      requests: { value: 0.5 },
    },
    { attempts: 0, unfinished: 1, completion: null, requests: null, byStep: [] },
  ])
  expect(notes.slice(0, 2).join()).toMatch(/unfinished: 3 attempts.*2 attempts that ended in an error/)
})

test('a shared prefix is charged to each arm, and once to the total', () => {
  const round = (step, cost, number, failing) => [
    started(step, number),
    used(step, { cost }, number),
    ended(step, { round: number }),
    graded(step, failing),
  ]
  const trunk = [
    launched(2),
    ...round('1', 1, 1, ['1:a']),
    kept('1'),
    ...round('2', 2, 1, ['1:a']),
    kept('2'),
    finished,
  ]
  const fork = [launched(2), ...round('1', 4, 2, []), kept('1'), ...round('2', 8, 1, []), kept('2'), finished]
  const parent = { path: '../a0/journal.jsonl', sequence: 5 }
  const study = readStudy(
    makeStudy([{ events: trunk }, { arm: 'named', events: fork, parent }, { arm: 'free', events: pass }]),
  )
  const { groups, spent } = analyse(study)
  expect(groups.map(({ perAttempt }) => perAttempt.cost?.value)).toEqual([3, 13, undefined])
  expect(spent).toEqual({ cost: 15, isPartial: true, rounds: 6 })
  expect(study.rows.map(({ shared }) => shared)).toEqual([false, false, true, false, false, false])
})

test('arms are compared over the attempts that both made', () => {
  const alone = [miss, pass, pass].map((events, index) => ({ events, attempt: index + 1 }))
  const [{ pairs, completion }] = resultsOf([...alone, { arm: 'named', events: pass }]).comparisons
  expect(pairs).toBe(1)
  expect(completion.value).toBe(1)
})

test('a step that was recalled once is left out of every attempt at it', () => {
  const folder = makeStudy([{ events: attempt([], ['2:b']) }, { attempt: 2, events: attempt(['1:a'], []) }])
  const probed = (attemptId, step, recalledBlocks) => ({ attemptId, step, referenceBlocks: 2, recalledBlocks })
  const steps = [probed('a0', '1', 1), probed('a0', '2', 0), probed('a1', '1', 0), probed('a1', '2', 0)]
  writeFiles(folder, { 'recall.json': JSON.stringify({ format: 1, steps }) })
  expect(analyse(readStudy(folder)).groups[0].recall).toMatchObject({
    blocks: { value: 1 / 8 },
    steps: { value: 0.5 },
    requestsWithout: { value: 0.5, n: 2 },
    cleanWithout: { value: 0.5 },
  })
})

test('the seed decides the intervals, and the order of the attempts does not', () => {
  const attempts = across(9, {}).map((each, index) => ({ ...each, events: index % 3 ? pass : miss }))
  const low = (some, seed) => resultsOf(some, { seed }).groups[0].completion.low
  expect(low(attempts.toReversed(), 1)).toBe(low(attempts, 1))
  expect(low(attempts, 2)).not.toBe(low(attempts, 1))
})

test('odds that no finite factor fits are unknown', () => {
  const attempts = [pass, miss, attempt([], ['2:b'])].map((events, index) => ({ events, attempt: index + 1 }))
  expect(resultsOf(attempts).groups[0]).toMatchObject({ oddsPerFailure: null, oddsPerFailureSameStep: null })
})
