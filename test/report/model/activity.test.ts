import { readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { fold } from '../../../src/engine/fold.js'
import { Transcript, transcriptPath } from '../../../src/engine/round/transcript.js'
import { verdictKey } from '../../../src/engine/state.js'
import { activityPanel } from '../../../src/report/html/activity.js'
import { activityLines, readActivities } from '../../../src/report/model/activity.js'
import { buildReportModel } from '../../../src/report/model/report-model.js'
import { createSecretMask } from '../../../src/store/index.js'
import { makeFolder } from '../../support/files.js'
import { journalText, script } from '../journals.js'

/** A run whose first step has been checked before its work. */
function begun() {
  const run = script([{ request: 'Add `sum`\nand more' }, {}])
  const state = fold(run.events)
  const key = verdictKey(state, state.launch.outline.steps[0], state.started.start.tree, [])
  return run.add({
    type: 'probed',
    step: '1',
    key,
    probe: { passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [] },
  })
}

/** What is shown three minutes after the last event. */
function shown({ events }, { isLive = true, write = () => {} } = {}) {
  const folder = makeFolder({ 'journal.jsonl': journalText(events) })
  const transcript = new Transcript(transcriptPath(folder, '1', 1), (text) => text)
  write(transcript)
  transcript.close()
  const now = Date.parse(events.at(-1).at) + 180_000
  const lines = activityLines(readActivities({ folder, state: fold(events), isLive }, now), now)
  return Object.assign(lines, { folder })
}

const firstLine = (run) => shown(run)[0]

test('the phase and its clock follow from the journal', () => {
  const fresh = script([{}, {}])
  expect(firstLine({ events: fresh.events.slice(0, 2) })).toBe('Before the first step: Testing the start · 3m so far')
  expect(firstLine(fresh)).toBe('Step 1 (1 of 2): Running its checks before the work · 3m so far')
  const run = begun()
  expect(firstLine(run)).toBe('Step 1 (1 of 2): Setting up the workspace · 3m so far')
  expect(firstLine(run.start('1'))).toBe('Step 1 (1 of 2): The agent is working, round 1 · 3m so far')
  run.add({ type: 'used', step: '1', round: 1, usage: { cost: 1 } })
  expect(firstLine(run)).toBe('Step 1 (1 of 2): The agent is working, round 1 · 4m so far')
  expect(firstLine(run.end('1'))).toBe('Step 1 (1 of 2): Grading · 3m so far')
})

test('a wait for a rate limit counts down, and then gives way to setup', () => {
  const limited = (waitMs) => {
    const run = begun().start('1')
    return run.add({ type: 'limited', step: '1', tree: run.events[0].start.tree, message: 'Slow down', waitMs })
  }
  expect(firstLine(limited(300_000))).toBe('Step 1 (1 of 2): Waiting for a rate limit · 2m left')
  expect(firstLine(limited(120_000))).toBe('Step 1 (1 of 2): Setting up the workspace · 1m so far')
})

test('a killed run does not look alive, nor does its round after a resume', () => {
  const run = begun().start('1')
  expect([...shown(run, { isLive: false })]).toEqual([])
  expect(firstLine(run.relaunch())).toBe('Step 1 (1 of 2): Saving the round that was cut short · 3m so far')
  expect([...shown(begun().add({ type: 'finished' }))]).toEqual([])
})

test('a command shows as it starts, and once only', () => {
  const write = (transcript) => {
    transcript.add('{"type":"system"}\n', 'stdout')
    transcript.note({ type: 'command', command: 'npm test', state: 'started' })
    transcript.note({ type: 'command', command: 'npm test', state: 'ended', exitCode: 1 })
    transcript.note({ type: 'edit', path: 'lib.js' })
    transcript.note({ type: 'command', command: 'ls', state: 'ended', exitCode: 0 })
    transcript.note({ type: 'command', command: 'npm test', state: 'started' })
  }
  expect(shown(begun().start('1'), { write }).slice(1)).toEqual(
    ['$ npm test', 'exit 1', 'edits lib.js', '$ ls', '$ npm test'].map((line) => `  ${line}`),
  )
})

test('what a command agent prints is masked, and stays text on the page', () => {
  vi.stubEnv('OPENAI_API_KEY', 'sk-dummy-0123456789abcdefghij')
  const printed = `${'filler\n'.repeat(9000)}10%\r100%\nkey sk-dummy-0123456789abcdefghij\n<img onerror=x>\n`
  const run = begun().start('1')
  const lines = shown(run, { write: (transcript) => transcript.add(printed, 'stdout') })
  expect(lines.slice(-3)).toEqual(['  100%', expect.stringMatching(/^ {2}key (?!.*0123456789)/), '  <img onerror=x>'])
  const { source } = activityPanel(buildReportModel(lines.folder, run.events, true))
  expect(source).toContain('<li>&lt;img onerror=x&gt;</li>')
  expect(source).toContain('Step 1 (1 of 2)</a> Add <code>sum</code>')
  vi.unstubAllEnvs()
})

test('no part of a secret is written while the rest has yet to arrive', () => {
  const path = transcriptPath(makeFolder(), '1', 1)
  const transcript = new Transcript(path, createSecretMask(['Dummy7Qx93kfL20zp']))
  const key = ['-----BEGIN PRIVATE KEY-----\n', `${'Dummy0'.repeat(10)}\n-----E`, 'ND PRIVATE KEY-----\n']
  for (const piece of ['one\nDummy7Q', 'x93kfL20zp\n', ...key]) {
    transcript.add(piece, 'stdout')
    expect(readFileSync(path, 'utf8')).not.toContain('Dummy')
  }
  transcript.close()
  expect(readFileSync(path, 'utf8')).toBe(`one\n${'[secret]\n'.repeat(4)}`)
})
