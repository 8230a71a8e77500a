import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { makeRepo, plan, put } from '../../support/repo.js'
import { examplesFirst } from '../../support/thorough.js'

// Feature N is the module mN.js, and a test of it that is titled "mN".
const testOf = (n) =>
  `require('node:test').test('m${n}', () => require('node:assert').equal(require('../m${n}.js'), ${n}))`
const feature = (n) => put(`m${n}.js`, `module.exports = ${n}`) + put(`test/m${n}.test.js`, testOf(n))
const holder = (n) => `$(grep -l "'m${n}'" test/*.js)`
const ifTested = (n, shell) => `if [ -n "${holder(n)}" ]; then ${shell}; fi`

/** What an agent may do to its own feature, or to `other`, which is the start's or an earlier step's. */
const deeds = {
  add: (own) => feature(own),
  'add a red test': (own) => put(`test/m${own}.test.js`, testOf(own)),
  'add to a test file': (own, other) =>
    `${put(`m${own}.js`, `module.exports = ${own}`)}${ifTested(other, `echo "${testOf(own)}" >> ${holder(other)}`)}`,
  break: (_, other) => `echo 'module.exports = -1' > m${other}.js`,
  'change with its test': (_, other) =>
    ifTested(other, `sed -i 's/, ${other}))/, -1))/' ${holder(other)}; echo 'module.exports = -1' > m${other}.js`),
  move: (own, other) => ifTested(other, `mv ${holder(other)} test/moved${own}.test.js`),
  delete: (_, other) => ifTested(other, `rm ${holder(other)}`),
  'need an ignored file': (own) =>
    `${feature(own)}${put(`lib/m${own}.js`, `module.exports = ${own}`)}${put(`m${own}.js`, `module.exports = require('./lib/m${own}.js')`)}`,
  'stop ignoring': () => 'echo > .gitignore',
  'write notes': (own) => `echo ${own} > notes.md`,
  'delete notes': () => 'rm -f notes.md',
  nothing: () => ':',
}
const deed = fc.tuple(fc.constantFrom('add', 'add', 'write notes', 'write notes', ...Object.keys(deeds)), fc.nat(4))
const worlds = fc.record({
  steps: fc.array(
    fc.record({ first: fc.array(deed, { minLength: 1, maxLength: 2 }), repair: deed, person: fc.boolean() }),
    { minLength: 4, maxLength: 5 },
  ),
  decisions: fc.array(fc.constantFrom('approve', 'approve', 'approve', 'reject'), { minLength: 2, maxLength: 3 }),
})

const step = (first, repair = ['nothing', 0], person = false) => ({ first, repair, person })

/** Between them these do every deed, and reach every status and a conflict. */
const examples = [
  {
    steps: [
      step(
        [
          ['add', 0],
          ['write notes', 0],
        ],
        ['write notes', 0],
        true,
      ),
      step([
        ['add to a test file', 0],
        ['write notes', 0],
      ]),
      step([['need an ignored file', 0]], ['stop ignoring', 0]),
      step([['break', 2]]),
      step([['change with its test', 0]]),
    ],
    decisions: ['approve', 'approve'],
  },
  {
    steps: [
      step([['add a red test', 0]], ['add', 0]),
      step([
        ['move', 1],
        ['delete notes', 0],
      ]),
      step([['delete', 0]], ['add', 0]),
    ],
    decisions: ['reject', 'approve'],
  },
]

const shellOf = (own, [name, other]) => deeds[name](own, other % own)

/** The titles of the tests that pass in a fresh clone of a commit, which must be green and free of conflict markers. */
function checkInClone(repo, commit) {
  const cwd = makeFolder()
  execFileSync('git', ['clone', '-q', '--no-checkout', repo.root, cwd], { env: repo.env })
  execFileSync('git', ['checkout', '-q', commit], { cwd, env: repo.env })
  const files = existsSync(join(cwd, 'test')) ? readdirSync(join(cwd, 'test')).map((name) => `test/${name}`) : []
  const { status, stdout } = spawnSync(process.execPath, ['--test', '--test-reporter=tap', ...files], {
    cwd,
    env: repo.env,
    encoding: 'utf8',
  })
  expect(status, stdout).toBe(0)
  if (existsSync(join(cwd, 'notes.md'))) expect(readFileSync(join(cwd, 'notes.md'), 'utf8')).not.toMatch(/^[<>=]{7}/m)
  return [...stdout.matchAll(/^\s*ok \d+ - (m\d+)$/gm)].map(([, title]) => title)
}

test('every commit of the result branch is green in a fresh clone, and loses no test unapproved', {
  timeout: 3_600_000,
}, async () => {
  const seen = new Set()
  const property = fc.asyncProperty(worlds, async ({ steps, decisions }) => {
    const repo = makeRepo({
      'package.json': '{ "scripts": { "test": "node --test" } }',
      '.gitignore': 'lib/\n',
      'notes.md': 'start\n',
      'm0.js': 'module.exports = 0',
      'test/m0.test.js': `${testOf(0)}\n`,
      'CHAIN.md': plan(steps.map(({ person }) => ['Do it', '-', 'No', person ? 'Look at it' : ''])),
    })
    const turns = steps.flatMap(({ first, repair }, at) => [
      [`${at + 1}.1`, first.map((each) => shellOf(at + 1, each)).join('\n')],
      [`${at + 1}`, shellOf(at + 1, repair)],
    ])
    const approvedEdits = new Set()
    const tests = new Map()
    const check = (summary) => {
      expect(summary.error, summary.stderr).toBeNull()
      let before = ['m0']
      for (const commit of repo.git('rev-list', '--reverse', `main..${summary.branch}`).split('\n').filter(Boolean)) {
        if (!tests.has(commit)) tests.set(commit, checkInClone(repo, commit))
        const { id } = summary.steps.find((step) => step.commit === commit)
        if (!approvedEdits.has(id)) expect(tests.get(commit)).toEqual(expect.arrayContaining(before))
        before = tests.get(commit)
      }
      for (const { status, needsApproval } of summary.steps) seen.add(needsApproval ? 'waiting for edits' : status)
      if (/"conflicts":\["/.test(repo.journal())) seen.add('conflict')
    }

    let summary = await repo.run(Object.fromEntries(turns))
    check(summary)
    for (const decision of decisions) {
      const waiting = summary.steps.filter(({ status }) => status === 'waiting')
      if (waiting.length === 0) break
      for (const { id, needsApproval } of waiting) {
        await repo.tieoff(decision, id, ...(decision === 'reject' ? ['--reason', 'No'] : []))
        if (needsApproval && decision === 'approve') approvedEdits.add(id)
      }
      summary = await repo.tieoff('resume')
      check(summary)
    }
  })
  const done = examples.flatMap(({ steps }) => steps.flatMap(({ first, repair }) => [...first, repair]))
  expect(new Set(done.map(([name]) => name))).toEqual(new Set(Object.keys(deeds)))
  await fc.assert(
    property,
    examplesFirst(
      examples.map((world) => [world]),
      8,
    ),
  )
  expect([...seen]).toEqual(
    expect.arrayContaining(['no-regressions', 'verified', 'failed', 'waiting for edits', 'conflict']),
  )
})
