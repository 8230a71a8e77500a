import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterEach, expect, test, vi } from 'vitest'
import { findInstalledCopies } from '../../../src/bench/attempt/hidden-paths.js'
import { inspectAgent } from '../../../src/bench/config/agents.js'
import { resolveArm } from '../../../src/bench/config/arms.js'
import { loadAxes } from '../../../src/bench/config/axes.js'
import { findChains, loadChain } from '../../../src/bench/config/chains.js'
import { findPathsToLend, withAbsoluteScript } from '../../../src/bench/config/command-paths.js'
import { resolveDesign } from '../../../src/bench/config/flags.js'
import { loadReviewer } from '../../../src/bench/experiments/ask-reviewer.js'
import { readManifest } from '../../../src/bench/results-folder.js'
import { estimateBenchmark } from '../../../src/bench/run.js'
import { Store } from '../../../src/store/git/store.js'
import { chainFiles, makeBench } from '../../support/bench.js'
import { makeFolder } from '../../support/files.js'

afterEach(() => vi.unstubAllEnvs())

const request = (more) => ({ paths: [], agents: [], commands: [], arms: [], each: {}, ...more })
const configured = (text, more = {}) =>
  resolveDesign(request({ config: join(makeFolder({ 'b.yaml': text }), 'b.yaml'), ...more }))

const config = `chains: [one, ~/two]
out: results
attempts: 8
timeout: 30m
hosts: a.example
host-tools: true
agents:
  - agent: claude
    models: [4.10, large]
    timeout: 1h
    prices: { input: 3, output: $15 }
  - { command: ./mine.sh, name: mine, hosts: [b.example] }
arms: [alone, { arm: 'signal:3', attempts: 2 }, { name: brief, instruction: Be brief. }]
`

test('a config reads the same however it was saved, and its paths count from its folder', () => {
  for (const text of [config, Buffer.from(`\uFEFF${config.replaceAll('\n', '\r\n')}`, 'utf16le')]) {
    const design = configured(text)
    expect(design.hostTools).toBe(true)
    expect(design.paths).toEqual([design.out.replace(/results$/, 'one'), join(process.env.HOME, 'two')])
    expect(design.agents).toMatchObject([
      { agent: 'claude', models: ['4.10', 'large'], timeoutMs: 3_600_000, prices: { output: 15, cacheRead: 3 } },
      { name: 'mine', timeoutMs: 1_800_000, hosts: ['a.example', 'b.example'] },
    ])
    expect(design.arms.map((arm) => resolveArm(arm, design.attempts))).toMatchObject([
      { name: 'alone', attempts: 8 },
      { name: 'signal:3', attempts: 2, policy: { feedback: 'signal', repairs: 3, afterFailure: 'carry-on' } },
      { name: 'brief', policy: { feedback: 'none', instruction: 'Be brief.' } },
    ])
  }
})

test('flags win over a config, and pick from it by name', () => {
  const design = configured(config, {
    agents: ['mine', 'nop'],
    arms: ['brief', 'signal:3'],
    attempts: 1,
    each: { timeoutMs: 5, models: [] },
  })
  expect(design.agents).toMatchObject([{ command: './mine.sh', timeoutMs: 5 }, { agent: 'nop' }])
  expect(design.arms).toMatchObject([{ instruction: 'Be brief.', attempts: 1 }, { attempts: 1 }])
})

test.for([
  ['chains: a\natempts: 3', /b\.yaml:2: The config has the unknown key "atempts"\. Did you mean "attempts"/],
  ['agents:\n  - agent: nop\n    timeout: 30', /b\.yaml:3: "timeout" cannot be "30"\. Add a unit/],
  ['agents:\n  - name: x', /b\.yaml:2: "agents" needs "agent" or "command"/],
  ['attempts: 0', /1 or more/],
  ['arms: [alone', /b\.yaml:1: This is not valid YAML/],
  ['hosts: *.example.com', /in quotes/],
  ['chains: &a [*a]', /circular/],
  ['', /Name the chains/],
  ['chains: a', /Give --out/],
  ['chains: a\nout: b', /Name an agent/],
])('a faulty config says where and what: %s', ([text, message]) => {
  expect(() => configured(text)).toThrow(message)
})

