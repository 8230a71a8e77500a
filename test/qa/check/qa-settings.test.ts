import { expect, test } from 'vitest'
import { qaKind } from '../../../src/plan/checks/kinds/qa.js'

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
