import { expect, test } from 'vitest'
import { add, has, make, makeRepo, nodeProject, plan, statuses } from '../support/repo.js'

const restsOn = (summary) => summary.steps.map((step) => step.restsOn.join())
/** Shell that changes a value and the test that expects it. */
const changeOne = (to) =>
  `sed -i '1s/= .*/= ${to}/' lib.js; sed -i 's/lib.one, [0-9]*/lib.one, ${to}/' test/old.test.js`
const editScript = (name) => `${make(name)}; echo 'test -e ${name}' > ${name}.sh`

test('the night goes on above a changed test, and one approval brings it all to the result branch', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'CHAIN.md': plan([
      ['One is 2', '-'],
      ['Make b', 'after 1'],
      ['Make c', '-'],
      ['One is 3', '2'],
      ['Make e', '4'],
    ]),
  })
  const night = await repo.run({ 1: changeOne(2), 2: make('b'), 3: make('c'), 4: changeOne(3), 5: make('e') })
  expect(night.exitCode).toBe(3)
  expect(statuses(night)).toEqual(['waiting', 'provisional', 'no-regressions', 'waiting', 'provisional'])
  expect(restsOn(night)).toEqual(['', '1', '', '1', '1,4'])
  expect(repo.git('diff', '--name-only', 'main', night.branch)).toBe('c')
  const tip = repo.git('rev-parse', night.pendingBranch)
  expect(repo.filesOn(tip)).toContain('e')

  const refused = await repo.tieoff('approve', '1', '2')
  expect(refused).toMatchObject({ exitCode: 2, error: expect.stringContaining('Nothing was approved') })
  await repo.tieoff('approve', '4')
  const half = await repo.tieoff('resume')
  expect(restsOn(half)).toEqual(['', '1', '', '1', '1'])
  expect(repo.git('diff', '--name-only', 'main', night.branch)).toBe('c')

  await repo.tieoff('approve', '--all')
  const morning = await repo.tieoff('resume')
  expect(morning).toMatchObject({ exitCode: 0, branch: night.branch, pendingBranch: null })
  expect(repo.git('rev-parse', night.branch)).toBe(tip)
  expect(repo.git('branch', '--list', night.pendingBranch)).toBe('')
  expect(repo.calls()).toEqual(['1.1', '3.1', '2.1', '4.1', '5.1'])
})

test('a rejection regrades what was built on the step, and approvals of unchanged diffs survive', async () => {
  const repo = makeRepo({
    'a.sh': 'exit 1\n',
    'b.sh': 'exit 1\n',
    'c.sh': 'exit 1\n',
    'CHAIN.md': plan([
      ['Make a', '-', 'No', '`sh a.sh`'],
      ['Make b', '1', 'No', '`sh b.sh`'],
      ['Make c', '2', 'No', '`sh c.sh`'],
    ]),
  })
  const night = await repo.run({
    '1.1': editScript('a'),
    '1.2': 'echo blue > a',
    2: editScript('b'),
    3: editScript('c'),
  })
  const oldTip = repo.git('rev-parse', night.pendingBranch)
  await repo.tieoff('approve', '2')
  await repo.tieoff('reject', '1', '--reason', 'It must be blue')
  expect((await repo.tieoff('approve', '3')).exitCode).toBe(0)
  const again = await repo.tieoff('resume')
  expect(statuses(again)).toEqual(['waiting', 'provisional', 'provisional'])
  expect(repo.filesOn(again.branch)).not.toContain('a')
  expect(repo.git('for-each-ref', '--contains', oldTip)).toContain('refs/tieoff/')

  await repo.tieoff('approve', '1')
  expect((await repo.tieoff('resume')).exitCode).toBe(0)
  expect(repo.git('show', `${again.branch}:a`, `${again.branch}:c`)).toBe('blue\nc')
  expect(repo.calls()).toEqual(['1.1', '2.1', '3.1', '1.2'])
})

test('a question and a step that changes nothing wait for one visit, and the rest goes on', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan(
      [
        ['Run the tests', '-'],
        ['Make b', '1'],
        ['Use b', 'after 2', 'No', '`cat b c` → `blue`'],
        ['Make d', '1', 'No', has('d')],
      ],
      'repairs: 0',
    ),
  })
  const asking = 'echo "I need a decision before I change anything. Should b be red or blue?"; exit'
  const night = await repo.run({
    '2.1': asking,
    '2.2': 'grep -q "Blue, please" $PROMPT && echo blue > b',
    3: ': > c',
    4: make('d'),
  })
  expect(statuses(night)).toEqual(['waiting', 'waiting', 'failed', 'verified'])
  expect(night.steps[1].question).toContain('red or blue?')
  expect((await repo.tieoff('approve', '2')).error).toContain('tieoff answer 2')
  expect((await repo.tieoff('answer', '1', '--text', 'Yes')).exitCode).toBe(2)

  expect((await repo.start(['approve', '--all'])).stdout).toContain('Step 2 waits for an answer')
  await repo.tieoff('answer', '2', '--text', 'Blue, please')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'no-regressions', 'verified', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '2.1', '3.1', '4.1', '2.2'])
})

test('a repair that takes all its work back has failed, and three failures in a row halt the run', async () => {
  const rows = ['-', 'after 1', 'after 2', 'after 3'].map((order) => ['Add to it', order])
  const repo = makeRepo({ 'lib.js': '', 'CHAIN.md': plan(rows, "always: ['test ! -s lib.js']") })
  const breaking = add('broken')
  const agent = repo.agent({ '1.1': breaking, '1.2': ': > lib.js', 2: breaking, 3: breaking, 4: make('d') })
  const night = await repo.tieoff('run', '--agent-cmd', agent)
  expect(statuses(night)).toEqual(['failed', 'failed', 'failed', 'pending'])
  expect(night).toMatchObject({ exitCode: 4, error: expect.stringContaining('Three steps in a row') })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['failed', 'failed', 'failed', 'no-regressions'])
})
