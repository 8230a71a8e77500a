import { expect, test } from 'vitest'
import { buildPrompt } from '../../src/engine/round/prompt.js'
import { inProcess } from '../support/library.js'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'

const three = {
  'CHAIN.md': plan([
    ['Make a', '-', 'Yes', has('a')],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '2', 'No', has('c')],
  ]),
}
const playing =
  (turns) =>
  ({ step, round }, shell) =>
    shell(turns[`${step}.${round}`] ?? turns[step] ?? ':')

test('a step gets a new conversation, and its repair goes to the same one with only the feedback', async () => {
  const engine = inProcess(makeRepo(three), playing({ '1.2': make('a'), 2: make('b'), 3: make('c') }))
  await engine.run()
  expect(engine.calls.map(({ conversation }) => conversation)).toEqual([undefined, 'about 1', undefined, undefined])
  expect(engine.calls[1].prompt).toMatch(/^Verification failed[\s\S]*cat a/)
})

test('a continuous conversation runs through every step', async () => {
  const engine = inProcess(makeRepo(three), playing({ 1: make('a'), 2: make('b'), 3: make('c') }))
  await engine.run({ conversation: 'continuous' })
  expect(engine.calls.map(({ conversation, prompt }) => [conversation, prompt.split('\n---\n')[0]])).toEqual([
    [undefined, 'Make a\n'],
    ['about 1', 'Make b\n'],
    ['about 1', 'Make c\n'],
  ])
})

test('with no feedback, further rounds are told nothing of the verdict', async () => {
  const engine = inProcess(makeRepo(three), playing({}))
  await engine.run({ feedback: 'none', repairs: 2 })
  expect(engine.calls[0].prompt).toMatch(/^Make a\n\n---\n/)
  expect(engine.calls.slice(1).map(({ prompt }) => prompt)).toEqual(['Make a\n', 'Make a\n'])
})

test("carrying on keeps a failed step's checks required, and feeds back only what is new", async () => {
  const repo = makeRepo({
    ...nodeProject,
    'test/two.test.js': nodeTests({ two: ['lib.two', 2] }, '../two.js'),
    'CHAIN.md': plan([
      ['Add two', '-', 'Yes', 'test/two.test.js'],
      ['Make b', '1', 'No', has('b')],
      ['Make c', '2', 'No', has('c')],
      ['Break two', '3'],
    ]),
  })
  const engine = inProcess(
    repo,
    playing({
      1: 'touch x',
      '2.1': `${make('b')}; ${add('exports.one = 0')}`,
      '2.2': add('exports.one = 1'),
      3: `${make('c')}; echo 'exports.two = 2' > two.js`,
      4: ': > two.js',
    }),
  )
  const run = await engine.run({ afterFailure: 'carry-on' })
  expect(statuses(run)).toEqual(['failed', 'failed', 'verified', 'failed'])
  expect(engine.calls[3].prompt).toContain('one is 1')
  expect(engine.calls[3].prompt).not.toContain('two.test.js')
  expect(run.steps[1].failures).toMatchObject([{ test: 'test/two.test.js', step: '1', inherited: true }])
  expect(failed(run.steps[3])).toEqual(['1: test/two.test.js > two'])
  expect(engine.turns()).toEqual(['1.1', '1.2', '2.1', '2.2', '3.1', '4.1', '4.2'])
})

test('under the reference policy each step starts from the reference solution of the one before', async () => {
  const patch = (name) => `--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+${name}\n`
  const repo = makeRepo({ ...three, '.tieoff/checks/a.patch': patch('a'), '.tieoff/checks/b.patch': patch('b') })
  const engine = inProcess(
    repo,
    playing({ 1: 'touch junk', 2: make('b'), 3: `ls > ${repo.top}/log/seen; ${make('c')}` }),
    ({ chain }) => {
      chain.steps[0].reference = { patch: '.tieoff/checks/a.patch' }
      chain.steps[1].reference = { patch: '.tieoff/checks/b.patch' }
    },
  )
  expect(statuses(await engine.run({ startFrom: 'reference', afterFailure: 'carry-on', repairs: 0 }))).toEqual([
    'failed',
    'verified',
    'verified',
  ])
  expect(repo.logged('seen')).toBe('a\nb\n')
})

test('a step can prepare the workspace, name its required tests, and delete from the test surface', async () => {
  const repo = makeRepo({
    ...nodeProject,
    '.tieoff/checks/given': '2',
    'test/two.test.js': nodeTests({ two: ['lib.two', 2], unfair: ['lib._private', 1] }),
    'CHAIN.md': plan([['Add two', '-', 'No', 'test/two.test.js']]),
  })
  const engine = inProcess(
    repo,
    playing({ 1: 'echo "exports.two = $(cat ready)" > lib.js' }),
    ({
      chain: {
        steps: [step],
      },
    }) => {
      step.prepare = { files: [{ from: '.tieoff/checks/given', to: 'given' }], script: 'mv given ready' }
      step.required = ['test/two.test.js > two']
      step.surface = { deleted: ['test/old.test.js'] }
    },
  )
  expect((await engine.run()).steps).toMatchObject([
    { status: 'verified', rounds: 1, proof: ['test/two.test.js > two'] },
  ])
})

const brief = (failures) => ({ failures, conflicts: [], hasWork: true, knowsRequest: true })

test('with no test names, named feedback degrades to a signal and says so', () => {
  const prompt = buildPrompt('Do it', '1', brief([{ test: '', step: '1', message: 'reward is 0' }]), 'named')
  expect(prompt).toEqual({ feedback: 'signal', text: 'Verification failed. Find what is wrong and fix it.\n' })
})

test('feedback is bounded', () => {
  const failures = Array.from({ length: 5000 }, (_, index) => ({
    test: `${index}`.repeat(500),
    step: '1',
    message: `${index} `.repeat(5000),
  }))
  const { text } = buildPrompt('Do it', '1', brief(failures), 'named')
  expect(text.length).toBeLessThan(25_000)
  expect(text).toContain('and 4970 more')
})
