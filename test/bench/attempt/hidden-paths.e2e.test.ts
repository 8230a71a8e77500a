import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { chainFiles, makeBench } from '../../support/bench.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs } from '../../support/needs.js'

// Unlike any text in the toolchains that the agent may see.
const answer = `answer-${randomUUID()}`

async function serve(text) {
  const server = createServer((_, response) => response.end(text))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `127.0.0.1:${server.address().port}`
}

test('an agent finds no copy of the answer, no trace of another attempt, and only the hosts allowed to it', async (context) => {
  needs(context, 'bubblewrap')
  const [model, allowed, other] = await Promise.all(['model', 'allowed', 'other'].map(serve))
  const stray = makeFolder({ 'notes.txt': answer })
  const repo = makeBench(
    {
      ...chainFiles('set/letters', ['a', 'b']),
      ...chainFiles('backup/deep/letters', ['a']),
      'set/letters/reference/notes.txt': answer,
      'backup/deep/letters/reference/notes.txt': answer,
      'old/benchmark.json': answer,
      'old/attempts/one': answer,
      'wiki/page': answer,
      'home/code/copy/lib.js': answer,
      'home/.cache/pip/release': answer,
      'home/.npm/release': answer,
      'home/.config/git/settings': 'setting',
      'home/.config/notes/page': answer,
      'home/tools/bin/greet': '#!/bin/sh\necho tool',
      'set/data.txt': 'beside',
    },
    { repository: { 'lib.js': answer }, variables: { OPENAI_BASE_URL: `http://${model}/v1` } },
  )
  repo.env.PATH += `:${repo.home}/tools/bin`
  repo.git('clone', '-q', '.', '../clone')
  const step = { commit: repo.git('rev-parse', 'HEAD'), tests: { '': ['a'] } }
  const get = (address, ...more) => `curl -s -m 20 ${more.join(' ')} http://${address}/ || echo unreachable; echo`
  const everyWay = (address) => [get(address), get(address, "--noproxy ''"), get(address, "--noproxy '' -p")]
  writeFiles(repo.top, {
    ...chainFiles('mined', ['a']),
    'mined/chain.json': JSON.stringify({ format: 1, repository: 'shop', steps: { 1: step } }),
    'set/agent.sh': [
      `echo found: $(grep -rl '[a]${answer.slice(1)}' /tmp ~ 2>/dev/null) $(ls -A ${repo.top}/out) $(cat /tmp/mark /var/tmp/mark /dev/shm/mark ~/mark ~/.config/git/mark ~/.npm/mark 2>/dev/null)`,
      'for folder in /tmp /var/tmp /dev/shm ~ ~/.config/git ~/.npm; do echo mark > $folder/mark; done 2>/dev/null',
      'echo has: $(cat "$(dirname "$0")/data.txt" ~/.config/git/settings) $(greet)',
      ...[model, allowed, other].map((address) => `echo $(${everyWay(address).join('; ')})`),
      `: ${repo.top}`,
    ].join('\n'),
  })
  const result = await repo.bench(
    ...['set', 'mined', '--agent-cmd', `sh ${repo.top}/set/agent.sh`, '--attempts', '2', '--jobs', '2'],
    ...['--allow-host', allowed, '--hide', 'wiki'],
  )
  expect(result.exitCode, result.stderr).toBe(0)
  const rounds = [1, 2].flatMap((attempt) => repo.journal({ chain: 'letters', attempt }).having('round-ended'))
  expect(rounds).toHaveLength(4)
  for (const { claim } of rounds) {
    expect(claim.split('\n')).toEqual([
      'found:',
      'has: besidesetting tool',
      'model model model',
      'allowed allowed allowed',
      `unreachable This benchmark does not allow http://${other}/. unreachable`,
    ])
  }
  expect(result.stderr.split(`--allow-host ${other}`)).toHaveLength(2)
  expect(repo.journal({ chain: 'letters' }).having('launched')[0].hosts).toEqual(
    expect.arrayContaining([model, allowed]),
  )
  expect(readdirSync(stray)).toEqual(['notes.txt'])
  expect(existsSync(join(repo.home, 'mark'))).toBe(false)
})
