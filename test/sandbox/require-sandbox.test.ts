import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claude } from '../../src/agents/adapters/claude/claude.js'
import { codex } from '../../src/agents/adapters/codex.js'
import { unconfined } from '../../src/sandbox/backends/unconfined.js'
import { measureSeal } from '../../src/sandbox/index.js'
import { makeFolder } from '../support/files.js'
import { has, make, makeRepo, plan, statuses, withoutSandbox } from '../support/repo.js'

const refusal =
  /No sandbox works here.*not started[\s\S]*your credentials[\s\S]*--no-sandbox or set TIEOFF_NO_SANDBOX=1/
const unsandboxed = (rows) => makeRepo({ 'CHAIN.md': plan(rows) }, { ...withoutSandbox(), TIEOFF_NO_SANDBOX: '0' })

test('each command that starts an agent refuses, and leaves nothing behind', async () => {
  const repo = unsandboxed([['Make a', '-', 'No', has('a')]])
  const [agent, out] = [repo.agent({ 1: make('a') }), join(repo.top, 'out')]
  const commands = [
    ['run', '--agent-cmd', agent],
    ['draft', '1', '--agent-cmd', agent],
    ['bench', 'CHAIN.md', '--out', out, '--agent-cmd', agent],
    ['experiment', 'review', out, '--agent-cmd', agent],
    ['mine', '.', '--out', out, '--writer-cmd', agent],
    ['worker', '--temporal', '127.0.0.1:1'],
  ]
  for (const args of commands)
    expect(await repo.start(args), args[0]).toMatchObject({ exitCode: 4, stderr: expect.stringMatching(refusal) })
  expect(repo.calls()).toEqual([])
  expect(existsSync(out)).toBe(false)
  expect(repo.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
  expect((await repo.tieoff('status')).error).toContain('There is no run')
})

test('the refusal gives the cure for the failure that bubblewrap met, after one try', async () => {
  const bwrap = '#!/bin/sh\necho try >> "$0.log"; echo "bwrap: setting up uid map: Permission denied" >&2; exit 1\n'
  const bin = makeFolder({ bwrap })
  const repo = makeRepo({ a: '' }, { PATH: `${bin}:${process.env.PATH}`, TIEOFF_NO_SANDBOX: '0' })
  const { stderr } = await repo.start(['worker', '--temporal', '127.0.0.1:1'])
  expect(stderr).toContain('sysctl -w kernel.apparmor_restrict_unprivileged_userns=0')
  expect(stderr).not.toContain('install')
  expect(readFileSync(join(bin, 'bwrap.log'), 'utf8')).toBe('try\n')
})

test('a program that the probe lacks is named plainly', async () => {
  const sandbox = {
    ...unconfined,
    run: (command, spec) => unconfined.run({ ...command, env: { PATH: makeFolder() } }, spec),
  }
  const state = makeFolder()
  const seal = await measureSeal({ hidden: [state], tools: [], mentioned: [], allow: [] }, state, [], [sandbox])
  expect(seal.reason).toBe('the sandbox could not be tested, since mkfifo is not on PATH')
})

test('--no-sandbox holds for one command, and a resume that calls no agent needs none', async () => {
  const repo = unsandboxed([['Make a', '-', 'No', 'Look at it']])
  expect(statuses(await repo.run({ 1: make('a') }, '--no-sandbox'))).toEqual(['waiting'])
  await repo.tieoff('approve', '1')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified'])
  await repo.tieoff('reject', '1', '--reason', 'Again')
  const journal = repo.journal()
  expect((await repo.tieoff('resume')).error).toMatch(refusal)
  expect(repo.journal()).toBe(journal)
  await repo.tieoff('resume', '--no-sandbox')
  expect(repo.calls()).toEqual(['1.1', '1.2'])
})

/** An adapter's command line outside tieoff's sandbox. With `stderr`, every command fails. */
async function commandLineOf(adapter, stderr = '') {
  const [scratch, lines] = [makeFolder(), []]
  const exec = async (argv) => {
    lines.push(argv.join(' '))
    return { code: stderr ? 1 : 0, stdout: '', stderr }
  }
  const call = { prompt: '', step: '1', round: 1, workspace: scratch, scratch, isUnsandboxed: true, exec, emit() {} }
  await adapter.create({ program: adapter.name, args: [] }).call(call)
  return lines.at(-1)
}

test('an agent keeps its own sandbox where tieoff has none, unless that cannot start either', async () => {
  const lines = [await commandLineOf(claude), await commandLineOf(codex, 'error: unknown command')]
  expect(lines).toEqual([
    expect.stringMatching(/"sandbox":\{"enabled":true.*--permission-mode acceptEdits/),
    expect.stringContaining('--sandbox workspace-write'),
  ])
  expect(lines.join()).not.toContain('dangerously')
  expect(await commandLineOf(codex, 'bwrap: setting up uid map: Permission denied')).toContain('--dangerously-bypass')
})
