import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { until } from '../support/processes.js'
import { has, makeRepo, plan, statuses } from '../support/repo.js'

const rows = [
  ['Make a', '-', 'No', has('a')],
  ['Make b', '-', 'No', has('b')],
]

/** A repository with the hooks installed, and a way to call the installed command as an agent would. */
async function hooked(files = { 'CHAIN.md': plan(rows) }, repo = makeRepo(files)) {
  const installed = await repo.start(['hook', 'install', '--agent', 'claude'])
  const { command } = JSON.parse(repo.read('.claude/settings.local.json')).hooks.Stop[0].hooks[0]
  const call = (hook_event_name, stop_hook_active = false, last_assistant_message = 'Done.', more = {}) => {
    const input = JSON.stringify({ cwd: repo.root, hook_event_name, stop_hook_active, last_assistant_message, ...more })
    return execa('sh', ['-c', `exec env ${command}`], {
      cwd: repo.home,
      env: { ...repo.env, TIEOFF_HOME: undefined },
      extendEnv: false,
      input,
      reject: false,
    })
  }
  return { repo, installed, call, stop: async (...args) => JSON.parse((await call(...args)).stdout) }
}

test('a stop hook hands out each request, names failures for a repair, and lets the agent go at the end', async () => {
  const { repo, installed, stop } = await hooked()
  expect(installed.stdout).toContain('only tamper-evident')
  const first = await stop('Stop', false, 'What shall I work on?')
  expect(first).toMatchObject({ decision: 'block', reason: expect.stringMatching(/\n\nMake a\n\n---\n/) })
  expect(first.reason).toContain('The person in this conversation will answer.')
  expect(first.reason).not.toMatch(/nobody/i)
  repo.write({ a: 'wrong' })
  expect(await stop('Stop', true, 'QUESTION: Which letter?')).toEqual({
    systemMessage: expect.stringContaining('step 1 stays open'),
  })
  expect(await stop('Stop', true)).toMatchObject({
    decision: 'block',
    reason: expect.stringMatching(/cat a[\s\S]*actual: wrong/),
  })
  repo.write({ a: 'a' })
  expect(await stop('AfterAgent', true)).toMatchObject({
    decision: 'deny',
    reason: expect.stringMatching(/step 1 is accepted[\s\S]*Make b/),
  })
  repo.write({ b: 'b' })
  expect(await stop('Stop', true)).toEqual({ systemMessage: 'tieoff: every step is accepted.' })
  expect(await stop('Stop')).toEqual({})
  const status = await repo.tieoff('status')
  expect(status).toMatchObject({
    exitCode: 0,
    isolation: 'tamper-evident',
    steps: [{ status: 'verified', rounds: 2, claim: 'Done.' }, { rounds: 1 }],
  })
  expect(repo.filesOn(status.branch)).toEqual(['CHAIN.md', 'a', 'b'])
})

test('a sub-agent that only read is let go, one that worked gets the verdict, and the next request is not its own', async () => {
  const { repo, stop } = await hooked()
  expect(await stop('SubagentStop')).toEqual({})
  repo.write({ a: 'wrong' })
  expect((await stop('SubagentStop')).reason).toContain('cat a')
  repo.write({ a: 'a' })
  expect(await stop('SubagentStop', true)).toEqual({ systemMessage: 'tieoff: step 1 is accepted (verified).' })
  expect((await stop('Stop', true)).reason).toMatch(/\n\nMake b\n\n---\n/)
})

test('rounds are bounded: a failure halts everything and restores nothing, until a person resumes', async () => {
  const { repo, stop } = await hooked()
  repo.write({ a: 'wrong' })
  await stop('Stop')
  expect((await stop('Stop', true)).reason).toMatch(/no round left[\s\S]*cat a/)
  expect(await stop('Stop', true)).toEqual({})
  expect(statuses(await repo.tieoff('status'))).toEqual(['failed', 'blocked'])
  expect(repo.read('a')).toBe('wrong')
  repo.write({ a: 'a' })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'pending'])
})

test('a hook that was skipped or timed out leaves the step unverified, and the next one takes it up', async () => {
  const { repo, call, stop } = await hooked({ 'CHAIN.md': plan([['Make a', '-', 'No', '`cat a && sleep 2` → `a`']]) })
  repo.write({ a: 'a' })
  expect(await repo.tieoff('status')).toMatchObject({ exitCode: 3, steps: [{ status: 'pending' }] })
  const running = call('Stop')
  await until(() => repo.journal().includes('round-ended'))
  running.kill('SIGKILL')
  await running
  expect(await repo.tieoff('status')).toMatchObject({ exitCode: 3, steps: [{ status: 'pending' }] })
  await stop('Stop')
  expect((await repo.tieoff('status')).steps).toMatchObject([{ status: 'verified', rounds: 1 }])
})

