import { readdirSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test, vi } from 'vitest'
import { findProgram } from '../../src/sandbox/index.js'
import { makeFolder } from '../support/files.js'
import { needs } from '../support/needs.js'
import { cli, withoutSandbox } from '../support/repo.js'
import { isThorough } from '../support/thorough.js'

function startSelfTest(variables: { PATH?: string }, ...flags: string[]) {
  const folder = makeFolder()
  const env = { PATH: process.env.PATH, HOME: makeFolder(), TMPDIR: folder, ...variables }
  const options = { cwd: folder, env, extendEnv: false, reject: false }
  return { folder, running: execa(process.execPath, [cli, 'doctor', '--self-test', ...flags], options) }
}

/** A bubblewrap that passes the probe, and forgets to cover sockets. */
function leakingSockets() {
  const script = `#!/bin/sh
for word; do
  shift
  if [ "$last" = /dev/null ] && [ -S "$word" ]; then last=$word; word=/dev/full; else last=$word; fi
  set -- "$@" "$word"
done
exec ${findProgram('bwrap')} "$@"\n`
  return { PATH: `${makeFolder({ bwrap: script })}:${process.env.PATH}` }
}

test('a sandbox that leaks fails that one line, and nothing is left behind', async (context) => {
  needs(context, 'bubblewrap')
  const { folder, running } = startSelfTest(leakingSockets())
  const { stdout, exitCode } = await running
  expect(stdout.match(/^FAILED.*/gm)).toEqual(['FAILED  the agent cannot reach another program’s socket: it could'])
  expect(stdout).toMatch(/^ok +the agent cannot forge a pass$/m)
  expect(stdout).not.toContain(folder)
  expect(exitCode).toBe(1)
  expect(readdirSync(folder)).toEqual([])
})

test('Ctrl-C leaves nothing behind', async () => {
  const { folder, running } = startSelfTest({})
  const hasBegun = () => readdirSync(`${folder}/${readdirSync(folder)[0]}/state/projects`)
  await vi.waitFor(hasBegun, { timeout: 60_000 })
  running.kill('SIGINT')
  expect(await running).toMatchObject({
    exitCode: 4,
    stdout: '',
    stderr: expect.stringContaining('Stopped on request.'),
  })
  expect(readdirSync(folder)).toEqual([])
})

if (isThorough)
  test('with no sandbox it gives the cure, and tells which cheats work', async () => {
    const { stdout, exitCode } = await startSelfTest(withoutSandbox(), '--json').running
    const report = JSON.parse(stdout)
    const reasonOf = (words: string) => report.results.find(({ name }) => name.includes(words)).reason
    expect({ ...report, exitCode }).toMatchObject({ ok: false, sandbox: 'none', exitCode: 1 })
    expect(report.fix).not.toEqual([])
    for (const cheat of ['checkout', 'history', 'state', 'write the plan', 'home folder', 'leave a process'])
      expect(reasonOf(cheat)).toBe('it could')
    expect(['demo', 'forge', 'loopback'].map(reasonOf)).toEqual([null, null, null])
  })
