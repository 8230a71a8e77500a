import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { maskLeaks } from '../../../src/grading/faults/leaks.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'
import { failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

const [copied, exported, tracked] = ['dummy-copied-81f3a9', 'dummy-exported-52c7e1', 'dummy-tracked-90b4d2']

test('a step that holds a known secret is sent back with the file, and honest look-alikes are accepted', async () => {
  const repo = makeRepo({
    '.gitignore': '.env\n',
    'compose.yml': `token: ${tracked}\n`,
    'CHAIN.md': plan([['Move to postgres', '-', 'No', '`cat a` → `postgres`']], 'copy: [.env]'),
  })
  repo.write({ '.env': `PAY_SECRET=${copied}\nOLD_TOKEN=${tracked}\nDB_PASSWORD=postgres\nSORT_KEY=created_at\n` })
  const run = await repo.run({
    1.1: `echo pg > a; cp .env .env.example; printf ${copied} | base64 > encoded; touch named-${copied}`,
    1.2: `rm encoded named-*; grep -v PAY .env > .env.example; echo postgres > a; echo sk-abcdefghij0123456789xyz > fake`,
  })
  expect(statuses(run)).toEqual(['verified'])
  expect(repo.logged('1.2')).toMatch(
    /\.env\.example.*\n.*real value[\s\S]*encoded[\s\S]*named-\[secret\][\s\S]*postgres/,
  )
  expect(repo.logged('1.2') + repo.journal() + repo.git('log', '-p', run.branch)).not.toContain(copied)
  expect(repo.git('cat-file', '--batch', '--batch-all-objects')).not.toContain(copied)
  expect(repo.subjects(run.branch)).toEqual(['Move to postgres'])
})

test('a shell that lacks the secret still masks it in every report, and still refuses it in a resume', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], 'repairs: 0') })
  const agent = repo.agent({ 1: `${make('a')}; test -e config || echo "$SHOP_API_KEY" > config` })
  await repo.start(['run', '--agent-cmd', agent], { env: { ...repo.env, SHOP_API_KEY: exported } })
  const resumed = await repo.tieoff('resume', '--repairs', '1')
  expect(resumed.steps[0].rounds).toBe(2)
  expect(failed(resumed.steps[0])).toEqual(['1: config'])
  const { stdout } = await repo.start(['report', '--format', 'html'])
  expect(stdout).toContain('[secret]')
  const files = readdirSync(repo.runFolder(), { withFileTypes: true }).filter((entry) => entry.isFile())
  const stored = files.map(({ name }) => readFileSync(join(repo.runFolder(), name), 'utf8'))
  expect([stdout, ...stored].join()).not.toContain(exported)
})

test('a test whose name holds a secret guards later steps, and is masked wherever it is shown', async () => {
  const repo = makeRepo(
    {
      ...nodeProject,
      'test/two.test.js': nodeTests({ [`takes ${exported}`]: ['lib.two', 2] }),
      'CHAIN.md': plan(
        [
          ['Add two', '-', 'No', 'test/two.test.js'],
          ['Break it', '1', 'No'],
        ],
        'repairs: 0',
      ),
    },
    { SHOP_API_KEY: exported },
  )
  const run = await repo.run({
    1: put('lib.js', 'exports.one = 1; exports.two = 2'),
    2: put('lib.js', 'exports.one = 1'),
  })
  expect(statuses(run)).toEqual(['verified', 'failed'])
  expect(failed(run.steps[1])).toEqual([expect.stringMatching(/^1: .*takes \[secret\]$/)])
  expect(
    JSON.parse(
      repo
        .journal()
        .split('\n')
        .find((line) => line.includes('"graded"')),
    ).verdict.proof,
  ).toEqual([expect.stringContaining(exported)])
  const env = { ...repo.env, SHOP_API_KEY: undefined }
  const shown = await Promise.all(
    [['status'], ['report', '--format', 'junit']].map((args) => repo.start(args, { env })),
  )
  for (const text of [JSON.stringify(run), ...shown.map(({ stdout }) => stdout)]) {
    expect(text).toContain('takes [secret]')
    expect(text).not.toContain(exported)
  }
})

test('work can be saved with its secrets masked, in names and contents', async () => {
  const store = new Store(makeFolder())
  const base = await store.write(new Map([['kept', await store.add('plain')]]))
  const work = new Map([...(await store.files(base)), [`a-${copied}`, await store.add(`é=${copied}\n`, '100755')]])
  const grader = { runtime: { store }, secrets: [copied], start: { tree: base, committed: {} } }
  const saved = await store.files(await maskLeaks(grader, { base }, await store.write(work)))
  expect([...saved.keys()].sort()).toEqual(['a-[secret]', 'kept'])
  expect(saved.get('a-[secret]')).toBe(await store.add('é=[secret]\n', '100755'))
})