test.for([
  [{ arm: 'singal' }, /Did you mean "signal"/],
  [{ arm: 'constructor' }, /no arm/],
  [{ arm: 'alone:2' }, /no repairs/],
  [{ arm: 'alone', instruction: 'Hurry.' }, /name of its own/],
  [{ arm: 'alone', name: 'gated' }, /built-in/],
])('an arm that would mislead is refused: %j', ([arm, message]) => {
  expect(() => resolveArm(arm, 1)).toThrow(message)
})

test('every example is a whole design', () => {
  const folder = fileURLToPath(new URL('../../../examples/experiments', import.meta.url))
  const files = readdirSync(folder).filter((name) => name.endsWith('.yaml'))
  expect(files).toHaveLength(7)
  for (const name of files) {
    const { arms } = resolveDesign(request({ paths: [join(folder, name)] }))
    expect(new Set(arms.map((arm) => resolveArm(arm, 1).name)).size).toBeGreaterThan(1)
  }
})

test('chains are found in a folder once each, in order, and results never overwrite other files', () => {
  const top = makeFolder({ ...chainFiles('set/x/10', ['a']), ...chainFiles('set/x/2', ['a']), 'empty/store': '' })
  const found = findChains([join(top, 'set'), join(top, 'set/x/2/CHAIN.md')])
  expect(found).toEqual([join(top, 'set/x/2'), join(top, 'set/x/10')])
  expect(() => findChains([join(top, 'empty')])).toThrow(/holds no chain/)
  expect(() => readManifest(join(top, 'empty'))).toThrow(/already holds store/)
  expect(() => readManifest(join(top, 'empty/store'))).toThrow(/is a file/)
  expect(() => readManifest(join(top, 'set/x/2/results'))).toThrow(/lies in a chain/)
})

test('the estimate counts a shared round once, and writes nothing', async () => {
  const top = makeFolder(chainFiles('letters', ['a', 'b', 'c']))
  vi.stubEnv('TIEOFF_HOME', makeFolder())
  const arms = [{ arm: 'alone' }, { arm: 'signal:2', attempts: 1 }, { arm: 'reference' }]
  const agents = [{ command: 'true', models: ['small', 'large'], roundCost: 0.25 }, { agent: 'nop' }]
  const estimate = await estimateBenchmark({ paths: [top], out: join(top, 'out'), agents, arms, attempts: 2 })
  // For each of three agents: alone and reference twice, 12 rounds; signal:2 adds up to 9, less the one that it shares.
  expect(estimate).toMatchObject({
    attempts: { planned: 15, left: 15 },
    rounds: { least: 36, most: 60 },
    cost: { least: 6, most: 10 },
  })
  expect(readdirSync(top)).toEqual(['letters'])
})

test('a chain is the same chain after a move, and another once a solution has changed', async () => {
  const [files, store] = [chainFiles('letters', ['a']), new Store(makeFolder())]
  const keyOf = async (more) => (await loadChain(join(makeFolder({ ...files, ...more }), 'letters'), store, '/out')).key
  const key = await keyOf({})
  expect(await keyOf({ 'letters/CHAIN.md': files['letters/CHAIN.md'].replaceAll('\n', '\r\n') })).toBe(key)
  expect(await keyOf({ 'letters/reference/1.patch': files['letters/reference/1.patch'].replace('+a', '+b') })).not.toBe(
    key,
  )
})

