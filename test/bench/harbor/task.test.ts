import { once } from 'node:events'
import { closeSync, mkdirSync, openSync, readdirSync, symlinkSync } from 'node:fs'
import { createServer, get } from 'node:http'
import { join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { loadAxes } from '../../../src/bench/config/axes.js'
import { saveArtifacts } from '../../../src/bench/harbor/task/artifacts.js'
import { loadTask } from '../../../src/bench/harbor/task/load.js'
import { allowsConnection } from '../../../src/bench/harbor/task/network.js'
import { isFull } from '../../../src/bench/harbor/task/reward.js'
import { readDockerfile, splitWords } from '../../../src/environment/images/dockerfile.js'
import { readLayer } from '../../../src/environment/images/layer.js'
import { readHarborTask } from '../../../src/plan/harbor/task.js'
import { fillVariables } from '../../../src/plan/harbor/variables.js'
import { createProxyServer } from '../../../src/sandbox/network/proxy.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { taskFiles } from '../../support/task.js'

afterEach(() => vi.unstubAllEnvs())

const step = { test: 'true' }
const make = (toml, more = {}, steps = { a: step }) => join(makeFolder(taskFiles('task', toml, steps, more)), 'task')
const load = (root, hostTools = true) => loadTask(root, new Store(makeFolder()), hostTools)

test.for([
  ['environment.gpus = 1', {}, 'needs a GPU (gpus = 1)'],
  ['verifier.environment.gpus = 2', {}, 'a GPU (gpus = 2)'],
  ['environment.os = "Windows"', {}, 'Windows'],
  ['environment.tpu = { type = "v4", topology = "2x2" }', {}, 'a TPU'],
  ['environment.mcp_servers = [{ name = "a", url = "b" }]', {}, 'MCP servers'],
  ['', { 'environment/docker-compose.yaml': '' }, 'Docker Compose services (environment/docker-compose.yaml)'],
  ['artifacts = [{ source = "/data", service = "db" }]', {}, 'the Compose service db'],
  ['artifacts = ["../up"]', {}, 'artifacts[0].source: it may not hold ".."'],
  ['artifacts = [{ source = "/a", exclude = ["[z-a]"] }]', {}, 'artifacts[0].exclude[0]: a range in it runs backwards'],
  ['verifier.env.A = "\\u0000"', {}, 'verifier.env.A: it may not hold a NUL'],
  ['agent.timeout_sec = "soon"', {}, 'task.toml: agent.timeout_sec'],
  ['agent.allowed_hosts = ["example.com"]', {}, 'allowed_hosts needs network_mode'],
  ['[[steps]]\nname = "A"', {}, 'two steps named a'],
  ['[[steps]]\nname = "../a"', {}, 'the name of a folder under steps/'],
  ['[[steps]]\nname = "b"', {}, 'steps/b/instruction.md is missing'],
  ['[[steps]]\nname = "b"', { 'steps/b/instruction.md': 'B' }, 'steps/b/tests/test.sh is missing'],
  [`verifier.env.KEY = "$\{TIEOFF_UNSET}"`, {}, 'needs the variable TIEOFF_UNSET'],
  ['name = ', {}, 'Cannot read'],
])('a task with `%s` %j is refused', async ([toml, more, message], context) => {
  needs(context, 'bubblewrap')
  await expect(load(make(toml, more))).rejects.toThrow(message)
})

test('a task needs an image or --host-tools, and may not link out of its folder', async (context) => {
  needs(context, 'bubblewrap')
  const root = make('')
  await expect(load(root, false)).rejects.toThrow(/neither environment\/Dockerfile nor a docker_image.*--host-tools/)
  expect((await load(root)).key).toBe((await load(make(''))).key)
  expect((await load(root)).key).not.toBe((await load(make('', { 'tests/data': '1' }))).key)
  symlinkSync(makeFolder(), join(root, 'steps/a/tests/out'))
  await expect(load(root)).rejects.toThrow('a link that leads out of the task (steps/a/tests/out)')
})

test.for([
  ['environment/note', '/etc/passwd', 'a link that leads out of the task (environment/note)'],
  ['instruction.md', '/etc/passwd', 'a link that leads out of the task (instruction.md)'],
  ['tests/up', '..', 'a link to a folder that holds it (tests/up)'],
  ['tests/data', '../data', 'a link that leads out of the task (tests/data/note)'],
])('a task whose %s is a link to %s is refused', async ([path, target, message]) => {
  const root = make('', { 'environment/seed': '', 'tests/helper': '' })
  mkdirSync(join(root, 'data'))
  symlinkSync('/etc/passwd', join(root, 'data/note'))
  symlinkSync(target, join(root, path))
  await expect(load(root)).rejects.toThrow(message)
})

test('the variables that a task takes are named before it runs, and a withheld credential is not among them', async (context) => {
  needs(context, 'bubblewrap')
  for (const name of ['JUDGE_KEY', 'GH_TOKEN']) vi.stubEnv(name, 'dummy')
  const warningsOf = async (variables, agent = 'nop') => {
    const toml = Object.entries(variables).map(([key, name]) => `${key} = "$\{${name}}"`)
    const design = { paths: [make(toml.join('\n'), { 'solution/solve.sh': '' })], hostTools: true }
    const said = []
    const options = { onProgress: ({ message }) => message && said.push(message) }
    await loadAxes(
      { ...design, out: '/out', agents: [{ agent }], arms: [{ arm: 'alone' }] },
      new Store(makeFolder()),
      options,
    )
    return said
  }
  const taken = { 'verifier.env.A': 'JUDGE_KEY', 'environment.env.B': 'LEVEL:-1', 'solution.env.C': 'TIEOFF_UNSET' }
  expect(await warningsOf(taken)).toEqual([
    expect.stringMatching(/this machine.*: LEVEL \(task\), JUDGE_KEY \(task\)\./),
  ])
  await expect(warningsOf(taken, 'oracle')).rejects.toThrow('needs the variable TIEOFF_UNSET')
  await expect(warningsOf({ 'verifier.env.A': 'GH_TOKEN' })).rejects.toThrow('GH_TOKEN, a credential')
  const optional = readHarborTask(make(`verifier.env.A = "$\{GH_TOKEN:-none}"`))
  expect(fillVariables(optional, optional.steps[0].verifier.env)).toEqual({ A: 'none' })
})

test('tasks that were exported from one repository count as one', async (context) => {
  needs(context, 'bubblewrap')
  expect((await load(make('metadata.tieoff.repository = "shop"'))).repository).toBe('shop')
})

test('a heartbeat goes on while a layer is stored', async () => {
  const [store, folder] = [new Store(makeFolder()), openSync(makeFolder({ a: '', b: '', c: '', d: '' }), 'r')]
  const slowly = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60)
  const beat = vi.fn()
  const timer = setInterval(beat, 1)
  await readLayer(store, folder, { skips: slowly })
  clearInterval(timer)
  closeSync(folder)
  expect(beat).toHaveBeenCalled()
})

