import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { transcriptPath } from '../../../src/engine/round/transcript.js'
import { exportAtif, InputError } from '../../../src/index.js'
import { parseTurns } from '../../../src/report/atif/trajectory.js'
import { Journal } from '../../../src/store/journal/journal.js'
import { makeFolder } from '../../support/files.js'
import { readInHarbor } from '../../support/harbor-package.js'
import { needs } from '../../support/needs.js'

const recordings = new URL('../../agents/recorded/', import.meta.url)
const recorded = (name) => readFileSync(new URL(`${name}.jsonl`, recordings), 'utf8')
const tree = '0'.repeat(40)

/** A run's folder, from the rounds of each step. */
function runOf(steps) {
  const folder = makeFolder()
  const journal = Journal.create(join(folder, 'journal.jsonl'))
  const add = (event) => journal.append(event, journal.events.length)
  for (const [step, rounds] of Object.entries(steps)) {
    for (const [index, { printed, usage, claim = 'Done.', prompt = 'Write a.txt.' }] of rounds.entries()) {
      const work = { step, round: index + 1, base: tree, tree }
      add({ type: 'round-started', ...work, prompt, feedback: 'none' })
      if (usage) add({ type: 'used', ...work, usage })
      add({ type: 'round-ended', ...work, claim, claimedDone: true, ending: 'finished' })
      mkdirSync(dirname(transcriptPath(folder, step, 1)), { recursive: true })
      writeFileSync(transcriptPath(folder, step, work.round), printed)
    }
  }
  return folder
}

async function exported(rounds) {
  const { trajectories } = await exportAtif(runOf({ 1: rounds }), { out: makeFolder() })
  return JSON.parse(readFileSync(trajectories[0], 'utf8'))
}

test.each([
  ['claude', ['Read', 'Write', 'Bash'], { content: 'Exit code 3\n401 Unauthorized', isError: true }],
  ['codex', ['file_change', 'command_execution'], { content: '401 Unauthorized\n', exitCode: 3 }],
  ['gemini', ['write_file', 'run_shell_command'], { content: 'Command exited with code: 3' }],
  ['opencode', ['write', 'bash'], { content: '(no output)', exitCode: 3 }],
  ['pi', ['write', 'bash'], { content: '(no output)\n\nCommand exited with code 3', isError: true }],
  ['openhands', ['file_editor', 'terminal', 'finish'], { content: '', exitCode: 3 }],
  ['acp', ['edit', 'execute'], { content: '', isError: false }],
])('the calls and results of %s are read from its real stream', (agent, names, result) => {
  const turns = parseTurns(recorded(`${agent}/work`))
  const calls = turns.flatMap((turn) => turn.calls)
  expect(calls.map(({ name }) => name)).toEqual(names)
  expect(JSON.stringify(calls[0].input)).toContain('a.txt')
  expect(calls.find(({ input }) => JSON.stringify(input).includes('exit 3')).result).toMatchObject(result)
  expect(turns.at(-1).text || turns.at(-1).calls[0].input.message).toMatch(/^(Done|The rate limit is now handled)\.$/)
})

test('what an agent tells again as it loads a conversation is not its work', () => {
  expect(parseTurns(recorded('acp/resume')).map(({ text, calls }) => [text, calls])).toEqual([['Mended.', []]])
})

test('tokens go with each call where the stream has them, and otherwise with the round; a repair is a new prompt', async () => {
  const { steps, final_metrics } = await exported([
    { printed: recorded('opencode/work'), usage: { input: 3300, cacheRead: 400, output: 63 } },
    { printed: recorded('gemini/resume'), usage: { input: 10, cacheWrite: 5, output: 1 }, prompt: 'It failed.' },
    { printed: 'thinking\nDone.\n' },
  ])
  expect(steps.map(({ source, metrics }) => [source, metrics?.prompt_tokens, metrics?.extra?.covers])).toEqual([
    ['user', undefined, undefined],
    ['agent', 1000, undefined],
    ['agent', 1500, undefined],
    ['agent', 1200, undefined],
    ['user', undefined, undefined],
    ['agent', 15, 'round'],
    ['user', undefined, undefined],
    ['agent', undefined, undefined],
  ])
  expect(steps[4]).toMatchObject({ message: 'It failed.', extra: { round: 2 } })
  expect(steps[7]).toMatchObject({ message: 'Done.', observation: { results: [{ content: 'thinking\nDone.' }] } })
  expect(final_metrics).toMatchObject({
    total_prompt_tokens: 3715,
    total_cached_tokens: 400,
    total_completion_tokens: 64,
  })
  expect(final_metrics).not.toHaveProperty('total_cost_usd')
  expect(parseTurns(recorded('claude/work')).at(-1).usage).toEqual({
    input: 1300,
    cacheRead: 500,
    cacheWrite: 70,
    output: 23,
  })
})

test('a secret that was streamed in pieces is masked', async ({ onTestFinished }) => {
  vi.stubEnv('SHOP_TOKEN', 'opensesame-1234')
  onTestFinished(() => vi.unstubAllEnvs())
  const pieces = ['It is opense', 'same-1234, or sk-abcdefghij', 'klmnopqrstuvwxyz.']
  const printed = pieces.map((content) => JSON.stringify({ type: 'message', role: 'assistant', content })).join('\n')
  expect((await exported([{ printed }])).steps[1].message).toBe('It is [secret], or [secret].')
})

test('an export replaces only its own files', async () => {
  const [run, out] = [runOf({ 1: [{ printed: '' }] }), makeFolder()]
  const { trajectories } = await exportAtif(run, { out })
  expect(await exportAtif(run, { out })).toEqual({ trajectories })
  writeFileSync(trajectories[0], '{"notes": "mine"}')
  await expect(exportAtif(run, { out })).rejects.toThrow('tieoff did not write it')
  expect(readFileSync(trajectories[0], 'utf8')).toBe('{"notes": "mine"}')
  for (const folder of [runOf({}), out]) await expect(exportAtif(folder, { out })).rejects.toThrow(InputError)
})

test('Harbor’s models accept every recorded stream, whole or cut short', async (context) => {
  needs(context, 'harbor')
  const names = readdirSync(recordings, { recursive: true }).flatMap((path) => /(.*)\.jsonl$/.exec(path)?.[1] ?? [])
  const rounds = (text) =>
    [text, text.slice(0, text.length / 2), '\ud83d'].map((printed) => ({ printed, claim: '\ud83d' }))
  const run = runOf(Object.fromEntries(names.map((name) => [name, rounds(recorded(name))])))
  const { trajectories } = await exportAtif(run, { out: makeFolder() })
  expect(trajectories.length).toBeGreaterThan(50)
  expect((await readInHarbor(...trajectories)).filter((steps) => !(steps >= 6))).toEqual([])
})
