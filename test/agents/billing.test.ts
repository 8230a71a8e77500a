import { expect, test } from 'vitest'
import { describeBilling } from '../../src/agents/billing/describe-billing.js'
import { makeFolder } from '../support/files.js'

function describeWith(agent, files, env, hasBudget = true) {
  const HOME = makeFolder(files)
  const before = { ...process.env }
  for (const name of Object.keys(before)) delete process.env[name]
  Object.assign(process.env, { HOME, ...env })
  try {
    return describeBilling(agent, { hasBudget })
  } finally {
    for (const name of Object.keys(process.env)) delete process.env[name]
    Object.assign(process.env, before)
  }
}

const claude = { '.claude/.credentials.json': '{"claudeAiOauth":{"accessToken":"dummy"}}' }
const codex = { '.codex/auth.json': '{"OPENAI_API_KEY":null,"tokens":{}}' }
const gemini = { '.gemini/settings.json': '{"security":{"auth":{"selectedType":"oauth-personal"}}}' }

test('a key wins over a subscription, and the line says how to change that', () => {
  expect(describeWith('claude', claude, { ANTHROPIC_API_KEY: 'dummy' }, false)).toBe(
    'Billing: Claude Code will use the API key in ANTHROPIC_API_KEY, which is billed by the token. To use your subscription instead, unset ANTHROPIC_API_KEY. No budget is set: give one with --budget.',
  )
})

test.for([
  ['claude', claude, {}, 'will use your Claude subscription.'],
  ['claude', {}, {}, "can't tell"],
  ['claude', {}, { ANTHROPIC_API_KEY: 'dummy', CLAUDE_CODE_USE_BEDROCK: '1' }, 'that CLAUDE_CODE_USE_BEDROCK selects'],
  ['claude', { ...claude, '.claude/settings.json': '{"apiKeyHelper":"dummy"}' }, {}, 'take apiKeyHelper out of'],
  [
    'claude',
    { ...claude, '.claude/settings.json': '{"env":{"ANTHROPIC_API_KEY":"dummy"}}' },
    {},
    'take ANTHROPIC_API_KEY out',
  ],
  ['codex', codex, { OPENAI_API_KEY: 'dummy' }, 'will use your ChatGPT subscription.'],
  ['codex', codex, { CODEX_API_KEY: 'dummy' }, 'instead, unset CODEX_API_KEY.'],
  [
    'codex',
    { '.codex/config.toml': 'model_provider="x"\n[model_providers.x]\nenv_key="X_KEY"' },
    { X_KEY: 'dummy' },
    'in X_KEY',
  ],
  ['gemini', gemini, { GEMINI_API_KEY: 'dummy' }, 'your Google login.'],
  ['gemini', {}, { GEMINI_API_KEY: 'dummy' }, 'in GEMINI_API_KEY'],
])('%s with %j and %j', ([agent, files, env, expected]) => {
  const line = describeWith(agent, files, env)
  expect(line).toContain(expected)
  expect(line).not.toMatch(/dummy|budget/)
})
