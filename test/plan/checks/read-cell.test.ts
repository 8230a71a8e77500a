import { expect, test } from 'vitest'
import { blank, each, header, read, recorded, said, totals, withChecks } from '../support.js'

const files = blank(
  'test/a.test.js',
  'test/b.test.js',
  'test/my file.js',
  'src/__tests__/c_d.js',
  'app/[id].test.js',
  'e.py',
  'check.sh',
)

async function check(cell) {
  const plan = await read(withChecks(cell), { ...files, ...recorded })
  return { checks: plan.chain.steps[0].checks, problems: said(plan) }
}

const tests = (path, more = {}) => ({ kind: 'tests', path, files: [path], keeps: false, ...more })
const command = (text, more = {}) => ({ kind: 'command', command: text, keeps: false, ...more })
const [a, b] = [tests('test/a.test.js'), tests('test/b.test.js')]

test.for([
  ...['test/a.test.js', '`test/a.test.js`', '[the tests](test/a.test.js)', '[`a`](./test/a.test.js#L3 "title")'].map(
    (cell) => [cell, [a]],
  ),
  ...['./test/a.test.js', 'test\\a.test.js', '**test/a.test.js**', '_`test/a.test.js`_', 'test/a.test.js.'].map(
    (cell) => [cell, [a]],
  ),
  ...['“test/a.test.js”', '[a](/test/a.test.js)', '`test/\u200ba.test.js`', 'test/a.test.js <!-- new -->'].map(
    (cell) => [cell, [a]],
  ),
  ['e.py', [tests('e.py')]],
  ['[x](test/my%20file.js)', [tests('test/my file.js')]],
  ['[x](<test/my file.js>)', [tests('test/my file.js')]],
  ['src\\__tests__\\c_d.js', [tests('src/__tests__/c_d.js')]],
  ['src/\\_\\_tests\\_\\_/c\\_d.js', [tests('src/__tests__/c_d.js')]],
  ['app/[id].test.js', [tests('app/[id].test.js')]],
  ['src/', [tests('src', { files: ['src/__tests__/c_d.js'] })]],
  ['test/{a,b}.test.js', [tests('test/{a,b}.test.js', { files: [a.path, b.path] })]],
  ['**/?.test.js', [tests('**/?.test.js', { files: [a.path, b.path] })]],
  ['e.py::TestA::test_b[1,2]', [tests('e.py', { only: 'TestA::test_b[1,2]' })]],
  ['`test/a.test.js::adds one, then two`', [{ ...a, only: 'adds one, then two' }]],
  ['test/a.test.js::adds one, then two', [{ ...a, only: 'adds one, then two' }]],
  ['[e.py::test_b](e.py)', [tests('e.py', { only: 'test_b' })]],
  ['test/a.test.js, `test/b.test.js`', [a, b]],
  ['- test/a.test.js<BR />- test/b.test.js<br/>', [a, b]],
  ['**test/a.test.js**<br>**test/b.test.js**', [a, b]],
  ['**test/a.test.js**, **test/b.test.js**', [a, b]],
  ['**test/a.test.js<br>test/b.test.js**', [a, b]],
  ['keeps: test/a.test.js<br>**Keeps:** `make`', [{ ...a, keeps: true }, command('make', { keeps: true })]],
  ['`./check.sh`', [command('./check.sh')]],
  ['`cargo test a::b`', [command('cargo test a::b')]],
  ['`a \\| b`<br>`c | d || e`', [command('a | b'), command('c | d || e')]],
  ['`echo "a<br>b"  *x* \\n`', [command('echo "a<br>b"  *x* \\n')]],
  ['`` echo `date` ``', [command('echo `date`')]],
  ['`node\u00a0x.js`', [command('node x.js')]],
  ...['→', '->', '=>', '-->', '–>', '—>', '⇒', '➡️', '-&gt;', '\uf0e0'].map((arrow) => [
    `\`a b\` ${arrow} \`“7” | 0\``,
    [command('a b', { prints: '“7” | 0' })],
  ]),
  ['`a b`→` `', [command('a b', { prints: '' })]],
  ['Baseline：`totals`', [totals]],
  ['**QA**: pay with `4242`, twice', [{ kind: 'qa', task: 'pay with `4242`, twice' }]],
  ...['', '-', '—', 'n/a', 'None'].map((cell) => [cell, []]),
])('%s', async ([cell, checks]) => {
  expect(await check(cell)).toStrictEqual({ checks, problems: [] })
})

