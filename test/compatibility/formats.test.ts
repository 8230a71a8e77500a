import { mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { beforeAll, expect, test, vi } from 'vitest'
import { projectFolder } from '../../src/store/state-folder.js'
import { chainFiles, makeBench, requestsByArm } from '../support/bench.js'
import { mining } from '../support/kills.js'
import { needs } from '../support/needs.js'
import { has, makeRepo, nodeProject, plan, statuses } from '../support/repo.js'
import { restore, store } from './stored.js'

// An earlier tieoff wrote the files in format-1/. If a test here fails, mend tieoff, and never them.

const agent =
  'case $TIEOFF_STEP.$TIEOFF_ROUND in 1.1) echo wrong > a;; 1.2) echo a > a;; 2.*) echo logo > logo;; 3.*) echo c > c;; 4.*) echo wrong > d;; esac'
const leavesRedTests = `red() { echo "require('node:test')('$1', () => { throw 1 })" > test/$1.test.js; }
case $TIEOFF_STEP.$TIEOFF_ROUND in 1.*) echo a > a; red first;; 2.1) echo logo > logo; red second;; 2.*) rm test/second*;; 3.*) echo c > c;; esac`
const benchArgs = ['letters', '--agent-cmd', agent, '--arm=alone', '--arm=named']

/** How they were made, and how to make those of the next format. */
beforeAll(async () => {
  if (!process.env.TIEOFF_KEEP) return
  const rows = [
    ['Make a', '-', 'Yes', has('a')],
    ['Draw a logo', '1', 'No', 'Look at the logo'],
    ['Make c', '2', 'No', has('c')],
    ['Make d', '1', 'No', has('d')],
  ]
  const storeRun = async (name, files, command) => {
    const repo = makeRepo(files)
    await repo.tieoff('run', '--agent-cmd', command)
    store(name, repo.top, { shop: repo.root, run: repo.runFolder() }, /^(\.git\/(hooks|logs|index)|workspace|locks)/)
  }
  await storeRun('run', { 'CHAIN.md': plan(rows), README: 'A shop\n' }, agent)
  await storeRun('run-with-red-tests', { ...nodeProject, 'CHAIN.md': plan(rows.slice(0, 3)) }, leavesRedTests)
  const study = makeBench(chainFiles('letters', ['a', 'b']))
  await study.bench(...benchArgs)
  store('benchmark', study.top, { letters: join(study.top, 'letters'), out: study.out })
  const history = mining().repo
  store('mined', history.top, { chain: (await history.mine()).chains[0].path })
})

function restoreRun(name) {
  const repo = makeRepo({ README: '' })
  rmSync(repo.root, { recursive: true })
  restore(name, repo.top)
  const { run } = JSON.parse(readFileSync(join(repo.top, 'run/journal.jsonl'), 'utf8').split('\n')[1])
  vi.stubEnv('TIEOFF_HOME', repo.state)
  const runs = join(projectFolder(repo.root), 'runs')
  vi.unstubAllEnvs()
  // Users' runs lie under names that are made this way.
  expect(basename(projectFolder('/projects/shop'))).toBe('shop-eee75d398e')
  mkdirSync(runs, { recursive: true })
  renameSync(join(repo.top, 'run'), join(runs, run))
  return repo
}

test('a stored run is shown, reported, approved and resumed', async () => {
  const repo = restoreRun('run')
  const status = await repo.tieoff('status')
  expect(statuses(status)).toEqual(['verified', 'waiting', 'blocked', 'failed'])
  expect(status.steps[3].failures).toEqual([{ test: 'cat d', step: '4', message: 'expected: d\nactual: wrong' }])
  expect((await repo.start(['report', '--format', 'html'])).stdout).toContain('Look at the logo')
  await repo.tieoff('approve', '2')
  const resumed = await repo.tieoff('resume')
  expect(resumed.steps.map(({ status, rounds }) => `${status} ${rounds}`)).toEqual([
    'verified 2',
    'verified 1',
    'verified 1',
    'failed 2',
  ])
  expect(repo.filesOn(resumed.branch)).toEqual(['CHAIN.md', 'README', 'a', 'c', 'logo'])
})

test("a stored step that still waits is graded by today's rules, and what an accepted one left red stops no other", async () => {
  const repo = restoreRun('run-with-red-tests')
  await repo.tieoff('approve', '2')
  expect((await repo.tieoff('resume')).steps[1]).toMatchObject({ status: 'waiting', rounds: 2 })
  await repo.tieoff('approve', '2')
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['verified', 'verified', 'verified'])
  expect(repo.filesOn(resumed.branch).filter((path) => path.startsWith('test/'))).toEqual([
    'test/first.test.js',
    'test/old.test.js',
  ])
})

test('a stored benchmark is reported, and is added to without playing anything again', async (context) => {
  needs(context, 'bubblewrap')
  const study = makeBench({})
  restore('benchmark', study.top)
  const before = study.journal({ arm: 'named' }).events
  expect((await study.start(['report', study.out, '--format', 'html'])).exitCode).toBe(0)
  const results = await study.bench(...benchArgs, '--arm=gated')
  expect(requestsByArm(results), results.stderr).toEqual({ alone: 0, named: 0.5, gated: 0.5 })
  expect(study.journal({ arm: 'named' }).events).toEqual(before)
})

test('a stored mined chain is passed by its reference solutions, and not by doing nothing', async (context) => {
  needs(context, 'bubblewrap')
  const study = makeBench({ 'study.yaml': 'agents: [oracle, nop]\n' })
  restore('mined', study.top)
  const { groups, stderr } = await study.bench('chain', '--config', 'study.yaml')
  expect(
    groups?.map(({ agent, errors, requests }) => [agent, errors, requests.value, requests.n]),
    stderr,
  ).toEqual([
    ['oracle', 0, 1, 2],
    ['nop', 0, 0, 2],
  ])
})
