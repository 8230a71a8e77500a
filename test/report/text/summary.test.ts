import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { applyEvent, fold } from '../../../src/engine/fold.js'
import { recordedProgress } from '../../../src/engine/progress.js'
import { RunCommands } from '../../../src/report/model/commands.js'
import { summarize } from '../../../src/report/model/summary.js'
import { eventLines } from '../../../src/report/text/events.js'
import { plainStyle } from '../../../src/report/text/style.js'
import { summaryText } from '../../../src/report/text/summary.js'
import { makeFolder } from '../../support/files.js'
import { assumption, needsApproval, night, nightScript, question } from '../night.js'

const textOf = (run, style = plainStyle) => summaryText(run.finish().summary, style)
const terminal = { ...plainStyle, width: 80, wraps: true }
const words = (text) => text.replace(/\s+/g, ' ')
const commandsAfter = (lead, text) => text.split(lead)[1].match(/tieoff [^#\n]*[^#\s]/g)

test('the morning’s summary says where each step stands, and ends with the shortest way to finish', () => {
  const text = textOf(night())
  expect(text).toMatch(/^= 1 +merged before this run$/m)
  expect(text).toMatch(/^~ 6 +Done\. +provisional: rests on step 5$/m)
  expect(text).toContain('Steps 6–8 rest on it.')
  expect(text).toContain('1 no-regressions, 1 merged, 3 provisional, 3 waiting.')
  expect(text).toContain('On the branch tieoff/work: step 2.\nNot accepted yet, on tieoff/work-pending: steps 5–8.')
  expect(text).toContain('The agent says: All 12 tests pass.\n  Confirm that.\n  tieoff approve 4')
  expect(text).not.toMatch(/fail|repair|6 !== 5/)
  expect(commandsAfter('Next:', text)).toEqual([
    'tieoff answer 3 --text "YOUR ANSWER"',
    'tieoff approve --all',
    'tieoff resume',
    'tieoff take',
  ])
})

test('a test change is shown with the agent’s reason, and a long edit hides neither its new side nor another kind', () => {
  const text = textOf(night())
  expect(text).toContain('The agent says: Done. The sum now has a fee, so I updated its test.')
  expect(text).toMatch(
    /Changed expectations: test\/sum.test.js: adds\n( +- equal\(5\)\n)+ +\+ equal\(6\)\n +and 15 more/,
  )
  expect(text).toContain("Deleted tests: test/sum.test.js: rounds\n    - test('rounds')\n")
  expect(text).toMatch(/tieoff diff 5 +# its whole change\n {2}tieoff approve 5/)
})

test('the edits of an older journal are shown by file', () => {
  expect(textOf(night({ ...needsApproval, changes: undefined }))).toContain(
    'these fail or are gone: old\n  Edited: test/sum.test.js\n    - equal(5)\n    + equal(6)\n',
  )
})

test('a line that is too long shows the part that changed', () => {
  const start = 'const a = 1; '.repeat(20)
  const changes = [{ kind: 'expectation', path: 'a.js', tests: [], diff: `@@\n-${start}is(200)\n+${start}is(201)\n` }]
  expect(textOf(night({ ...needsApproval, changes }), terminal)).toMatch(/- ….*is\(200\)\n +\+ ….*is\(201\)/)
})

test('questions, answers and assumptions are whole, and fit a terminal', () => {
  const run = night()
  for (const line of [...question.split('\n'), assumption]) expect(textOf(run)).toContain(line.trim())
  const narrow = textOf(run, terminal)
  expect(words(narrow)).toContain(words(question))
  expect(narrow.split('\n').filter((line) => line.length > 80)).toEqual([])

  run.add({ type: 'answered', step: '3', answer: 'A low one.' })
  expect(words(textOf(run))).toContain(`${words(question)} In step 3, the answer was: A low one.`)
  expect(run.finish().summary.steps.slice(1, 3)).toMatchObject([
    { assumptions: [assumption] },
    { status: 'pending', decision: 'answered', question: null, answers: [{ question, answer: 'A low one.' }] },
  ])
})

test('new files and dependencies are named, with those at the top first', () => {
  const run = night()
  const files = ['a/1', 'a/2', 'a/3', 'a/4', 'scratch.txt'].map((path) => ({ path, status: 'added' }))
  run.events.findLast(({ type }) => type === 'graded').change = {
    files: [...files, { path: 'package.json', status: 'changed' }],
    dependencies: [{ manifest: 'package.json', name: 'left-pad', to: '^1.3.0' }],
  }
  expect(textOf(run)).toContain(
    'Dependencies in step 8: added left-pad ^1.3.0\nNew files in step 8: scratch.txt, a/1, a/2, a/3 and 1 more',
  )
})

test('only a step on the result branch has a commit', () => {
  const { steps } = night().finish().summary
  expect(steps.filter(({ commit }) => commit).map(({ id }) => id)).toEqual(['2'])
  expect(steps.filter(({ pendingCommit }) => pendingCommit).map(({ id }) => id)).toEqual(['5', '6', '7', '8'])
})

test('every command names a run that is not the latest', () => {
  const project = makeFolder()
  for (const id of ['1', '2']) {
    mkdirSync(join(project, 'runs', id), { recursive: true })
    writeFileSync(join(project, 'runs', id, 'journal.jsonl'), '')
  }
  const run = night()
  run.add({ type: 'halted', message: 'Three steps in a row have failed. Run `tieoff resume` to go on.' })
  const state = fold(run.events)
  const commandsIn = (id) =>
    summaryText(summarize({ folder: join(project, 'runs', id), state, isLive: false }), plainStyle).match(/tieoff .*/g)
  expect(commandsIn('1').filter((command) => !command.includes(state.started.run))).toEqual([])
  expect(commandsIn('2').filter((command) => command.includes(state.started.run))).toEqual([])
})

test('a step’s id stays one word of a command', () => {
  const commands = new RunCommands({ run: 'r', isLatest: false })
  expect(commands.forStep('approve', 'a b;$(c)')).toBe("tieoff approve 'a b;$(c)' --run r")
  expect(commands.forStep('diff', '-1')).toBe('tieoff diff --run r -- -1')
})

test('a live run suggests only decisions, which name the work, and none without a sandbox', () => {
  const { summary } = night().reportModel(true)
  const text = summaryText(summary, plainStyle)
  expect(text).toContain(`tieoff approve 5 --run ${summary.run} --seen ${summary.steps[4].seen}`)
  expect(text).not.toMatch(/tieoff (approve --all|open|resume|take)/)
  const unsealed = summaryText({ ...summary, takesDecisions: false }, plainStyle)
  expect(unsealed).not.toMatch(/tieoff (approve|answer|resume|take)/)
})

test('a test that fails in two runs, or for two steps, is listed once', () => {
  const failing = [
    ['1', 'npm test', 'exited with 1'],
    ['suite', 'npm test', 'exited with 1'],
    ['1', 'npm test', 'exited with 2'],
  ]
  const text = textOf(nightScript([{}]).work('1', { failing }).work('1', { failing }))
  expect(text).toContain('failed after 1 repair: 1 failure')
  expect(text.match(/npm test \(/g)).toHaveLength(1)
})

test('progress tells of a provisional step once, and of a question in full', () => {
  const run = night()
  run.relaunch()
  for (const step of ['5', '6', '7', '8']) run.hold(step)
  const state = fold(run.events.slice(0, 2))
  const lines = run.events.slice(2).flatMap((event) => {
    applyEvent(state, event)
    return eventLines(recordedProgress(event, state), plainStyle)
  })
  expect(lines.filter((line) => /^[~?=]/.test(line))).toEqual([
    '= Step 1: merged before this run',
    '? Step 3 waits for an answer',
    '? Step 4 waits for a person',
    '? Step 5 waits for a person to approve its test changes',
    ...['6', '7', '8'].map((step) => `~ Step ${step}: provisional, rests on step 5`),
  ])
  expect(words(lines.join('\n'))).toContain(words(question))
})
