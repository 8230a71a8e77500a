import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { acpAgent } from '../../../src/agents/adapters/acp/acp.js'
import { opencode } from '../../../src/agents/adapters/opencode/opencode.js'
import { bubblewrap } from '../../../src/sandbox/backends/bubblewrap.js'
import { findProgram } from '../../../src/sandbox/programs.js'
import { agentCli, sandboxedAgent, usageOf } from '../../support/agent-cli.js'
import { writeFiles } from '../../support/files.js'
import { needs } from '../../support/needs.js'

// `earlier` is where the user's own conversations are, and `tells` is what the agent reports.
const agents = {
  pi: { earlier: '.pi/agent/sessions/old.jsonl', tells: ['calls', 'cost', 'exitCode', 'edit'] },
  opencode: { earlier: '.local/share/opencode/storage/old.json', tells: ['calls', 'cost', 'exitCode', 'edit'] },
  gemini: { earlier: '.gemini/tmp/old/chats/old.jsonl', tells: ['exitCode', 'edit'] },
  acp: { earlier: '.gemini/tmp/old/chats/old.jsonl', tells: ['edit'] },
  'mini-swe-agent': { earlier: '.config/mini-swe-agent/last_mini_run.traj.json', tells: ['calls', 'exitCode'] },
  openhands: { earlier: '.openhands/conversations/old/base_state.json', tells: ['calls', 'cost', 'exitCode', 'edit'] },
}

const awkward = '--help: use @pytest.fixture and {{ x }} in "é 😀" [/bold] $HOME \\n'
// Longer than one argument may be.
const longPrompt = `${awkward}\n${'Some more of the request. '.repeat(5200)}\nThe last line.`
const asJson = (text) => JSON.stringify(text).slice(1, -1)
const filesIn = (folder) => readdirSync(folder).filter((name) => name !== '.git')

test.for(Object.entries(agents))('%s works and resumes in a sandbox without overlays', async (row, context) => {
  const [name, { earlier, tells }] = row
  needs(context, 'bubblewrap')
  const cli = await agentCli(context, name)
  const { server } = cli
  writeFiles(cli.home, { [earlier]: 'an earlier conversation' })
  const sandbox = bubblewrap(findProgram('bwrap'), false)
  const agent = await sandboxedAgent(cli, { files: { 'a.txt': 'old\n' }, sandbox })
  const command = `cat ~/${earlier} > seen.txt 2>/dev/null; (exit 3)`
  const cached = cli.run(command).map((turn) => ({ ...turn, usage: { cacheRead: 400 } }))
  server.script(cli.write('a.txt', 'new\n'), cached, cli.say('Done.'))

  const first = await agent.call(longPrompt)
  expect(first.reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Done.' })
  const asked = JSON.stringify(server.requests[0].body)
  expect(asked.includes(asJson(awkward))).toBe(true)
  expect(asked.includes('The last line.')).toBe(true)
  expect(`${server.requests[0].path} ${server.requests[0].body.model}`).toContain(cli.model.split('/').at(-1))
  expect(JSON.stringify(server.requests[0].headers)).toContain('dummy-key-for-tests')
  expect(filesIn(agent.workspace)).toEqual(['a.txt', 'seen.txt'])
  expect(readFileSync(join(agent.workspace, 'a.txt'), 'utf8')).toBe('new\n')
  expect(readFileSync(join(agent.workspace, 'seen.txt'), 'utf8')).not.toContain('an earlier conversation')
  const exitCode = tells.includes('exitCode') ? 3 : undefined
  expect(first.events).toContainEqual({ type: 'command', command, state: 'ended', exitCode })
  expect(first.events.filter(({ type }) => type === 'edit' || type === 'end')).toEqual([
    ...(tells.includes('edit') ? [{ type: 'edit', path: 'a.txt' }] : []),
    { type: 'end' },
  ])

  server.script(cli.say('Mended.'))
  const second = await agent.call('A check failed.', { conversation: first.reply.conversation })
  expect(second.reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Mended.' })
  expect(second.events.filter(({ type }) => type !== 'usage')).toEqual([
    { type: 'text', text: 'Mended.' },
    { type: 'end' },
  ])
  expect(server.requests.at(-1).text.includes('The last line.')).toBe(name !== 'mini-swe-agent')

  const { input, output, cacheRead, calls, cost } = usageOf([...first.events, ...second.events])
  expect(server.usage).toMatchObject({ input, output, cacheRead })
  expect(calls).toBe(tells.includes('calls') ? server.usage.calls : undefined)
  expect(cost > 0 ? 'cost' : cost).toBe(tells.find((what) => what === 'cost'))
  expect(readFileSync(join(cli.home, earlier), 'utf8')).toBe('an earlier conversation')
})

test.for(['mini-swe-agent', 'acp'])('%s tells of its work at once, and can be ended', async (name, context) => {
  const cli = await agentCli(context, name)
  const agent = await sandboxedAgent(cli)
  cli.server.script({ ...cli.run('true')[0], text: 'Nearly there.' }, { hang: true })
  const { reply, exits } = await agent.call('Work.', {
    endWhen: (events) => events.some(({ state }) => state === 'ended'),
  })
  expect(exits[0].ended).toBe('aborted')
  expect(reply).toMatchObject({ kind: 'ended', ending: 'crashed', claim: 'Nearly there.' })
})

test("opencode counts a sub-agent, and leaves nothing in the project's .opencode folder", async (context) => {
  const cli = await agentCli(context, 'opencode')
  const agent = await sandboxedAgent(cli, { files: { '.opencode/opencode.json': '{}' } })
  const task = { tool: 'task', input: { description: 'Help', prompt: 'Write it.', subagent_type: 'general' } }
  cli.server.script(task, cli.write('b.txt', 'new\n'), cli.say('Written.'), cli.say('Done.'))
  const { reply, events } = await agent.call('Work.')
  expect(reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Done.' })
  expect(events).toContainEqual({ type: 'edit', path: 'b.txt' })
  expect(usageOf(events)).toMatchObject(cli.server.usage)
  expect(filesIn(join(agent.workspace, '.opencode'))).toEqual(['opencode.json'])
  expect(readFileSync(join(agent.workspace, '.opencode/opencode.json'), 'utf8')).toBe('{}')
})

test("an ACP agent's running cost is counted once across a resume", async (context) => {
  const cli = await agentCli(context, 'opencode')
  const { server } = cli
  const create = ({ program, ...options }) => ({ ...acpAgent(`'${program}' acp`, options), state: opencode.state() })
  const agent = await sandboxedAgent({ ...cli, name: 'acp', create })
  // The request for a title is not reported.
  const title = { text: 'A title', usage: { input: 0, output: 0 } }
  const turns = [...cli.write('a.txt', 'new\n'), ...cli.say('Done.'), ...cli.say('Mended.')]
  server.script(Array(turns.length + 1).fill(({ body }) => (body.tools ? turns.shift() : title)))
  const first = await agent.call('Work.')
  const second = await agent.call('Mend it.', { conversation: first.reply.conversation })
  expect(first.reply.claim).toBe('Done.')
  expect(second.reply.claim).toBe('Mended.')
  expect(existsSync(join(agent.workspace, 'a.txt'))).toBe(true)
  const cost = (server.usage.input + 2 * server.usage.output) / 1e6
  expect(usageOf([...first.events, ...second.events])).toEqual({ cost: expect.closeTo(cost, 9) })
})
