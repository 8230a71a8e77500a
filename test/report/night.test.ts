import { expect, test } from 'vitest'
import { buildTrajectory } from '../../src/report/atif/trajectory.js'
import { runHtml } from '../../src/report/html/run.js'
import { runSuites } from '../../src/report/junit.js'
import { runMarkdown } from '../../src/report/markdown/run.js'
import { resultRows } from '../../src/report/model/result-rows.js'
import { runHeadline } from '../../src/report/model/wording.js'
import { assumption, needsApproval, night, nightScript, question } from './night.js'

const pageText = (model) => /<main>.*<\/main>/s.exec(runHtml(model, []))[0].replace(/<[^>]*>/g, '')

test('no report takes a provisional step for accepted, or a merged one for this run’s', () => {
  const model = night().finish()
  expect(runHeadline(model)).toBe(
    '0 of 7 steps verified. Steps 3, 4 and 5 wait for a person. Steps 6, 7 and 8 rest on unapproved work. Step 2 broke nothing, but is unproven. Step 1 was merged before this run.',
  )
  const passed = runSuites(model)[0].cases.filter(({ result }) => result !== 'skipped')
  expect(passed).toMatchObject([{ name: 'Step 2: Do 2', result: 'passed' }])
  for (const report of [runMarkdown(model), pageText(model)]) {
    expect(report).toContain('Provisional until step 5 is approved')
    expect(report).toContain('Merged before this run')
    expect(report).toContain('Not accepted yet, on tieoff/work-pending: steps 5–8.')
  }
})

test('every report has the whole question and assumption, and pages name the run in their commands', () => {
  const model = night().finish()
  const pages = [runMarkdown(model), pageText(model)]
  const junitDetails = runSuites(model)[0].cases.map(({ details }) => details)
  for (const report of [...pages, junitDetails.join('\n')])
    for (const line of [...question.split('\n'), assumption]) expect(report).toContain(line.trim())
  for (const page of pages) {
    expect(page).toMatch(/so I updated its test.*Changed expectations.*Deleted tests/s)
    expect(page.match(/tieoff (approve|answer).*/g).filter((command) => !command.includes(model.summary.run))).toEqual(
      [],
    )
  }
})

test('a test change is no failure, defect or false "done"', () => {
  const run = night()
  const model = run.finish()
  expect(model.figures).toMatchObject({ defects: 0, falseDones: 0 })
  expect(runMarkdown(model)).toMatch(/^\| 5 \|.*suite: passed, with 1 changed by the agent \|/m)
  expect(pageText(model)).not.toContain('Where checks broke')
  const source = { id: 'run', events: run.events, readTranscript: () => undefined }
  expect(buildTrajectory(source, '5').extra).toMatchObject({
    failures: [],
    failures_without_edits: needsApproval.failures,
  })
  expect(buildTrajectory({ ...source, about: {} }, '5').extra.failures).toEqual(needsApproval.failures)
})

const failing = [['1', 't1']]
const moved = { base: 'b'.repeat(40), tree: 'd'.repeat(40) }

test.each([
  ['gets an answer', (run) => run.work('1', { question }).add({ type: 'answered', step: '1', answer: 'Low' })],
  [
    'asks after a failure, or gets that answer',
    (run) => run.work('1', { failing }).work('1', { question }).add({ type: 'answered', step: '1', answer: 'Low' }),
  ],
  [
    'settles a conflict',
    (run) => run.work('1', { failing }).add({ type: 'reapplied', step: '1', ...moved, conflicts: ['a.js'] }),
    moved,
  ],
])('a round that %s is no repair', (_, begin, trees = {}) => {
  const run = nightScript([{}])
  begin(run)
  const model = run.work('1', trees).keep('1').finish()
  const [step] = model.steps
  expect(step.repairs).toBe(0)
  expect(resultRows(step, model, { failures: 1, message: 0 })).toHaveLength(1)
})

test('a round that asked is not blamed for what a later round fails', () => {
  const run = nightScript([{}]).work('1', { question })
  run.add({ type: 'answered', step: '1', answer: 'Low' })
  const [{ history }] = run.work('1', { failing }).work('1').finish().steps
  expect(history.map(({ failures, isRepair }) => [failures.length, isRepair])).toEqual([
    [0, false],
    [1, false],
    [0, true],
  ])
})
