import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { seenQuestion, seenResult } from '../../src/ask/index.js'
import { runHtml } from '../../src/report/html/run.js'
import { runMarkdown } from '../../src/report/markdown/run.js'
import { buildGrid } from '../../src/report/model/grid.js'
import { stepBehaviourText } from '../../src/report/text/behaviour.js'
import { eventLines } from '../../src/report/text/events.js'
import { plainStyle } from '../../src/report/text/style.js'
import { summaryText } from '../../src/report/text/summary.js'
import { asked, probedNight, result } from './probed.js'
import { hostile } from './shop.js'

const terminal = { ...plainStyle, width: 80, wraps: true }
const words = (text) => text.replace(/\s+/g, ' ')

const shop = [
  {
    questions: [asked('1', 'empty', ['0', 'error']), asked('1', 'half', ['1', '2'], { words: 'As banks do' })],
    results: [
      result('1', 'total', '1', '2', { expects: 'change' }),
      result('1', 'empty', '', '0', { questionId: '1-empt' }),
      result('1', 'half', '', '2', { questionId: '1-half' }),
    ],
  },
  {
    results: [
      result('2', 'tax', '3', '4', { expects: 'change' }),
      result('2', 'idle', '3', '3', { expects: 'change' }),
      result('2', 'stock', '3', '3', { expects: 'same' }),
      result('2', 'dice', '3', '3', { whyUnusable: 'varies' }),
      result('1', 'total', '2', '2.0'),
      result('1', 'half', '2', '1.5', { questionId: '1-half' }),
      result('2', 'ship', '5', 'boom\n(exit 1)', { failed: 'after' }),
    ],
  },
  { questions: [asked('3', 'late', ['a', 'b'])], results: [], problem: 'The service did not start.' },
]

test('the JSON has the changes in order, the questions apart, and what became of the other probes', () => {
  const { steps, outcome } = probedNight(shop).finish().summary
  expect(outcome).toBe('passed')
  expect(steps[0].changes).toMatchObject([
    { id: expect.stringMatching(/^1-\w{4}$/), command: 'total', before: '1', after: '2' },
  ])
  expect(steps[1].changes.map(({ command, probeOf }) => `${command} ${probeOf}`)).toEqual([
    'ship null',
    'total 1',
    'half 1',
    'tax null',
  ])
  expect(steps[1].probes).toEqual({
    ran: 5,
    unchanged: 2,
    expectedToChange: ['idle'],
    unsteady: [{ command: 'dice', reason: 'varies' }],
    problem: null,
  })
  expect(steps[0].examinerQuestions).toMatchObject([
    { gives: '0', option: 1, changedBy: null },
    { gives: '1.5', option: null, changedBy: '2', words: 'As banks do' },
  ])
  expect(steps[2]).toMatchObject({ changes: [], probes: { ran: 0, problem: 'The service did not start.' } })
})

test('commands that are saved name the result or the question that was shown', () => {
  const { summary } = probedNight(shop).finish()
  const text = summaryText({ ...summary, running: true, takesDecisions: true }, { ...terminal, width: 200 })
  const seenIn = (command) => new RegExp(`tieoff ${command} --run \\S+ --seen (\\w+)`).exec(text)?.[1]
  expect(seenIn('pin 2-\\w{4} --before')).toBe(seenResult(summary.steps[1].changes[0]))
  expect(seenIn('pin 1-empt')).toBe(seenResult({ command: 'empty', after: '0' }))
  expect(seenIn('answer 1-empt --option 2')).toBe(seenQuestion(shop[0].questions[0]))
})

test('a run with no probes has no changes, and says nothing of them', () => {
  const { summary } = probedNight([{}]).finish()
  expect(summary.steps[0]).toMatchObject({ changes: [], examinerQuestions: [], probes: { ran: 0, problem: null } })
  expect(summaryText(summary, terminal)).not.toMatch(/probe|pin/i)
})

