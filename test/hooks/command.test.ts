import { execFileSync } from 'node:child_process'
import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { buildHookCommand } from '../../src/hooks/command.js'
import { makeFolder } from '../support/files.js'

test('the hook outlives the Node and the tieoff that installed it, or says that it could not start', () => {
  const programs = ["it's old/node", 'new/node', 'new/tieoff']
  const root = makeFolder({
    'main.js': '',
    ...Object.fromEntries(programs.map((path) => [path, '#!/bin/sh\necho "$0 $*"'])),
  })
  for (const path of programs) chmodSync(join(root, path), 0o755)
  const run = (node, main, bin) => {
    const command = buildHookCommand(join(root, node), join(root, main))
    const output = execFileSync('/bin/sh', ['-c', command], { env: { PATH: join(root, bin) }, encoding: 'utf8' })
    return output.replaceAll(`${root}/`, '').trim()
  }
  expect(run("it's old/node", 'main.js', 'new')).toBe("it's old/node main.js hook stop")
  expect(run('gone', 'main.js', 'new')).toBe('new/node main.js hook stop')
  expect(run('gone', 'gone.js', 'new')).toBe('new/tieoff hook stop')
  expect(JSON.parse(run('gone', 'main.js', 'none')).systemMessage).toContain('the step is unverified')
})
