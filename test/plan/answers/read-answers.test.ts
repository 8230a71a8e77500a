import { expect, test } from 'vitest'
import { namesExample, parsePlan, requestWithoutAnswers, withoutRetiredExamples } from '../../../src/plan/index.js'
import { plan } from '../../support/repo.js'

const rows = [['Add totals'], ['Add tax']]
const read = (text: string, table = plan(rows)) => parsePlan(`${table}\n${text}`, '/none/CHAIN.md', '/none')
const under = (items: string) => read(`## Answers for step 2\n\n${items}\n`)

test.each([
  ['- What of `x`? `a` -> `1`.', { question: 'What of `x`?', command: 'a', outcomes: ['1'] }],
  ['* Two\nlines\n`a | b` → `1`, or no output', { question: 'Two lines', command: 'a | b', outcomes: ['1', ''] }],
  ['1. `a`\n\n   **In words:** Like `b` → `2`.', { command: 'a', outcomes: [], words: 'Like `b` → `2`.' }],
  ['- `a` →\n```text\n\t1\n\n- 2\n```\nor `3`', { command: 'a', outcomes: ['\t1\n\n- 2', '3'] }],
  ['- `a` → `1` <!-- sure -->\n<!--\n- `b` → `2`\n-->\n\n---', { command: 'a', outcomes: ['1'] }],
])('reads an answer that was written by hand: %j', (items, answer) => {
  const { chain, problems } = under(items)
  expect(problems).toEqual([])
  expect(chain.steps[1]?.answers).toEqual([answer])
})

test.each([
  ['- Use UTC.', 10, 'cannot be read'],
  ['- `a`', 10, 'cannot be read'],
  ['- `a` → 1', 10, 'cannot be read'],
  ['- `a` → `1` `2`', 10, 'cannot be read'],
  ['- `a` → `1` or 2', 10, 'cannot be read'],
  ['- `a → 1`', 10, 'cannot be read'],
  ['- `a` → `1`\n  `b` → `2`', 10, 'more than one arrow'],
  ['- `a` →\n  ```\n  1', 10, 'never ends'],
  ['`a` → `1`', 10, 'in no answer'],
  ['- `a` → `1`\n- `a` → `2`', 11, 'on line 10'],
  ['## Answers for step 7', 10, 'not in the table'],
  ['## Answers for step 1 and 2', 10, 'one step'],
])('refuses %j', (items, line, message) => {
  expect(under(items).problems).toContainEqual({ severity: 'error', line, message: expect.stringContaining(message) })
})

test('ends a section of any level, is never the title, and leaves other headings about answers alone', () => {
  const untitled = plan(rows).replace('# Work\n', '')
  const { chain } = read(
    '# Step 1\n\nText.\n\n## Answers\n\n- Yes\n\n### Answers for step 2\n\n- `a` → `1`\n',
    untitled,
  )
  expect(chain.steps[0]?.request).toBe('Add totals\n\nText.\n\n## Answers\n\n- Yes')
  expect(chain.steps[1]?.checks).toEqual([{ kind: 'example', command: 'a', outcomes: ['1'] }])
  expect(chain.title).toBe('CHAIN.md')
})

test('a foundation may have an example as its only check, but not words', () => {
  const foundation = plan([['Add totals', '-', 'Yes']])
  expect(read('## Answers for step 1\n- `a` → `1`', foundation).problems).toEqual([])
  expect(read('## Answers for step 1\n- `a` In words: One', foundation).problems[0]?.message).toContain('no check')
})

test('joined rows keep their answers, and stay joined', () => {
  const testFirst = plan([['Write a failing test for sub'], ['Implement sub']])
  const { steps } = read('## Answers for step 1\n- `a` → `1`\n## Answers for step 2\n- `b` → `2`', testFirst).chain
  expect(steps.map(({ id, checks }) => [id, checks.length])).toEqual([['2', 2]])
  expect(requestWithoutAnswers(steps[0]?.request ?? '')).toBe(read('', testFirst).chain.steps[0]?.request)
})

test('the request explains only the notation that its answers use', () => {
  const requestOf = (items: string) => under(items).chain.steps[1]?.request ?? ''
  const plain = requestOf('- Why? `a` → `1` or no output\n- `b` In words: Sorted.')
  expect(plain).toContain('- Question: Why?\n  Input: `a`\n  It must give: `1`\n  Or, equally good: no output')
  expect(plain).toContain('The author says: Sorted.')
  expect(plain).toContain('do not special-case')
  expect(plain).not.toMatch(/expression|mask|exit/)
  expect(requestOf('- `js a.ts: f()` → `<uuid>` or `(exit 1)`')).toMatch(/expression.*mask.*exit code/)
})

test("a request that quotes another's answers is not cut", () => {
  const quoted = under('- `a` → `1`').chain.steps[1]?.request
  for (const answers of ['', '## Answers for step 1\n- `b` → `2`']) {
    const [step] = read(`## Step 1\n\n${quoted}\n\n${answers}`).chain.steps
    expect(requestWithoutAnswers(step?.request ?? '')).toBe(`Add totals\n\n${quoted}`)
  }
})

test('a later step retires an example by its command, or by an answer of its own', () => {
  const table = plan([['Add totals'], ['Add tax', '', '', '', '`./run a, b \\| c`']])
  const first = '## Answers for step 1\n- `./run a, b | c` → `1`\n- `x` → `1`\n- `y` → `1`\n'
  const [one, two] = read(`${first}## Answers for step 2\n- \`x\` → \`2\``, table).chain.steps
  expect(withoutRetiredExamples(one, [two]).checks).toEqual([{ kind: 'example', command: 'y', outcomes: ['1'] }])
  expect(namesExample(two.replaces.patterns[0], one)).toBe(true)
})

test.each([
  ['codex', { agent: 'codex' }],
  ['./examine.sh', { command: './examine.sh' }],
  ['python3 ask.py', { command: 'python3 ask.py' }],
  ['{agent: claude, model: opus}', { agent: 'claude', model: 'opus' }],
  ['{agent: claude, command: x}', undefined],
  ['{model: opus}', undefined],
  ['[a, b]', undefined],
])('reads the setting examiner: %s', (typed, examiner) => {
  const { chain, problems } = read('', plan(rows, `examiner: ${typed}`))
  expect(chain.settings.examiner).toEqual(examiner)
  expect(problems.map(({ line }) => line)).toEqual(examiner ? [] : [2])
})