test('no artifact takes the place of its folder or the manifest', () => {
  const [copy, folder] = [join(makeFolder({ a: '' }), 'a'), makeFolder()]
  const collected = ['.', 'manifest.json/a', 'a'].map((destination) => ({ source: '/a', destination, copy }))
  saveArtifacts(collected, folder)
  expect(readdirSync(folder)).toEqual(['a', 'manifest.json'])
})

test('only a reward of 1 is full', () => {
  const full = [{ reward: 1, seconds: 40 }, { a: 1, b: 1 }, { reward: 0.7 + 0.1 + 0.1 + 0.1 }]
  const others = [{ reward: 30 }, { passed: 3, total: 10 }, { a: 1, b: 0 }, { reward: 0.999 }]
  expect([...full, ...others].filter(isFull)).toEqual(full)
})

test('a step inherits what it does not set', () => {
  const toml = `\uFEFFversion = "1.0"\r\n[environment]\r\nallow_internet = false\r\n[agent]\r\ntimeout_sec = 5\r\nuser = 7
[verifier]\ntimeout_sec = 9\nenv = { A = "1", B = "1" }`
  const own =
    'agent = { network_mode = "allowlist", allowed_hosts = ["Example.com."] }\nverifier = { env = { B = "2" }, environment = {} }'
  const root = make(
    toml,
    { 'tests/Dockerfile': '', 'solution/solve.sh': '' },
    { a: step, b: { ...step, toml: own, solve: ':' } },
  )
  const [a, b] = readHarborTask(root).steps
  expect(a).toMatchObject({ solution: join(root, 'solution'), agent: { user: '7', timeoutMs: 5000, allowedHosts: [] } })
  expect(a.verifier).toMatchObject({ environment: undefined, isBundled: false, timeoutMs: 9000, allowedHosts: [] })
  expect(b).toMatchObject({ solution: join(root, 'steps/b/solution'), agent: { allowedHosts: ['example.com'] } })
  expect(b.verifier).toMatchObject({ isBundled: true, env: { A: '1', B: '2' }, allowedHosts: 'public' })
  expect(b.verifier.environment.source.context).toBe(join(root, 'tests'))
})

