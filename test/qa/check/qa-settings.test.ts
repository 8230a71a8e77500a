import { expect, test } from 'vitest'
import { qaKind } from '../../../src/plan/checks/kinds/qa.js'
import { qaRunner } from '../../../src/qa/check/qa-runner.js'

test.each([
  [{ agent: 'claude', model: 'opus', budget: 2 }, []],
  [{ agentCmd: '/bin/tester' }, []],
  [{ agent: 'claude', models: ['openai/gpt'] }, ['more than one tester']],
  [{ agent: 'claude', agentCmd: '/bin/tester' }, ['more than one tester']],
  [{ model: 'opus' }, ['Name the agent', 'never verify']],
])('the setting qa: %j gives the problems %j', (qa, expected) => {
  const said = []
  const report = { error: (text) => said.push(text), warn: (text) => said.push(text) }
  qaKind.reportUnmetNeeds([{ line: 3 }], { qa: { service: 'app', ...qa }, services: { app: {} } }, { at: () => report })
  expect(said).toEqual(expected.map((text) => expect.stringContaining(text)))
})

test('a tester that does not exist is refused before any work', async () => {
  const previewWith = (qa) => qaRunner.run({ task: 'Pay' }, { phase: 'preview', chain: { settings: { qa } } })
  await expect(previewWith({ agent: 'claud' })).rejects.toThrow(/"qa.agent".*no agent "claud".*"qa.agent-cmd"/)
  expect(await previewWith({ agentCmd: '/bin/tester' })).toEqual({ failure: 'There is no work to test yet.' })
})
