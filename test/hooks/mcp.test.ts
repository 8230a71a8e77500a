import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished, test } from 'vitest'
import { cli, has, makeRepo, plan, statuses } from '../support/repo.js'

async function connected() {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '-', 'No', has('b')],
    ]),
  })
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [cli, 'mcp'],
      cwd: repo.root,
      env: repo.env,
      stderr: 'ignore',
    }),
  )
  onTestFinished(() => client.close())
  const call = async (name, args = {}) => {
    const { structuredContent, isError, content } = await client.callTool({ name, arguments: args })
    return isError ? { error: content[0].text } : structuredContent
  }
  return { repo, client, call }
}

test('an MCP client completes a chain, with one repair', async () => {
  const { repo, client, call } = await connected()
  expect(client.getInstructions()).toContain('tamper-evident')
  expect((await call('submit')).error).toContain('next_request')
  expect(await call('next_request')).toMatchObject({ step: '1', round: 1, text: expect.stringContaining('Make a') })
  expect(JSON.stringify(await call('status'))).not.toContain('Make b')
  expect(await call('submit', { summary: 'Which letter should it hold?' })).toMatchObject({ status: 'question' })
  repo.write({ a: 'wrong' })
  expect(await call('submit', { summary: 'Done.' })).toMatchObject({
    status: 'repair',
    failures: [{ test: 'cat a', step: '1' }],
  })
  repo.write({ a: 'a' })
  expect(await call('submit', { summary: 'Fixed.' })).toMatchObject({ status: 'verified' })
  expect((await call('next_request')).text).toContain('Make b')
  repo.write({ b: 'b' })
  await call('submit')
  expect(await call('next_request')).toEqual({ step: null, text: 'tieoff: every step is accepted.' })
  expect(await call('status')).toMatchObject({
    outcome: 'passed',
    steps: [{ rounds: 2, claim: 'Fixed.' }, { rounds: 1 }],
  })
})

test('a client that has used its rounds gets no more, and no new run', async () => {
  const { repo, call } = await connected()
  await call('next_request')
  await call('submit')
  expect(await call('submit')).toMatchObject({ status: 'failed' })
  repo.write({ a: 'a' })
  expect(await call('next_request')).toMatchObject({ step: null })
  expect(await call('submit')).toMatchObject({ step: null })
  expect(statuses(await call('status'))).toEqual(['failed', 'blocked'])
})