test('the summary shows what is surprising and what is open, and counts the rest', () => {
  const text = summaryText(probedNight(shop).finish().summary, terminal)
  expect(text).toMatch(
    /Step 2 changed a probe of step 1 \(2-\w{4}\)\n {2}\$ total\n {2}before {2}2\n {2}after {3}2\.0\n/,
  )
  expect(text).not.toContain('$ tax')
  expect(text).toMatch(/tieoff pin 2-\w{4} --before/)
  expect(text).toMatch(/The code gives option 1\.\n +tieoff pin 1-empt +#.*\n +tieoff answer 1-empt --option 2 /)
  for (const sentence of [
    '3 changed in a way worth a look, 2 changed as expected, 2 did not change.',
    'Expected to change, and did not: 1 probe of step 2.',
    'No whole, steady result: 1 probe of step 2.',
    'Step 3: The service did not start.',
    'You said: As banks do',
    'the code 1.5 The code gives none of the options, since step 2 changed the result.',
    'No finished work to try yet for 1 open question of step 3.',
  ])
    expect(words(text)).toContain(sentence)
})

test('twenty steps with a dozen long changes each give a short summary that fits, and diff has them whole', () => {
  const long = (end) => `${'値 same\n'.repeat(30)}${'word '.repeat(40)}${end}`
  const probes = (step) =>
    Array.from({ length: 12 }, (_, at) => result(step, `show ${at} ${'x'.repeat(300)}`, long('old'), long('new')))
  const { summary } = probedNight(Array.from({ length: 20 }, (_, at) => ({ results: probes(String(at + 1)) }))).finish()
  const text = summaryText(summary, terminal)
  expect(text.split('\n').filter((line) => stringWidth(line) > 80)).toEqual([])
  expect(text.split('\n').length).toBeLessThan(130)
  expect(text).toMatch(/before {2}line 31: ….* old\n {2}after {3}line 31: ….* new/)
  expect(text).toContain('Not shown: 228 more changes worth a look, in steps 1–20.')
  const whole = stepBehaviourText(summary, summary.steps[0], plainStyle)
  expect(whole.match(/ {3}値 same/g)).toHaveLength(12 * 2 * 30)
  expect(whole.match(/> (word ){40}(old|new)/g)).toHaveLength(12 * 2)
})

test('of forty open questions the summary shows five, the unforeseen first, and the page has all', () => {
  const steps = Array.from({ length: 20 }, (_, at) => {
    const questions = ['one', 'two'].map((name) => asked(String(at + 1), `${name} ${at + 1}`, ['a', 'b']))
    const gives = (command) => (command === 'two 17' ? 'c' : 'a')
    const results = questions.map(({ id, step, command }) =>
      result(step, command, '', gives(command), { questionId: id }),
    )
    return { questions, results }
  })
  const model = probedNight(steps).finish()
  const text = summaryText(model.summary, terminal)
  expect(text.match(/(?<=^ {2}\$ ).*/gm)).toEqual(['two 17', 'one 1', 'two 1', 'one 2', 'two 2'])
  expect(words(text)).toContain('Not shown: 35 more open questions of steps 3–20.')
  expect(runHtml(model, [])).not.toContain('Not shown')
})

test('the open question of a merged step waits for no work', () => {
  const { summary } = probedNight(shop.slice(2)).finish()
  const text = summaryText({ ...summary, steps: [{ ...summary.steps[0], status: 'merged' }] }, terminal)
  expect(text).toContain('Merged with no answer: 1 open question of step 1.')
})

test('progress has one line for a step’s probes', () => {
  const event = probedNight(shop).events.filter(({ type }) => type === 'compared')[1]
  expect(eventLines({ type: 'recorded', event }, plainStyle)).toEqual([
    '  Step 2: 2 of 5 probes changed; changed 2 probes of step 1; 1 now fails; 1 unsteady',
  ])
})

test('inputs and outcomes stay text in every format, and secrets are masked', () => {
  const nasty = `${hostile}\n\`\`\`\n\u001b]0;title\u0007sk-${'a'.repeat(24)}`
  const questions = [asked('1', 'open', [nasty, 'b'], { text: nasty })]
  const results = [result('1', nasty, 'a', nasty), result('1', 'open', '', 'c', { questionId: '1-open' })]
  const model = probedNight([{ questions, results, problem: nasty }]).finish()
  const { summary } = model
  const [page, markdown] = [runHtml(model, []), runMarkdown(model)]
  for (const text of [
    page,
    markdown,
    summaryText(summary, terminal),
    stepBehaviourText(summary, summary.steps[0], terminal),
  ]) {
    expect(text).toContain('onerror')
    expect(text).not.toMatch(/[^\P{Cc}\n]|sk-aaaa/u)
  }
  expect(page).not.toContain('<img')
  expect(markdown.replace(/^(`{4,})text\n[\s\S]*?\n\1$/gm, '')).not.toMatch(/<img|@someone/)
  expect(markdown).toMatch(/`tieoff pin 1-\w{4} --before --run /)
})

test('the examiner’s cost is in the total, and is named', () => {
  const run = probedNight([{}])
  run.add({ type: 'used', step: '1', round: 1, usage: { cost: 1 } })
  const model = run.add({ type: 'examiner-used', step: '1', usage: { cost: 0.25 } }).finish()
  expect(model.summary).toMatchObject({ usage: { cost: 1.25 }, examinerUsage: { cost: 0.25 } })
  for (const text of [summaryText(model.summary, plainStyle), runMarkdown(model), runHtml(model, [])])
    expect(text).toMatch(/1\.25.*, of which \\?\$0\.25 for the examiner/)
})

test('the grid shows no pass for `keeps: behaviour` in later steps, nor for an answer that a later one replaced', () => {
  const check = (kind, name) => ({ kind, name, source: 'person' })
  const first = [check('behaviour', 'keeps: behaviour'), check('example', 'a'), check('example', 'b')]
  const { rows } = buildGrid(probedNight([{ checks: first }, { checks: [check('example', 'b')] }]).finish())
  const ofFirst = rows.filter(({ owner, name }) => owner === '1' && name !== 't1')
  expect(ofFirst.map(({ name, marks }) => `${name}: ${marks}`)).toEqual([
    'keeps: behaviour: passed,unrun',
    'a: passed,passed',
    'b: passed,unrun',
  ])
})

test.each([{ status: 'failed' }, { status: 'blocked' }, { status: 'pending', awaitsRegrading: true }])(
  'the summary offers nothing from work that is %j',
  (standing) => {
    const { summary } = probedNight(shop.slice(0, 2)).finish()
    const steps = summary.steps.map((step) => ({ ...step, ...standing }))
    expect(summaryText({ ...summary, steps }, terminal)).not.toMatch(/changed a|tieoff pin/)
  },
)
