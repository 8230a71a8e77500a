import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { blocksOf, commandsOf } from '../support/manual.js'
import { needs } from '../support/needs.js'
import { serveApp } from '../support/qa.js'
import { add, cli, makeRepo, nodeProject, nodeTests, put, statuses } from '../support/repo.js'

/** A repository with `tieoff` on its PATH, and a way to run a line of the manual there. */
function makeShop(files) {
  const bin = makeFolder({ tieoff: `#!/bin/sh\nexec '${process.execPath}' '${cli}' "$@"\n` })
  const repo = makeRepo(files, { PATH: `${bin}:${process.env.PATH}`, BROWSER: 'true' })
  return {
    ...repo,
    shell: (line) => execa('sh', ['-c', line], { cwd: repo.root, env: repo.env, extendEnv: false, reject: false }),
  }
}

/** `tieoff review` runs until Ctrl-C, which comes once its page has been read. */
async function visitAndStop(repo, line) {
  const server = repo.shell(`exec ${line}`)
  for await (const printed of server) {
    const [url] = /http:\S+/.exec(printed) ?? []
    if (!url) continue
    const page = await fetch(url).then((reply) => reply.text(), String)
    server.kill('SIGINT')
    expect(/<h2[^>]*>([^<]*)/.exec(page)?.[1]).toBe('What needs you')
  }
  return server
}

test("the README's commands work as they stand, with a script for the agent", { timeout: 600_000 }, async (context) => {
  needs(context, 'chromium')
  const repo = makeShop({
    ...nodeProject,
    'package-lock.json': '{ "lockfileVersion": 3, "packages": { "": {} } }\n',
    'backlog.md': '- [ ] Add gift cards\n',
    'shop.js': 'console.log(process.argv[3])\n',
  })
  repo.write({ 'lib.js': 'exports.one = 1\nexports.two = 2\n', 'test/two.test.js': nodeTests({ two: ['lib.two', 2] }) })
  repo.git('add', '-A')
  repo.git('commit', '-qm', 'Export `two`, which is 2')
  const agent = repo.agent({
    1: add('exports.card = 30'),
    2: put('shop.js', 'console.log(process.argv[3] - (process.argv[5] ?? 0))'),
    3: `touch balance.html; echo '\`cat balance.txt\` → \`70\`'`,
  })
  const examiner = 'echo {\\"probes\\":[\\"cat lib.js\\"]} > examiner.json'
  const page = '<!doctype html><html lang="en"><title>Shop</title><main><h1>Shop</h1></main>'
  const { url } = await serveApp(context, () => page)
  const before = {
    validate: {
      'CHAIN.md': blocksOf('README.md', 'markdown')[0],
      'test/gift-card.test.js': nodeTests({ card: ['lib.card', 30] }),
    },
    audit: { 'test/gift-card.test.js': '', 'test/sum.test.js': nodeTests({ sum: ['lib.one + lib.two', 3] }) },
  }
  const exits = {}
  for (const written of commandsOf('README.md')) {
    const [, name] = written.split(' ')
    repo.write(before[name] ?? {})
    const line = written
      .replace('--agent codex', `--agent-cmd '${examiner}'`)
      .replace(/--agent claude|(?<=^tieoff draft)/, ` --agent-cmd '${agent}'`)
      .replace('http://localhost:3000', url)
    const { exitCode, stderr } = await (name === 'review' ? visitAndStop(repo, line) : repo.shell(line))
    exits[name] = exitCode === 0 || exitCode === 3 ? exitCode : stderr
  }
  // The plan's third step waits for a person, and so does a drafted check.
  expect(exits).toEqual({
    ...Object.fromEntries(Object.keys(exits).map((name) => [name, 0])),
    run: 3,
    status: 3,
    draft: 3,
  })
  expect(statuses(await repo.tieoff('status'))).toEqual(['verified', 'verified', 'verified'])
  expect(repo.git('log', '--format=%B', 'main').match(/^Tieoff-Step: /gm)).toHaveLength(3)
  expect(existsSync(join(repo.top, 'study/benchmark.json'))).toBe(true)
})

test('each way of recording a baseline works as it stands', { timeout: 600_000 }, async (context) => {
  needs(context, 'python', 'make')
  const upper = 'import sys\nprint(open(sys.argv[1]).read().upper())\n'
  const repo = makeShop({
    'shop.js': 'console.log(process.argv[3])\n',
    Makefile: 'report:\n\tmkdir -p out; echo total,100 | tee out/report.csv\n',
    'samples/a.txt': 'a\n',
    'fmt.py': upper,
    'old.py': upper,
    new: `#!/usr/bin/env python\n${upper}`,
    'api.http': 'GET /total\n',
    'server.js': "require('node:http').createServer((_, reply) => reply.end('100')).listen(process.env.PORT)\n",
    'crunch.js': "console.log(require('node:fs').readFileSync(process.argv[2]).length)\n",
    'big.csv': '1,2\n',
  })
  const lines = commandsOf('docs/baselines.md')
  expect(lines.length).toBeGreaterThan(5)
  for (const line of lines) {
    const { exitCode, stderr } = await repo.shell(line)
    expect(exitCode, `${line}\n${stderr}`).toBe(0)
  }
})
