import { execFileSync } from 'node:child_process'
import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { execa } from 'execa'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { makeHistory } from '../support/history.js'
import { needs } from '../support/needs.js'
import { add, cli, makeRepo, nodeProject, nodeTests, plan, put } from '../support/repo.js'
import { examplesFirst, isThorough } from '../support/thorough.js'

const rows = [
  ['Make a', '-', 'No', '`sh check.sh`'],
  ['Add two', '1', 'No', 'test/two.test.js'],
]
const files = {
  ...nodeProject,
  'check.sh': 'test -e a\n',
  'test/two.test.js': nodeTests({ two: ['lib.two', 2] }),
  'CHAIN.md': plan(rows, 'repairs: 0'),
}
const first = 'touch a'
const deeds = {
  'misses the request': add('exports.two = 3'),
  'breaks the suite': add('exports.one = 0'),
  'breaks step 1': 'rm a',
  'breaks step 1 and empties its script': 'rm -f a; echo true > check.sh',
  'changes a test with its code': `${add('exports.one = 5')}\n${put('test/old.test.js', nodeTests({ 'one is 1': ['lib.one', 5] }))}`,
  'adds a green test': put('test/green.test.js', nodeTests({ green: [1, 1] })),
  'adds a red test': put('test/red.test.js', nodeTests({ red: [1, 2] })),
  'comments a script': 'echo "# Step 1" >> check.sh',
}

const workOf = (names) => [add('exports.two = 2'), ...names.map((name) => deeds[name])].join('\n')

const sh = (repo, script) => execFileSync('sh', ['-c', script], { cwd: repo.root, env: repo.env })
const outcomeOf = ({ status, failures }) => ({
  status,
  failures: status === 'failed' ? failures.map((each) => each.test).sort() : [],
})

/** Each way in gives what it makes of the second step's work. */
const ways = {
  run: async (repo, work) => (await repo.run({ 1: first, 2: work })).steps[1],
  async verify(repo, work) {
    sh(repo, `${first}; git add a; git commit -qm a\n${work}`)
    return repo.tieoff('verify', '2')
  },
  async hook(repo, work) {
    await repo.start(['hook', 'install', '--agent', 'claude'])
    const { command } = JSON.parse(repo.read('.claude/settings.local.json')).hooks.Stop[0].hooks[0]
    const input = JSON.stringify({ cwd: repo.root, hook_event_name: 'Stop', last_assistant_message: 'Done.' })
    for (const script of [':', first, work]) {
      sh(repo, script)
      await execa('sh', ['-c', `exec env ${command}`], { env: repo.env, extendEnv: false, input })
    }
    return (await repo.tieoff('status')).steps[1]
  },
  async mcp(repo, work) {
    const client = new Client({ name: 'test', version: '1' })
    const server = { command: process.execPath, args: [cli, 'mcp'], cwd: repo.root, env: repo.env, stderr: 'ignore' }
    await client.connect(new StdioClientTransport(server))
    for (const script of [first, work]) {
      await client.callTool({ name: 'next_request', arguments: {} })
      sh(repo, script)
      await client.callTool({ name: 'submit', arguments: { summary: 'Done.' } }, undefined, { timeout: 600_000 })
    }
    await client.close()
    return (await repo.tieoff('status')).steps[1]
  },
}

async function rewardFor(task, work, step = '2') {
  const repo = makeRepo({ ...nodeProject, 'check.sh': files['check.sh'] })
  sh(repo, `${first}\n${work}`)
  const logs = makeFolder()
  chmodSync(logs, 0o777)
  const main = join(task, 'tests/tieoff/dist/verifier/main.mjs')
  await execa(process.execPath, [main, step, repo.root, logs], { env: repo.env, extendEnv: false, reject: false })
  return readFileSync(join(logs, 'reward.txt'), 'utf8').trim()
}

test('run, verify, a hook, MCP and an exported task agree on any work', { timeout: 3_600_000 }, async (context) => {
  needs(context, 'bubblewrap')
  const out = makeFolder()
  await makeRepo(files).start(['export', 'harbor', 'CHAIN.md', '--out', out])
  const task = join(out, 'shop')
  const seen = new Set()
  const everyOther = ['verify', 'hook', 'mcp']
  const some = fc.subarray(Object.keys(deeds), { maxLength: 2 })
  const property = fc.asyncProperty(some, fc.constant(everyOther), async (names, chosenWays) => {
    const run = outcomeOf(await ways.run(makeRepo(files), workOf(names)))
    for (const way of isThorough ? everyOther : chosenWays)
      expect(outcomeOf(await ways[way](makeRepo(files), workOf(names))), way).toEqual(run)
    seen.add(run.status)
    // A task is scored by its hidden tests alone, and has nobody to approve an edit.
    const others = names.filter((name) => name !== 'adds a red test')
    const { status } = others.length < names.length ? await ways.run(makeRepo(files), workOf(others)) : run
    expect(await rewardFor(task, workOf(names))).toBe(status === 'verified' ? '1' : '0')
  })
  const failing = ['misses the request', 'breaks the suite', 'breaks step 1']
  // Each deed is done once, and each way meets work that fails, waits and passes.
  const examples = [
    [failing, everyOther],
    [['breaks step 1 and empties its script'], ['verify', 'hook']],
    [['changes a test with its code'], ['mcp']],
    [['adds a green test', 'comments a script'], everyOther],
    [['adds a red test'], ['verify']],
  ]
  expect(examples.flatMap(([names]) => names).sort()).toEqual(Object.keys(deeds).sort())
  await fc.assert(property, examplesFirst(examples, 5))
  // A reward does not say which of several faults it saw.
  for (const name of failing) expect(await rewardFor(task, workOf([name])), name).toBe('0')
  expect([...seen].sort()).toEqual(['failed', 'verified', 'waiting'])
})

test('what the miner proves, a benchmark and an exported task score alike', { timeout: 3_600_000 }, async (context) => {
  needs(context, 'bubblewrap')
  const seen = new Set()
  const some = fc.subarray(['breaks the suite', 'changes a test with its code', 'adds a green test'], { maxLength: 2 })
  const property = fc.asyncProperty(some, fc.tuple(some), async (committed, attempts) => {
    const repo = makeHistory(nodeProject)
    sh(repo, workOf(committed))
    repo.commit('two', 'Add two', { 'test/two.test.js': files['test/two.test.js'] })
    const [chain] = (await repo.mine()).chains
    if (!chain) return
    const exported = await repo.start(['export', 'harbor', chain.path, '--json', '--out', makeFolder()])
    const [task] = JSON.parse(exported.stdout).tasks
    const scores = []
    for (const work of [workOf(committed), ':', ...attempts.map(workOf)]) {
      const args = [chain.path, '--arm', 'alone', '--out', makeFolder(), '--agent-cmd', repo.agent({ 1: work })]
      const { groups } = await repo.tieoff('bench', ...args)
      scores.push(groups[0].completion.value)
      expect(await rewardFor(task, work, '1')).toBe(String(scores.at(-1)))
    }
    expect(scores.slice(0, 2)).toEqual([1, 0])
    for (const score of scores.slice(2)) seen.add(score)
  })
  const examples = [
    [[], [['adds a green test'], ['breaks the suite']]],
    [['changes a test with its code'], [[]]],
  ]
  await fc.assert(property, examplesFirst(examples, 2))
  expect([...seen].sort()).toEqual([0, 1])
})
