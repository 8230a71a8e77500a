import { expect, test } from 'vitest'
import { has, make, makeRepo, plan, put } from '../support/repo.js'

test("diff shows one step's whole change, without secrets, control characters or lock files", async () => {
  const secret = 'f3a9c1d27b8e4056a1b2c3d4'
  const files = { 'package.json': '{}\n', old: 'moves\n', gone: 'goes\n', '.gitignore': '*.log\n' }
  const rows = [['Make a'], ['Change much', '', '', has('never')], ['Never tried']]
  const repo = makeRepo({ ...files, 'CHAIN.md': plan(rows) }, { SHOP_TOKEN: secret })
  const much = `mv old moved; rm gone; echo locked@1.0.0 > yarn.lock; echo 'run()' > x.lock; printf '\\0' > image; echo x > debug.log
    printf '${secret} \\033[2J\\n' > settings; ${put('package.json', '{ "dependencies": { "left-pad": "^1" } }')}`
  await repo.run({ 1: make('a'), 2: much }, '--repairs', '0')

  const { stdout } = await repo.start(['diff', '2'])
  const [heading, list, dependencies, leftOut, patch] = stdout.split('\n\n')
  expect(heading).toBe('Step 2 (failed): Change much')
  expect(list.split('\n  ')).toEqual([
    'Files',
    'deleted  gone  (+0 -1)',
    'new      image  (binary, not shown)',
    'renamed  old → moved  (+0 -0)',
    'changed  package.json  (+1 -1)',
    'new      settings  (+1 -0)',
    'new      x.lock  (+1 -0)',
    'new      yarn.lock  (lock file, not shown)',
  ])
  expect(dependencies).toBe('Dependencies\n  added left-pad ^1 (package.json)')
  expect(leftOut).toContain('debug.log')
  expect(patch).toContain('+[secret] <U+001B>[2J')
  expect(patch).not.toMatch(/locked|image/)
  expect((await repo.tieoff('diff', '1')).files).toEqual([{ path: 'a', status: 'added', additions: 1, deletions: 0 }])
  expect((await repo.tieoff('diff', '3')).error).toContain('no work yet')
})
