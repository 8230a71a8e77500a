import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findProgram } from '../../src/sandbox/programs.js'
import { makeFolder } from '../support/files.js'
import { has, makeRepo, plan } from '../support/repo.js'

/** A repository whose PATH holds git and these stand-ins, and no agent of this machine's. */
function withAgents(names, settings) {
  const bin = makeFolder(Object.fromEntries(names.map((name) => [name, `#!/bin/sh\necho "${name} $*" >&2; exit 2\n`])))
  for (const tool of ['git', 'cat']) symlinkSync(findProgram(tool), join(bin, tool))
  return makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], settings) }, { PATH: bin })
}

test('with no --agent the only one installed is used, and gets the model and extra arguments', async () => {
  const run = await withAgents(['codex']).tieoff('run', '--model', 'some-model', '--', '--extra', 'word')
  expect(run).toMatchObject({
    agent: 'codex',
    error: expect.stringMatching(/codex exec --extra word .*--model some-model/),
  })
})

test('with several, the plan chooses, or else the choices are listed', async () => {
  expect(await withAgents(['claude', 'gemini']).tieoff('run')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('claude, gemini'),
  })
  expect(await withAgents(['claude', 'gemini'], 'agent: gemini').tieoff('run')).toMatchObject({ agent: 'gemini' })
})

test('an ACP agent is used unasked only if it is alone, and never by a name that other programs have', async () => {
  const runs = [
    ['codex', 'qwen'],
    ['qwen', 'goose'],
    ['goose', 'agent'],
  ].map((names) => withAgents(names).tieoff('run'))
  expect(await Promise.all(runs)).toMatchObject([
    { agent: 'codex' },
    { agent: 'qwen' },
    { exitCode: 2, error: expect.stringContaining('give --agent goose') },
  ])
})

test('a missing agent stops at once, with the command that installs it', async () => {
  const repo = withAgents([])
  expect(await repo.tieoff('run')).toMatchObject({ exitCode: 2, error: expect.stringContaining('No coding agent') })
  expect(await repo.tieoff('run', '--agent', 'claude')).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('npm install'),
  })
})

test('doctor lists agents and runners by what is on PATH', async () => {
  const { agents, runners, isolation } = await withAgents(['pi']).tieoff('doctor')
  expect(agents.filter(({ installed }) => installed).map(({ name }) => name)).toEqual(['pi'])
  expect(runners).toContainEqual({ name: 'pytest', installed: false, version: null })
  expect(isolation).toBe(process.platform === 'darwin' ? 'enforced' : 'tamper-evident')
})