test('a network mode lets through what it names, and never this machine', () => {
  const hosts = [
    'example.com',
    'a.example.org',
    'example.org',
    '192.0.2.9',
    '2001:db8::1',
    'localhost',
    '127.0.0.2',
    'fe80::1',
  ]
  const reached = (allowed) => hosts.filter((host) => allowsConnection(allowed, { host, port: 8443 }))
  expect(reached('public')).toEqual(hosts.slice(0, 5))
  expect(reached(['*.example.org', '192.0.2.0/24', 'localhost'])).toEqual(['a.example.org', '192.0.2.9'])
  expect(reached([])).toEqual([])
  const standingFor = (ip) => allowsConnection('public', { host: 'example.com', ip })
  expect(standingFor('192.0.2.9')).toBe(true)
  expect(standingFor('127.0.1.1')).toBe(false)
  expect(standingFor('::1')).toBe(false)
})

test('the proxy asks again about what a name stands for', async () => {
  const listening = async (server) => {
    onTestFinished(() => void server.close())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return server.address().port
  }
  const path = `http://localhost:${await listening(createServer((_, response) => response.end()))}/`
  const statusUnder = async (admits) => {
    const port = await listening(createProxyServer(admits))
    const [response] = await once(get({ host: '127.0.0.1', port, path, agent: false }), 'response')
    return response.resume().statusCode
  }
  expect(await statusUnder(() => true)).toBe(200)
  expect(await statusUnder(({ ip }) => !ip)).toBe(403)
})

test('a Dockerfile is read to its last stage', () => {
  const text = `ARG V=1\nFROM a AS base\nENV A=1\nFROM b\nRUN other\nfrom base\nRUN one \\\n# why\n two\nCOPY --chown=me <<-'END' /x\n\tFROM c\n\tEND\n`
  const read = readDockerfile(makeFolder({ Dockerfile: text.replaceAll('\n', '\r\n') }))
  expect(read.map(({ name, rest }) => `${name} ${rest}`)).toEqual([
    'ARG V=1',
    'ENV A=1',
    'RUN one  two',
    "COPY <<-'END' /x",
  ])
  expect(read.at(-1)).toMatchObject({ line: 10, flags: { chown: 'me' }, documents: [{ text: 'FROM c\n' }] })
  expect(splitWords(`A="$V b" B='$V' C=$\{NO:-x$V}\\ y`, { V: '1' })).toEqual(['A=1 b', 'B=$V', 'C=x1 y'])
})