test.for([plan([['Make a', '-', 'No', '`test -e a`']]), 'no plan at all'])(
  'an agent that rewrites the plan voids the run (%#)',
  async (text) => {
    const { repo, stop } = await hooked()
    repo.write({ a: 'wrong', 'CHAIN.md': text })
    expect((await stop('Stop')).systemMessage).toContain('void')
    expect(await repo.tieoff('status')).toMatchObject({ exitCode: 4, voided: true })
  },
)

test('hooks are merged into existing settings, once, and come out without a trace', async () => {
  const gemini = '{\n\t// Mine.\n\t"theme": "dark"\n}\n'
  const claude = `${JSON.stringify({ model: 'x', hooks: { Stop: [{ hooks: [{ type: 'command', command: 'say done' }] }] } }, null, 4)}\n`
  const repo = makeRepo({
    'CHAIN.md': plan(rows),
    '.gemini/settings.json': gemini,
    '.claude/settings.local.json': claude,
  })
  for (const _ of [1, 2])
    expect((await repo.start(['hook', 'install', '--agent', 'claude', 'codex', 'gemini'])).exitCode).toBe(0)
  const { model, hooks, env } = JSON.parse(repo.read('.claude/settings.local.json'))
  expect(model).toBe('x')
  expect(env).toEqual({ CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: '997' })
  expect(hooks.Stop.length).toBe(2)
  expect(hooks.SubagentStop.length).toBe(1)
  expect(hooks.Stop[0].hooks[0].command).toBe('say done')
  expect(repo.read('.gemini/settings.json')).toMatch(/\/\/ Mine\.[\s\S]*AfterAgent/)
  await repo.start(['hook', 'remove'])
  expect(repo.read('.claude/settings.local.json')).toEqual(claude)
  expect(repo.read('.gemini/settings.json')).toEqual(gemini)
  expect(existsSync(join(repo.root, '.codex/hooks.json'))).toBe(false)
})

test('settings that do not parse are named, and left as they are', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan(rows), '.codex/hooks.json': '{\n  "hooks": oops\n}' })
  expect(await repo.start(['hook', 'install', '--agent', 'claude', 'codex'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('hooks.json:2'),
  })
  expect(repo.git('status', '--porcelain')).toBe('')
})

test('a step that nobody was given is handed out, not accepted, and gc and litter leave the run alone', async () => {
  const { repo, stop } = await hooked({ '.tieoff/checks/1/data': '', 'CHAIN.md': plan([rows[0], ['Tidy', '1']]) })
  repo.write({ a: 'a', '.tieoff/checks/1/__pycache__/x.pyc': '' })
  await stop('SubagentStop')
  repo.write({ notes: 'A small edit' })
  expect((await stop('Stop')).reason).toMatch(/\n\nTidy\n\n---\n/)
  await repo.tieoff('gc', '--all')
  expect((await repo.tieoff('status')).steps).toMatchObject([{ status: 'verified' }, { status: 'pending', refs: [] }])
})

test('the user hears how the probes fared, and the agent hears nothing of them', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan(rows), price: '1' })
  const examiner = `echo '{"questions": [], "probes": ["cat price"]}' > examiner.json`
  await repo.tieoff('ask', '--agent-cmd', examiner)
  const { stop } = await hooked(undefined, repo)
  await stop('Stop', false, 'What shall I work on?')
  repo.write({ a: 'a', price: '2' })
  const { reason, systemMessage } = await stop('Stop', true)
  expect(systemMessage).toContain('In step 1, 1 of 1 probe changed.')
  expect(reason).not.toMatch(/probe|price/)
  expect((await repo.tieoff('diff', '1')).changes).toMatchObject([{ command: 'cat price', before: '1', after: '2' }])
})

test('internal agents and background work spend no round, and a server that never ends holds nothing up', async () => {
  const { repo, stop } = await hooked()
  const running = (type) => ({ background_tasks: [{ id: type, type, status: 'running', command: 'npm run dev' }] })
  repo.write({ a: 'half' })
  expect(await stop('SubagentStop', false, '', { agent_type: '' })).toEqual({})
  expect(await stop('Stop', false, '', running('subagent'))).toEqual({
    systemMessage: expect.stringContaining('step 1 stays open'),
  })
  expect((await stop('Stop', false, '', running('shell'))).reason).toMatch(/nothing was graded.*\n- npm run dev/)
  repo.write({ a: 'a' })
  expect((await stop('Stop', true, '', running('shell'))).reason).toContain('step 1 is accepted')
  expect((await repo.tieoff('status')).steps[0]).toMatchObject({ status: 'verified', rounds: 1 })
})
