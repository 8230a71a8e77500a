import { afterEach, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { ModelPool } from '../../../src/qa/models/model-pool.js'
import { testerTools } from '../../../src/qa/models/tools.js'
import { failures, startModelServer } from '../../support/model-server.js'
import { modelVariables } from '../../support/qa.js'

afterEach(() => vi.unstubAllEnvs())

const answer = { tool: 'give_up', input: { reason: 'none' } }
const question = { system: 'Test.', prompt: 'The password is hunter2.', tools: testerTools, rotation: 0 }
const ask = (modelPool, more = {}) => modelPool.ask({ ...question, signal: new AbortController().signal, ...more })

async function createPool(models, options = {}) {
  const server = await startModelServer()
  for (const [name, value] of Object.entries(modelVariables(server))) vi.stubEnv(name, value)
  return {
    server,
    modelPool: await ModelPool.open({ models, ...options }, (text) => text.replace('hunter2', '[secret]')),
  }
}

test.each([
  ['anthropic/claude-test', /^\/v1\/messages/, 'x-api-key'],
  ['openai/gpt-test', /^\/v1\/chat\/completions/, 'authorization'],
  ['google/gemini-test', /^\/v1beta\/models\/gemini-test:generateContent/, 'x-goog-api-key'],
  ['xai/grok-test', /^\/v1\/(chat|responses)/, 'authorization'],
  ['mistral/mistral-test', /^\/v1\/chat\/completions/, 'authorization'],
  ['compatible/some/local-model', /^\/v1\/chat\/completions/, 'authorization'],
])('%s answers through its own SDK, and hands over when it is down', async (name, path, header) => {
  const { server, modelPool } = await createPool([name, 'compatible/spare'])
  server.script({ ...answer, usage: { input: 700, output: 30 } }, failures[500], answer, answer)

  expect(await ask(modelPool)).toEqual({ name: 'give_up', input: { reason: 'none' }, by: name })
  expect(modelPool.usage).toMatchObject({ input: 700, output: 30, calls: 1 })
  const [request] = server.requests
  expect(request.path).toMatch(path)
  expect(request.headers[header]).toContain(`key-of-${name.split('/')[0]}`)
  expect(request.text).toContain('The password is [secret].')

  expect((await ask(modelPool)).by).toBe('compatible/spare')
  expect(modelPool.lastErrors.get(name)).toContain('500')
  // It is left to rest, and not asked first again.
  expect((await ask(modelPool)).by).toBe('compatible/spare')
  expect(server.requests).toHaveLength(4)
})

test('a refusal, a wrong call and a cut connection each go to the next model', async () => {
  const { server, modelPool } = await createPool(['anthropic/a', 'openai/b', 'mistral/c', 'google/d'])
  server.script({ text: 'I cannot help with that.' }, { tool: 'give_up', input: {} }, { drop: true }, answer)
  expect((await ask(modelPool)).by).toBe('google/d')
  expect(modelPool.lastErrors.get('anthropic/a')).toContain('I cannot help')
})

test("work is spread over the providers, and the coding agent's comes last", async () => {
  const { server, modelPool } = await createPool(['anthropic/a', 'openai/b', 'google/c'], { avoid: 'anthropic' })
  server.script(answer, answer, answer, failures[429], failures[429], answer)
  const askers = []
  for (const rotation of [0, 1, 2, 3]) askers.push((await ask(modelPool, { rotation })).by)
  expect(askers).toEqual(['openai/b', 'google/c', 'openai/b', 'anthropic/a'])
})

test('when no model answers, that is an error which names each cause and no key', async () => {
  const { server, modelPool } = await createPool(['anthropic/a', 'openai/b'])
  server.script({ ...failures[401], message: 'Bad key key-of-anthropic' }, failures[401])
  await expect(ask(modelPool)).rejects.toThrow(/anthropic\/a: status 401: Bad key \[secret\]; openai\/b: status 401/)
})

test('the budget stops further calls', async () => {
  const prices = { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 }
  const { server, modelPool } = await createPool(['openai/b'], { budget: 1, prices })
  server.script({ tool: 'done', input: {}, usage: { input: 1000 } })
  await ask(modelPool, { tools: { done: z.object({}) } })
  await expect(ask(modelPool)).rejects.toThrow('The budget of $1 is spent.')
  expect(server.requests).toHaveLength(1)
})

test('an unknown provider and a missing key are told apart', async () => {
  await expect(createPool(['gpt-5'])).rejects.toThrow(/Write PROVIDER\/MODEL/)
  vi.stubEnv('XAI_API_KEY', '')
  await expect(ModelPool.open({ models: ['xai/grok'] }, String)).rejects.toThrow(
    /^xai\/grok needs XAI_API_KEY to be set\. .*Bedrock.*--agent claude.*--allow aws/,
  )
})

test('a budget with no prices does not lift the limit on tokens', async () => {
  const { server, modelPool } = await createPool(['compatible/one'], { budget: 1, maxTokens: 100 })
  server.script({ ...answer, usage: { input: 700, output: 30 } }, answer)
  await ask(modelPool)
  await expect(ask(modelPool)).rejects.toThrow('The limit of 100 tokens')
})
