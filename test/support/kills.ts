import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { summarize } from '../../src/report/model/summary.js'
import { readRun } from '../../src/run/run-folder.js'
import { readJournal } from '../../src/store/journal/journal.js'
import { listFolder } from '../../src/support/paths.js'
import { chainFiles, makeBench } from './bench.js'
import { append, makeHistory } from './history.js'
import { has, make, makeRepo, nodeProject, nodeTests, plan } from './repo.js'

/*
 * Commands to interrupt. Each gives:
 * - `args()`: what a user would type now, to begin or to go on;
 * - `hasMore()`, if it takes several commands: whether another is due;
 * - `progress()`: a count that grows as the command works;
 * - `inspect()`: checks what an interruption left, and remembers what must survive;
 * - `result(printed)`: checks that it did, and gives all that must be as after an unbroken command.
 */

const below = (folder) => listFolder(folder).map((name) => join(folder, name))
const journalsIn = (folders) => folders.map((folder) => join(folder, 'journal.jsonl')).filter(existsSync)
const runsOf = (repo) => below(join(repo.state, 'projects')).flatMap((project) => below(join(project, 'runs')))
const hasBegun = (run) => ['journal.jsonl', 'intent.json'].some((name) => existsSync(join(run, name)))
const linesIn = (paths) => paths.reduce((sum, path) => sum + readFileSync(path, 'utf8').split('\n').length - 1, 0)

/** Holds journals to two promises: no event is ever taken back, and no finished round is played again. */
function witness(repo, journals) {
  const seen = []
  return {
    note: () => seen.push(...journals().map((path) => [path, readJournal(path).events])),
    confirm() {
      for (const [path, events] of seen) expect(readJournal(path).events.slice(0, events.length)).toEqual(events)
      const starts = new Set()
      for (const { events } of journals().map((path) => readJournal(path))) {
        const ended = new Set()
        for (const { type, step, round, at } of events) {
          if (type === 'round-started') expect(ended).not.toContain(`${step}.${round}`)
          if (type === 'round-started') starts.add(`${step}.${round} ${at}`)
          if (type === 'round-ended') ended.add(`${step}.${round}`)
        }
      }
      const calls = repo.calls()
      for (const turn of new Set(calls))
        expect(calls.filter((each) => each === turn).length, turn).toBeLessThanOrEqual(
          [...starts].filter((each) => each.startsWith(turn)).length,
        )
    },
  }
}

// Each round adds to a file, so one that was repeated on top of itself would show in the result.
const trace = 'echo $TURN >> trace; sleep 0.05'
const turns = {
  '1.1': `${trace}; echo wrong > a`,
  '1.2': `${trace}; ${make('a')}`,
  2: trace,
  3: `${trace}; ${make('c')}`,
  '4.1': `${trace}; rm a; ${make('d')}`,
  '4.2': `${trace}; ${make('a')}`,
}

export function running(variables = {}) {
  const rows = [
    ['Make a', '-', 'Yes', has('a')],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '2', 'No', has('c')],
    ['Make d', '1', 'No', has('d')],
  ]
  const setup = 'setup: mkdir -p node_modules && echo x > node_modules/x && echo x > byproduct'
  const repo = makeRepo({ 'CHAIN.md': plan(rows, setup), '.gitignore': 'node_modules\n' }, variables)
  const agent = repo.agent(turns)
  const runs = () => runsOf(repo)
  const journals = witness(repo, () => journalsIn(runs()))
  return {
    repo,
    agent,
    args: () => (runs().some(hasBegun) ? ['resume', '--json'] : ['run', '--json', '--agent-cmd', agent]),
    progress: () => linesIn(journalsIn(runs())),
    journal: () => journalsIn(runs())[0],
    inspect() {
      journals.note()
      for (const journal of journalsIn(runs())) {
        const { outcome, steps } = summarize(readRun(join(journal, '..')))
        expect([outcome, steps[1].status, steps[2].status].join()).not.toMatch(/passed|verified|no-regressions/)
      }
      expect(repo.git('log', '--branches', '--format=%s')).not.toMatch(/Make [bc]/)
    },
    result({ outcome, steps, branch }, { isJournalGone = false } = {}) {
      if (!isJournalGone) journals.confirm()
      expect(steps.map(({ status, rounds }) => `${status} ${rounds}`)).toEqual([
        'verified 2',
        'failed 2',
        'blocked 0',
        'verified 2',
      ])
      return {
        outcome,
        steps: steps.map(({ id, claim, failures }) => ({ id, claim, failures })),
        history: repo.git('log', '--format=%s %T', branch),
        branches: repo.git('branch', '--list', 'tieoff/*'),
      }
    },
  }
}