test.for([
  'I check the user agent header on staging',
  "I review the agent's tests",
  "Read the agent's summary and try it",
  'Log in as an agent and confirm the ticket closes',
  'Agent dashboard shows the queue',
  'Say hi, and the assistant says hello',
  'Self-checkout works on the kiosk',
  'Click Save and check that `Saved` shows',
  'https://staging.example.com/cart',
  '[staging](https://staging.example.com)',
  'Manual',
  'Click Export, and it says done',
])('a person: %s', async (task) => {
  expect(await check(task)).toEqual({ checks: [{ kind: 'person', task }], problems: [] })
})

test.for([
  '`npm test` passes',
  'Run `npm test`',
  'node x.js',
  'npm test',
  'All tests pass',
  'test/a.test.js should pass',
  '`test/a.test.js` and `test/b.test.js`',
  '`make a`, `make b`',
  'test/a.test.js, then look',
  '`node x.js` → 70',
  '`x.sh` → `70`',
  'keeps: the page loads',
  'baseline: same as last week',
  'test',
])('a near miss waits for a person, with a warning: %s', async (task) => {
  expect(await check(task)).toEqual({
    checks: [{ kind: 'person', task }],
    problems: [expect.stringMatching(/^3 warning/)],
  })
})

test.for([
  "agent's tests pass",
  'The agent’s own tests',
  "Run the agent's unit tests (`npm test`)",
  'the tests it writes',
  'Whatever tests the agent adds',
  'tests written by the agent',
  'agent-written tests',
  'Agent writes and runs tests',
  'its own tests pass',
  'agent confirms',
  'The agent will verify the migration',
  'self-review',
  'Self-verified',
  'Claude says done',
  'the model says it works',
  'Reviewed by Codex',
  'Ask the agent',
  "I trust the agent's word",
  'Looks right; agent says so',
  "`agent's own tests`",
])("the agent's own word is refused: %s", async (cell) => {
  expect(await check(cell)).toEqual({ checks: [], problems: [expect.stringMatching(/^3 error: .*agent's own tests/)] })
})

test.for([
  ['test/a.tset.js', /error: .*does not exist.*Did you mean "test\/a.test.js"/],
  ['b.test.js', /error: .*Did you mean "test\/b.test.js"/],
  ['test/*.py', /error: .*matches no file/],
  ['../x.test.js', /error: .*outside the repository/],
  ['/etc/hosts', /error: .*outside the repository/],
  ['C:\\work\\a.test.js', /error: .*outside the repository/],
  ['./', /error: .*whole repository/],
  ['e.py::', /error: Nothing follows ::/],
  ['qa:', /error: .*not a whole check/],
  ['`node x.js -> 70`', /error: The arrow .* is inside the code span/],
  ['`echo “a”`', /warning: .*curly quotes/],
  ['`node x.js –card`', /warning: .*long dash/],
  ['`./test/a.test.js`', /warning: .*read as a command, and is not sealed/],
])('%s has a problem', async ([cell, problem]) => {
  expect((await check(cell)).problems).toEqual([expect.stringMatching(problem)])
})

test('a foundation needs a check, and a refused one is reported once', async () => {
  const plan = await read(`${header}| 1 | A | | Yes | - |\n| 2 | B | | Yes | |\n| 3 | C | | Yes | self-review |`)
  expect(each(plan, 'checks')).toEqual([[], [], []])
  expect(said(plan)).toEqual(
    [/^3 error: .*no check/, /^4 error: .*no check/, /^5 error: .*own tests/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  )
})

test('a prompt is dropped from a command', async () => {
  expect(await check('`$ make check`')).toEqual({ checks: [command('make check')], problems: [] })
})

test('a check script that nobody has written gets a warning', async () => {
  const cells = ['`./check.sh`', '`sh verify.sh`', '`node check.js a`', '`./check.sh` → `ok`', '`./check.sh | grep a`']
  const plan = await read(withChecks(...cells), blank('.tieoff/checks/2/verify.sh', 'check.js'))
  expect(said(plan)).toEqual([expect.stringMatching(/^3 warning: check.sh does not exist/)])
})
