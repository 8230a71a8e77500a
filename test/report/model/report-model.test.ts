import { expect, test } from 'vitest'
import { policies } from '../../../benchmarks/synthetic-attempts.mjs'
import { layOutGraph } from '../../../src/report/html/step-graph.js'
import { buildGrid } from '../../../src/report/model/grid.js'
import { buildReportModel } from '../../../src/report/model/report-model.js'
import { longRun, script } from '../journals.js'

const signs = { unrun: ' ', passed: '.', failed: 'x', mended: 'm', flaky: '~', edited: '!' }
const drawn = (reportModel) =>
  Object.fromEntries(
    buildGrid(reportModel).rows.map(({ name, marks }) => [name, marks.map((mark) => signs[mark]).join('')]),
  )
const suite = '1 test that never failed'

test('the grid shows where a test broke and was mended, and work that was set aside mends nothing', () => {
  const broke = [['1', 't1']]
  const run = script([{}, {}, {}]).round('1', broke).pass('1').round('2', broke).round('2', broke).pass('3')
  expect(drawn(run.finish())).toEqual({ t1: 'xmxx.', t2: '  .. ', t3: '    .', [suite]: '.....' })
})

test('when failed work is carried on, a later step can mend it', () => {
  const run = script([{}, {}], { policy: policies.alone })
    .round('1', [['1', 't1']])
    .keep('1')
    .pass('2')
  expect(drawn(run.finish()).t1).toBe('xm')
})

test('the grid shows no pass for a check that did not run', () => {
  const unbuilt = script([{}])
    .round('1', [['1', 't1']])
    .round('1', [['suite', 'build: make']])
    .pass('1')
  expect(drawn(unbuilt.finish())).toEqual({ t1: 'x m', 'build: make': ' xm', [suite]: '. .' })

  const served = (...failing) => drawn(script([{}, {}]).pass('1').round('2', failing).finish())
  const outage = ['suite', 'service: app']
  expect(served(outage)).toEqual({ t1: '. ', 'service: app': ' x', [suite]: '. ' })
  expect(served(['2', 't2'], outage)).toMatchObject({ t1: '..', t2: ' x' })

  const retiring = [{}, { replaces: { steps: ['1'], patterns: ['old'] } }]
  expect(drawn(script(retiring).pass('1').pass('2').finish())).toEqual({ t1: '. ', t2: ' .', [suite]: '. ' })

  const late = script([{}]).round('1', [['suite', 'old']])
  const { outline } = late.events[1]
  const steps = [{ ...outline.steps[0], replaces: { steps: [], patterns: ['old'] } }]
  expect(
    drawn(
      late
        .relaunch({ outline: { ...outline, steps } })
        .grade('1')
        .finish(),
    ).old,
  ).toBe('x ')
})

test('a baseline fails with its case, and excused or edited tests are no plain pass', () => {
  const checks = [{ kind: 'baseline', name: 'baseline: sums', source: 'recording' }]
  const edited = { needsApproval: { paths: [], diff: '', failures: [{ step: 'suite', test: 'old', message: '' }] } }
  const run = script([{ checks }, {}]).round('1', [['1', 'baseline: sums > big']])
  run
    .start('1')
    .end('1')
    .grade('1', [], { flaky: ['old', 'baseline: sums > small'] })
    .keep('1')
    .start('2')
    .end('2')
    .grade('2', [], edited)
  expect(run.reportModel().figures.sources).toContainEqual({ source: 'recording', checks: 1, defects: 1 })
  expect(drawn(run.finish())).toMatchObject({ 'baseline: sums': 'x~.', 'baseline: sums > big': 'xm ', old: '.~!' })
})

test('a long run’s grid keeps every failure, and folds the rest', () => {
  const reportModel = buildReportModel('/nowhere', longRun(60))
  const { columns, rows } = buildGrid(reportModel)
  const failing = reportModel.turns.filter(({ graded }) => graded.verdict.failures.length > 0)
  expect(failing.length).toBeGreaterThan(3)
  expect(columns.filter((_, column) => rows.some(({ marks }) => marks[column] === 'failed')).flat()).toEqual(failing)
  expect(columns.flat()).toEqual(reportModel.turns)
  expect(columns.length).toBeLessThan(25)
})

test('a defect is counted once however many tests it fails, against working time and known cost', () => {
  const used = (step, round) => ({ type: 'used', step, round, usage: { cost: 2 } })
  const both = [
    ['1', 't1'],
    ['suite', 'old'],
  ]
  const run = script([{}]).start('1').add(used('1', 1)).end('1').grade('1', both)
  run.start('1').add({ type: 'limited', step: '1', tree: run.events[0].start.tree, message: '', waitMs: 0 })
  run.add(run.events.at(-2), 500).add(used('1', 2)).end('1', 'Stuck.').grade('1', both).add({ type: 'finished' })
  const { figures, turns } = run.relaunch({}, 900).finish()
  expect(figures).toEqual({
    activeMs: 12 * 60_000,
    claimedDone: 1,
    falseDones: 1,
    defects: 1,
    defectsPerHour: 5,
    defectsPerDollar: 0.25,
    sources: [
      { source: 'person', checks: 1, defects: 1 },
      { source: 'suite', checks: 1, defects: 1 },
    ],
  })
  expect(turns.map(({ round }) => round.workedMs / 60_000)).toEqual([2, 3])
  expect(run.round('1').finish().figures.defectsPerDollar).toBeNull()
})

test('a run that was once without its sandbox is not reported as enforced', () => {
  const run = script([{}]).relaunch({ isolation: 'tamper-evident' }).pass('1').relaunch()
  expect(run.finish().summary.isolation).toBe('tamper-evident')
})

test('the drawing branches and joins, and leaves out a dependency that is implied', () => {
  const stops = [[], ['a'], ['a'], ['a', 'b', 'c'], []].map((buildsOn, row) => ({ id: 'abcde'[row], buildsOn }))
  expect(layOutGraph(stops)).toEqual([
    { lane: 0, arriving: [], passing: [], leaves: true },
    { lane: 1, arriving: [0], passing: [0], leaves: true },
    { lane: 0, arriving: [0], passing: [1], leaves: true },
    { lane: 0, arriving: [1, 0], passing: [], leaves: false },
    { lane: 0, arriving: [], passing: [], leaves: false },
  ])
})
