import { expect, test } from 'vitest'
import { chooseExaminer } from '../../src/examiner/choose-examiner.js'

const worker = { agent: 'claude', model: 'big' }
const planned = { ...worker, examiner: { agent: 'gemini', model: 'pro' } }
const both = ['claude', 'codex']

test.each([
  [{ agentCmd: './ask.sh' }, planned, both, { command: './ask.sh' }],
  [{ agent: 'codex' }, planned, both, { agent: 'codex' }],
  [{ agent: 'Gemini' }, planned, both, planned.examiner],
  [{ agent: 'claude', model: 'small' }, planned, both, { agent: 'claude', model: 'small' }],
  [{}, planned, both, planned.examiner],
  [{ model: 'flash' }, planned, both, { agent: 'gemini', model: 'flash' }],
  [{}, worker, both, { agent: 'codex' }],
  [{}, worker, ['claude'], worker],
  [{}, {}, both, { agent: 'claude' }],
  [{ model: 'small' }, worker, both, { agent: 'claude', model: 'small' }],
])('the flags %j choose the examiner: %#', (flags, settings, installed, expected) => {
  expect(chooseExaminer(flags, settings, installed)).toEqual(expected)
})
