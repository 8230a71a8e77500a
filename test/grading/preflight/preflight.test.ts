import { expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { makeRepo, nodeProject, nodeTests, plan } from '../../support/repo.js'

/** Validates a plan with a step for each `[file, text]`, and lists what passes before each step. */
async function validate(files, project = nodeProject) {
  const repo = makeRepo({
    ...project,
    'CHAIN.md': plan(files.map(([file]) => ['Do it', '-', 'No', file])),
    ...Object.fromEntries(files.map(([file, text], index) => [`.tieoff/checks/${index + 1}/${file}`, text])),
  })
  const { before } = await repo.tieoff('validate')
  return before.map(({ passing, failing }) => [passing.length, failing.length])
}

const [passing, failing] = [nodeTests({ one: ['lib.one', 1] }), nodeTests({ two: ['lib.two', 2] })]

test('neighbouring steps are previewed in one run, each by its own version of its own file', async () => {
  const beside = (name) => nodeTests({ beside: [`require('fs').existsSync('test/${name}.test.js')`, true] })
  const found = await validate([
    ['test/a.test.js', beside('b')],
    ['test/b.test.js', failing],
    ['test/c.test.js', 'syntax error'],
    ['test/b.test.js', passing],
  ])
  expect(found).toEqual([
    [1, 0],
    [0, 1],
    [0, 1],
    [1, 0],
  ])
})

test("a file that ends the runner's process does not spoil the preview of its neighbours", async (context) => {
  needs(context, 'python')
  const testOf = (line) => `import os, unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        ${line}\n`
  const files = [
    ['tests/test_a.py', testOf('os._exit(0)')],
    ['tests/test_b.py', testOf('pass')],
  ]
  expect(await validate(files, { 'tests/test_old.py': testOf('pass') })).toEqual([
    [0, 1],
    [1, 0],
  ])
})

test('a failed setup shows the start of a long output as well as its end', async () => {
  const setup = 'setup: echo the cause; seq 2000; echo the end; exit 1'
  const repo = makeRepo({ 'CHAIN.md': plan([['Do it', '-', 'No', '`true`']], setup) })
  expect((await repo.start(['validate'], { all: true })).all).toMatch(/^\s*the cause$.*^\s*2000\s+the end$/ms)
})
