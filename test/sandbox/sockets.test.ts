import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import type { Plan } from '../../src/plan/index.js'
import { findSocketWarnings } from '../../src/project/index.js'
import { abstractSocketLimit, hideAbstractSockets } from '../../src/sandbox/abstract-sockets.js'
import {
  bubblewrap,
  findProgram,
  inheritedEnvironment,
  prepareClosedSpec,
  prepareOpenSpec,
} from '../../src/sandbox/index.js'
import type { Sandbox, SandboxSpec } from '../../src/sandbox/sandbox.js'
import { makeFolder } from '../support/files.js'
import { needs } from '../support/needs.js'
import { has, make, makeRepo, plan } from '../support/repo.js'

async function listen(path: string): Promise<string> {
  if (path.startsWith('/')) mkdirSync(dirname(path), { recursive: true })
  const server = createServer((socket) => socket.destroy()).listen(path)
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return path
}

function setVariables(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
}

const printReached = `for (const path of process.argv.slice(1))
require('net').connect(path.replace(/^@/, '\\0'), function () { console.log(path); this.destroy() }).on('error', () => {})`

async function findReached(sandbox: Sandbox, spec: SandboxSpec, paths: string[]): Promise<string[]> {
  const exit = await sandbox.run({ argv: [process.execPath, '-e', printReached, ...paths], cwd: '/', env: {} }, spec)
  expect(exit).toMatchObject({ code: 0, stderr: '' })
  return paths.filter((path) => exit.stdout.split('\n').includes(path))
}

const plainSandbox = () => bubblewrap(findProgram('bwrap') ?? '', false)

test('only the sockets that a plan names are in reach, wherever they lie', async (context) => {
  needs(context, 'bubblewrap')
  const [home, shared, store] = [makeFolder(), makeFolder(), makeFolder()]
  setVariables({ HOME: home })
  const folders = [shared, join(home, '.docker/run'), join(home, 'engine')]
  if (process.getuid?.() === 0) {
    const inRun = mkdtempSync('/var/run/tieoff-test-')
    onTestFinished(() => rmSync(inRun, { recursive: true }))
    folders.push(inRun)
  }
  const allowed: string[] = []
  const others: string[] = []
  for (const folder of folders) {
    const [direct, linked] = [await listen(join(folder, 'a')), await listen(join(home, `.docker/${allowed.length}`))]
    symlinkSync(linked, join(folder, 'hop'))
    symlinkSync('hop', join(folder, 'link'))
    allowed.push(direct, join(folder, 'link'))
    others.push(await listen(join(folder, 'other')))
  }
  const sockets = allowed.map((path) => realpathSync.native(path))
  const late = await listen(join(shared, 'late'))
  const policy = { hidden: [], tools: [], mentioned: [], allow: [...allowed, late], sockets }
  const access = { write: [], home: { store, keep: false } }
  const reached = (spec: SandboxSpec) => findReached(plainSandbox(), spec, [...allowed, ...others, late])

  expect(await reached(prepareOpenSpec(policy, access))).toEqual(allowed)
  expect(await reached(prepareClosedSpec(policy, access, false))).toEqual(allowed)
  expect(await reached(prepareOpenSpec({ ...policy, isolated: { lent: [], unseen: [] } }, access))).toEqual([])
  expect(await reached(prepareOpenSpec({ ...policy, allow: ['docker', ...folders], sockets: [] }, access))).toEqual([])
})

test('an abstract socket is either out of reach or named as a limit', async (context) => {
  needs(context, 'bubblewrap')
  const name = `test-${randomUUID()}`
  await listen(`\0${name}`)
  const spec = { mounts: [], network: true }
  expect(await findReached(plainSandbox(), spec, [`@${name}`])).toHaveLength(1)
  const { sandbox, limits } = await hideAbstractSockets(plainSandbox())
  expect(await findReached(sandbox, spec, [`@${name}`])).toHaveLength(limits.includes(abstractSocketLimit) ? 1 : 0)

  const env = { LANG: 'xx_XX.UTF-8', PERL5OPT: '-Mmissing' }
  const argv = ['sh', '-c', 'echo "$0 $PERL5OPT$PERL_BADLANG"; exit 7', '-é $x']
  expect(await sandbox.run({ argv, cwd: '/', env }, spec)).toEqual({ code: 7, stdout: '-é $x -Mmissing\n', stderr: '' })
})

test('a sandbox that cannot refuse an abstract socket says so', async () => {
  const leaky: Sandbox = { name: 'bubblewrap', run: async () => ({ code: 0, stdout: '0', stderr: '' }) }
  expect(await hideAbstractSockets(leaky)).toEqual({
    sandbox: leaky,
    limits: expect.arrayContaining([abstractSocketLimit]),
  })
})

test('the way to the desktop is withheld', () => {
  setVariables({ DISPLAY: ':77', XAUTHORITY: '/nowhere', DBUS_SESSION_BUS_ADDRESS: 'unix:abstract=dummy' })
  expect(
    Object.keys(inheritedEnvironment([])).filter((name) => /^(DISPLAY|XAUTH|DBUS_SESSION_BUS_A)/.test(name)),
  ).toEqual([])
})

test('a plan is told what it lacks for a container engine, and what the engine gives away', async () => {
  const engine = await listen(join(makeFolder(), 'docker.sock'))
  setVariables({ DOCKER_HOST: `unix://${engine}` })
  const warnings = (allow: string[], network = false) =>
    findSocketWarnings({ chain: { settings: { allow, network } } } as Plan).map(({ message }) => message)
  const risk = expect.stringContaining('the sealed checks and all your files')
  expect(warnings([])).toEqual([])
  expect(warnings(['docker'])).toEqual([expect.stringContaining(`add ${engine} to "allow"`)])
  expect(warnings(['docker', engine])).toEqual([risk, expect.stringContaining('"network: true"')])
  expect(warnings([engine], true)).toEqual([risk])
  expect(warnings([`${engine}.sock`])).toEqual([expect.stringContaining('is not there')])
})

test('a run with a socket reaches it, and does not claim an enforced seal', async (context) => {
  needs(context, 'bubblewrap')
  const socket = await listen(join(makeFolder(), 'mock'))
  const reach = `node reach.js ${socket}`
  const repo = makeRepo(
    {
      'reach.js': "require('net').connect(process.argv[2], () => process.exit())",
      'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], `allow: [${socket}]\nalways: [${reach}]`),
    },
    { TIEOFF_NO_SANDBOX: '' },
  )
  const run = await repo.run({ 1: `${reach} && ${make('a')}` })
  expect(run).toMatchObject({ outcome: 'passed', isolation: 'tamper-evident', sockets: [socket] })
  expect(run.stderr).toContain(`tamper-evident only, because the plan allows the socket ${socket}`)
  expect(run.stderr).toContain('A container engine can mount any folder')
  const { stdout } = await repo.start(['status'])
  expect(stdout.replace(/\s+/g, ' ')).toContain('read or changed any of your files')
})
