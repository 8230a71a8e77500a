import { expect, test } from 'vitest'
import { whyNeverRuns } from '../../../src/examiner/trial/never-runs.js'
import { keepUsefulItems } from '../../../src/examiner/trial/try-items.js'
import type { Step } from '../../../src/plan/index.js'

const around = {
  requests: 'Add a `giftcards` package, a `redeem` program and export.sh. Use the yaml package.',
  paths: ['shop/__init__.py'],
  hasNetwork: false,
  awaitsService: false,
}
const judge = (command, stderr, exitCode, more = {}) =>
  whyNeverRuns({ command, stderr, exitCode, outcome: stderr }, { ...around, ...more })

test.each([
  ['frobnicate 1', '/bin/sh: 1: frobnicate: not found', 127, 'no program frobnicate'],
  ['frobnicate | head -1', '/bin/sh: 1: frobnicate: not found', 0, 'no program frobnicate'],
  ['/usr/bin/frob', '/bin/sh: 1: /usr/bin/frob: not found', 127, 'no program /usr/bin/frob'],
  ['python3 -m pandas', '/usr/bin/python3: No module named pandas', 1, 'no package pandas'],
  ['python: pandas.Series([])', "NameError: name 'pandas' is not defined", 1, 'no package pandas'],
  ['node -r left-pad a.js', "Error: Cannot find module 'left-pad'", 1, 'no package left-pad'],
  ['curl -s https://shop.invalid/ | head', '', 0, 'the network'],
  ['npx cowsay', 'npm error code EAI_AGAIN', 1, 'the network'],
  ['curl -s localhost:3000/cart', '', 7, 'no service'],
])('%s could never run', (command, stderr, exitCode, reason) => {
  expect(judge(command, stderr, exitCode)).toContain(reason)
})

test.each([
  ['redeem 5', '/bin/sh: 1: redeem: not found', 127],
  ['./bin/cards', '/bin/sh: 1: ./bin/cards: not found', 127],
  ['python: giftcards.codes.make()', "ModuleNotFoundError: No module named 'giftcards'", 1],
  ['python shop.vouchers: make()', "ModuleNotFoundError: No module named 'shop.vouchers'", 1],
  ['python: yaml.dump(shop.cart())', "ModuleNotFoundError: No module named 'yaml'", 1],
  ['python: shop.total(1, tax=2)', "TypeError: total() got an unexpected keyword argument 'tax'", 1],
  ['go run . export --csv', 'unknown command "export"', 2],
  ['python: shop.total([])', 'ZeroDivisionError: division by zero', 1],
  ['python: shop.report()', "ModuleNotFoundError: No module named 'reportlab'", 1],
  ['curl -sf $APP_URL/cards', '', 22],
  ['curl -s $APP_URL/shorten -d https://shop.invalid/', '', 0],
  ['js src/url.ts: parse("https://shop.invalid/")', '', 0],
])("%s waits for the work, or shows today's behaviour", (command, stderr, exitCode) => {
  expect(judge(command, stderr, exitCode)).toBeUndefined()
})

test('a service that is still to be written, and a plan with the network, excuse an input', () => {
  expect(judge('curl -s $APP_URL/cards', '', 7, { awaitsService: true })).toBeUndefined()
  expect(judge('curl -s https://shop.invalid/', '', 0, { hasNetwork: true })).toBeUndefined()
})

test('two questions are kept once the useless and the answered ones are out of the count', () => {
  const commands = ['useless', 'answered', 'same', 'first', 'second', 'third']
  const uuids = ['3f2b8c1e-9d4a-4e6b-8a7c-1b2d3e4f5a6b', '7a1c2d3e-4f5b-4a6c-9d8e-0f1a2b3c4d5e']
  const questions = commands.map((command) => ({
    text: '?',
    command,
    options: command === 'same' ? uuids : ['b', 'a'],
  }))
  const results = commands.map((command) => ({
    command,
    outcome: command === 'same' ? '<uuid>' : 'a',
    stderr: '',
    whyUseless: command === 'useless' ? 'it hangs' : undefined,
  }))
  const step = { id: '2', request: 'Do it', answers: [{ command: 'answered', outcomes: ['a'] }] } as Step
  const useful = keepUsefulItems(step, { questions, probes: [], discarded: [] }, results)
  expect(useful.questions.map(({ command }) => command)).toEqual(['answered', 'first', 'second'])
  expect(useful.questions[1]).toMatchObject({ id: expect.stringMatching(/^2-\w{4}$/), today: 'a', options: ['b', 'a'] })
  expect(useful.discarded.map(({ command }) => command)).toEqual(['useless', 'same', 'third'])
})

test.each([
  [
    ['0', '1'],
    ['0\n(exit 1)', '1'],
  ],
  [
    ['0', '0\n(exit 1)'],
    ['0', '0\n(exit 1)'],
  ],
])("an option that lacks only today's exit code gets it, unless that is the question: %j", (options, expected) => {
  const questions = [{ text: '?', command: 'count', options }]
  const results = [{ command: 'count', outcome: '0\n(exit 1)', stderr: '' }]
  const useful = keepUsefulItems(
    { id: '1', request: 'Do it' } as Step,
    { questions, probes: [], discarded: [] },
    results,
  )
  expect(useful.questions[0].options).toEqual(expected)
})