/** A night in which steps 1 and 3 pass only with their edits to a check's script, and a morning in which step 1 is approved. */
export function approving() {
  const rows = [
    ['Make a', '-', 'No', '`sh one.sh`'],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '2', 'No', '`sh three.sh`'],
    ['Make d', '3', 'No', has('d')],
  ]
  const repo = makeRepo({ 'CHAIN.md': plan(rows), 'one.sh': 'exit 1\n', 'three.sh': 'exit 1\n' })
  const agent = repo.agent({
    1: `${trace}; ${make('a')}; echo 'test -e a' > one.sh`,
    2: `${trace}; ${make('b')}`,
    3: `${trace}; ${make('c')}; echo 'test -e c' > three.sh`,
    4: `${trace}; ${make('d')}`,
  })
  const paths = () => journalsIn(runsOf(repo))
  const journals = witness(repo, paths)
  const types = () => paths().flatMap((path) => readJournal(path).events.map(({ type }) => type))
  const isApproved = () => types().includes('approved')
  const isAtRest = () => types().at(-1) === 'finished'
  return {
    repo,
    args() {
      if (!runsOf(repo).some(hasBegun)) return ['run', '--json', '--agent-cmd', agent]
      return isAtRest() && !isApproved() ? ['approve', '--json', '1'] : ['resume', '--json']
    },
    hasMore: () => !isApproved() || !isAtRest(),
    progress: () => linesIn(paths()),
    inspect() {
      journals.note()
      const added = repo.git('log', '--exclude=*-pending', '--branches', '--format=', '--name-only').split('\n')
      for (const unapproved of isApproved() ? 'cd' : 'abcd') expect(added).not.toContain(unapproved)
    },
    result({ steps, branch, pendingBranch }) {
      journals.confirm()
      expect(steps.map(({ status }) => status)).toEqual(['verified', 'verified', 'waiting', 'provisional'])
      expect(repo.git('show', `${branch}:trace`)).toBe('1.1\n2.1')
      return {
        history: repo.git('log', '--format=%s %T', pendingBranch),
        branches: repo.git('branch', '--list', 'tieoff/*'),
      }
    },
  }
}

export function benchmarking() {
  const repo = makeBench(chainFiles('letters', ['a', 'b', 'c']))
  const agent = repo.agent(turns)
  const paths = () => journalsIn(below(join(repo.out, 'attempts')))
  const journals = witness(repo, paths)
  const arms = ['alone', 'named']
  return {
    repo,
    args: () => [
      'bench',
      '--json',
      join(repo.top, 'letters'),
      '--out',
      repo.out,
      '--agent-cmd',
      agent,
      ...arms.map((arm) => `--arm=${arm}`),
    ],
    progress: () => linesIn(paths()),
    inspect: journals.note,
    result({ groups }) {
      journals.confirm()
      expect(groups.map(({ errors, requests }) => [errors, requests.value])).toEqual([
        [0, 1 / 3],
        [0, 2 / 3],
      ])
      const decisive = ({ type }) => ['round-ended', 'graded', 'kept'].includes(type)
      return arms.map((arm) =>
        repo
          .journal({ arm })
          .events.filter(decisive)
          .map(({ type, step, tree, verdict }) => [type, step, tree, verdict]),
      )
    },
  }
}

export function mining() {
  const repo = makeHistory(nodeProject, {
    GIT_AUTHOR_DATE: '2020-01-01T00:00Z',
    GIT_COMMITTER_DATE: '2020-01-01T00:00Z',
  })
  const feature = (name, code, expected) =>
    repo.commit(name, `Add ${name}`, {
      'lib.js': append(`exports.${name} = ${code}\n`),
      [`test/${name}.test.js`]: nodeTests({ [name]: [`lib.${name}`, expected] }),
    })
  feature('two', '2', 2)
  feature('four', 'exports.two * 2', 4)
  feature('wrong', '0', 5)
  const results = () => below(join(repo.state, 'mining')).flatMap((home) => below(join(home, 'results')))
  const published = () => {
    const paths = existsSync(repo.out) ? readdirSync(repo.out, { recursive: true, encoding: 'utf8' }) : []
    const files = paths.filter((path) => !path.startsWith('.') && statSync(join(repo.out, path)).isFile())
    return Object.fromEntries(
      files.map((path) => [path, readFileSync(join(repo.out, path), 'utf8').replaceAll(repo.top, '')]),
    )
  }
  const seen = []
  return {
    repo,
    args: () => ['mine', '--json', repo.root, '--out', repo.out],
    progress: () => results().length,
    inspect: () => seen.push({ results: results().filter((path) => path.endsWith('.json')), files: published() }),
    result({ chains, dropped }) {
      for (const then of seen) {
        expect(results()).toEqual(expect.arrayContaining(then.results))
        // A chain appears whole, or not at all.
        expect([{}, published()]).toContainEqual(then.files)
      }
      expect(chains.map(({ steps }) => steps.map(({ commit }) => repo.nameOf(commit)))).toEqual([['two', 'four']])
      return { dropped, files: published() }
    },
  }
}
