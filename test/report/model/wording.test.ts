import { expect, onTestFinished, test, vi } from 'vitest'
import { buildGrid } from '../../../src/report/model/grid.js'
import {
  ratesText,
  runHeadline,
  statusWithReason,
  turnResultText,
  turnStatus,
} from '../../../src/report/model/wording.js'
import { script } from '../journals.js'

const [changed, other] = [{ tree: 'f'.repeat(40) }, { tree: 'e'.repeat(40) }]
const look = { tasks: ['Look'] }
const rejected = (step) => ({ type: 'rejected', step, reason: 'No' })

test('decisions show on their rows before a resume, and rejected work never reads as passed', () => {
  const run = script([look, look, {}]).round('1').round('2').start('3').end('3', '', { question: 'Which?' })
  run.add({ type: 'finished' }).add({ type: 'approved', step: '1', tree: run.events[0].start.tree })
  run.add(rejected('2')).add({ type: 'answered', step: '3', answer: 'This' })
  expect(run.reportModel().steps.map(statusWithReason)).toEqual([
    'Approved, and goes on the branch when the run is resumed',
    'Rejected, and goes back to the agent when the run is resumed',
    'Answered, and goes back to the agent when the run is resumed',
  ])
  expect(runHeadline(run.reportModel())).toContain('Step 1 is approved. Step 2 is rejected. Step 3 has its answer.')
  expect(statusWithReason(run.reportModel(true).steps[1])).toBe('Rejected, and goes back to the agent')

  // The second round changes nothing.
  const { turns, repairs } = run.relaunch().round('2').start('2').end('2', '', changed).grade('2').finish().steps[1]
  expect(turns.map(turnResultText)).toEqual(['Rejected by a person', 'Rejected by a person', 'Everything passed'])
  expect(turns.map(turnStatus)).toEqual(['failed', 'failed', 'verified'])
  expect(repairs).toBe(0)
})

test.each([[[]], [[['1', 't1']]]])('settling a conflict is no repair, after the failures %j', (failing) => {
  const moved = { base: other.tree, ...changed }
  const run = script([{}]).round('1', failing)
  run.add({ type: 'reapplied', step: '1', ...moved, conflicts: ['a'] })
  run.start('1').end('1', 'Done.', moved).grade('1', [], {}, moved).keep('1')
  expect(run.finish().steps[0]).toMatchObject({ status: 'verified', rounds: 2, repairs: 0 })
})

const needsApproval = { paths: ['old'], diff: '', failures: [{ step: 'suite', test: 'old', message: '' }] }
const work = (run, tree, failing, more) => run.start('1').end('1', 'Done.', tree).grade('1', failing, more, tree)

test('a tree has one verdict: an open change to a test is no false "done" and no defect', () => {
  const none = { falseDones: 0, defects: 0 }
  expect(work(script([{}]), changed, [], { needsApproval }).finish().figures).toMatchObject(none)

  const failedFirst = () => work(script([{}]), changed, [['suite', 'old']])
  const model = work(failedFirst(), changed, [], { needsApproval }).finish()
  expect(model.figures).toMatchObject(none)
  expect(turnResultText(model.turns[0])).toBe('The same work passed a later grading')
  expect(buildGrid(model).rows.find(({ name }) => name === 'old').marks).toEqual(['edited', 'edited'])
  expect(failedFirst().grade('1', [], {}, changed).finish().figures).toMatchObject(none)
  expect(work(failedFirst(), other, []).finish().figures).toMatchObject({ falseDones: 1, defects: 1 })
})

test('work that fails a check which was added later is a defect, and only the repairs after it are false "done"s', () => {
  const pinned = () => work(script([{}]), changed, []).grade('1', [['1', 'pin']], {}, changed)
  expect(pinned().finish().figures).toMatchObject({ falseDones: 0, defects: 1 })
  const unmended = work(work(pinned(), other, [['1', 'pin']]), other, [['1', 'pin']])
  expect(unmended.finish().figures).toMatchObject({ falseDones: 2, defects: 1 })
})

test('a step with no check is not told that its check may be wrong', () => {
  const run = work(work(script([{ checks: [] }]), changed, [['1', 't1']]), other, [['1', 't1']])
  expect(run.finish().steps[0]).toMatchObject({ status: 'failed', doubted: [], advice: null })
})

test('a rate per hour needs ten minutes of work', () => {
  expect(ratesText({ activeMs: 5000, defectsPerHour: 260, defectsPerDollar: null })).toBe('too short a run for a rate')
  expect(ratesText({ activeMs: 5000, defectsPerHour: 260, defectsPerDollar: 2 })).toBe('2 per dollar')
  expect(ratesText({ activeMs: 600_000, defectsPerHour: 6, defectsPerDollar: 2 })).toBe('6 per hour, 2 per dollar')
})

test('time counts the round that is under way, and goes on through a decision in mid-run', () => {
  const run = script([look, {}]).round('1').start('2').add(rejected('1'), 2)
  vi.setSystemTime(Date.parse(run.events.at(-1).at) + 60_000)
  onTestFinished(() => void vi.useRealTimers())
  for (const { figures, turns } of [run.reportModel(true), run.end('2').reportModel()])
    expect([figures.activeMs / 60_000, turns[1].round.workedMs / 60_000]).toEqual([8, 3])
})