test('an agent may reach the base URLs that it is given, and its name holds no key', async () => {
  const settings = { '.codex/config.toml': 'base_url = "https://llm.example/v1"\n# base_url = "https://old.example"' }
  vi.stubEnv('HOME', makeFolder(settings))
  vi.stubEnv('OPENAI_API_BASE', 'http://localhost:8123/v1')
  vi.stubEnv('PIP_INDEX_URL', 'https://packages.example/simple')
  const inspect = async (key) =>
    (await inspectAgent({ command: `API_KEY=${key} run --base-url https://own.example:8443` }))[0]
  const { record, scripted } = await inspect('a-long-secret')
  expect(record.hosts).toEqual(expect.arrayContaining(['llm.example:443', 'localhost:8123', 'own.example:8443']))
  expect(record.hosts.join()).not.toMatch(/(old|packages)\.example|github/)
  expect(record.name).toBe('API_KEY=[secret] run --base-url https://own.example:8443')
  expect(scripted).toBe(true)
  expect((await inspect('another-secret')).record.key).toBe(record.key)
  await expect(inspectAgent({ command: 'x', hosts: ['localhost'] })).rejects.toThrow(/Give the port/)
})

test('a command is lent its script’s folder and what the script names, and no more', () => {
  const [logs, other] = [makeFolder(), makeFolder()]
  const top = makeFolder({
    'my bin/agent.sh': 'cat "$(dirname "$0")/../turns/1" >> $CALLS',
    'turns/1': '',
    'secret/1': '',
  })
  vi.stubEnv('CALLS', join(logs, 'calls'))
  vi.stubEnv('UNUSED', other)
  const command = withAbsoluteScript('A=1 sh agent.sh --fast', join(top, 'my bin'))
  expect(command).toBe(`A=1 sh '${top}/my bin/agent.sh' --fast`)
  expect(findPathsToLend(`cat ${logs} $\{}`)).toEqual([logs])
  expect(withAbsoluteScript('node scripts/own.js', top)).toBe('node scripts/own.js')
  expect(findPathsToLend(command).sort()).toEqual([logs, join(top, 'my bin'), join(top, 'turns')].sort())
})

test('an experiment takes --hide and --lend as a benchmark does', async () => {
  const [agent, lend] = [{ command: 'true' }, [makeFolder()]]
  expect((await loadReviewer({ noSandbox: true, agent, lend })).granted).toEqual(lend)
  await expect(loadReviewer({ agent, lend: ['/'] })).rejects.toThrow('cannot be hidden or lent whole')
})

test('a script beside the chains gets its full path, and one of a plan’s own project runs from the workspace', async () => {
  const repo = makeBench(
    { ...chainFiles('letters', ['a']), 'agent.sh': '' },
    { repository: { 'CHAIN.md': chainFiles('.', ['a'])['./CHAIN.md'], 'agent.sh': '' } },
  )
  vi.stubEnv('TIEOFF_HOME', repo.state)
  const agents = [repo.top, repo.root].map((folder, index) => ({ command: 'sh agent.sh', folder, name: `${index}` }))
  const design = { paths: [repo.root, join(repo.top, 'letters')], out: repo.out, agents, arms: [{ arm: 'alone' }] }
  const { agentConfigs } = await loadAxes(design, new Store(makeFolder()), {})
  expect(agentConfigs.map(({ agent }) => agent.name)).toEqual([`sh ${repo.top}/agent.sh`, 'sh agent.sh'])
})

test('an installed release of a Python project counts as a copy of the answer', async () => {
  const site = makeFolder({ 'shop/__init__.py': '', 'tests/__init__.py': '', 'other/__init__.py': '', 'till.py': '' })
  vi.stubEnv('PATH', makeFolder({ python3: `#!/bin/sh\necho ${site}` }))
  const paths = ['src/shop/__init__.py', 'src/shop/other/__init__.py', 'src/till.py', 'tests/__init__.py']
  expect(await findInstalledCopies(paths)).toEqual([join(site, 'shop'), join(site, 'till.py')])
})

test("a maker's hosts are open only to the command that starts its agent", async () => {
  const hostsOf = async (command) => (await inspectAgent({ command }))[0].record.hosts
  expect(await hostsOf('/opt/bin/copilot -p')).toContain('*.githubcopilot.com')
  expect(await hostsOf('/opt/bin/copilot -p')).not.toContain('*.cursor.sh')
})
