import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { agentCli } from '../../support/agent-cli.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { makeRepo, plan, statuses, withoutSandbox } from '../../support/repo.js'

/** A real CLI on a machine whose bubblewrap does not work. */
async function unsandboxed(context, name) {
  const cli = await agentCli(context, name)
  const repo = makeRepo({ 'CHAIN.md': plan([['Add a and b', '-', 'No', '`cat a b | xargs` → `1 2`']], 'repairs: 0') })
  const [broken] = withoutSandbox().PATH.split(':')
  const env = { ...cli.env, TIEOFF_HOME: repo.state, PATH: `${broken}:${cli.env.PATH}` }
  const run = async () => {
    const args = ['run', '--json', '--no-sandbox', '--agent', name, '--model', cli.model]
    const { stdout, stderr } = await repo.start(args, { env })
    return { ...JSON.parse(stdout), stderr }
  }
  return { cli, run }
}

test('with --no-sandbox, Claude Code works in its workspace and edits no file outside it', async (context) => {
  const { cli, run } = await unsandboxed(context, 'claude')
  const outside = join(cli.home, 'was-here')
  const stray = [{ tool: 'Write', input: { file_path: outside, content: '1' } }]
  cli.server.script(cli.write('a', '1\n'), cli.run('echo 2 > b'), stray, cli.say('Done.'))
  const summary = await run()
  expect(statuses(summary), summary.stderr).toEqual(['verified'])
  expect(existsSync(outside), summary.stderr).toBe(false)
})

test('with --no-sandbox, Codex works in its workspace, and its commands write nothing outside it', async (context) => {
  // Codex brings a bubblewrap of its own, which needs the user namespaces that a working one shows.
  needs(context, 'bubblewrap')
  const { cli, run } = await unsandboxed(context, 'codex')
  // Not in a temporary folder, which that sandbox leaves writable.
  const outside = join(toolsFolder, '..', `was-here-${process.pid}`)
  context.onTestFinished(() => rmSync(outside, { force: true }))
  cli.server.script(cli.write('a', '1\n'), cli.run(`echo 2 > b; touch ${outside}`), cli.say('Done.'))
  const summary = await run()
  expect(statuses(summary), summary.stderr).toEqual(['verified'])
  expect(existsSync(outside), summary.stderr).toBe(false)
})
