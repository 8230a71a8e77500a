import { expect, test, vi } from 'vitest'
import { results } from '../../src/cli/commands/evidence/results.js'
import { InputError } from '../../src/support/errors.js'
import { makeFolder } from '../support/files.js'

async function run(content, options = {}) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true)
  try {
    const code = await results(`${makeFolder({ report: content })}/report`, options)
    return { code, output: write.mock.calls.map(([text]) => text).join('') }
  } finally {
    write.mockRestore()
  }
}

test('a flaky report is green', async () => {
  const { code, output } = await run('<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>', {
    json: true,
  })
  expect(code).toBe(0)
  expect(JSON.parse(output)).toEqual({
    passed: 0,
    failed: 0,
    skipped: 0,
    flaky: 1,
    problems: [],
    tests: [{ id: 'a', outcome: 'flaky' }],
  })
})

test('an unreadable report has null counts', async () => {
  const { code, output } = await run('<testsuite>', { json: true })
  expect(code).toBe(1)
  expect(JSON.parse(output)).toEqual({
    passed: null,
    failed: null,
    skipped: null,
    flaky: null,
    problems: [expect.stringContaining('unreadable')],
    tests: [],
  })
})

test('text shows failures, problems and counts without escapes', async () => {
  expect(await run('1..3\nok 1 a\nnot ok 2 \x1b[2Jb\n# \x1b[31mgot 1\n')).toEqual({
    code: 1,
    output:
      'failed: b\n    got 1\n\nproblem: plan not met: planned 3, ran 2\n\n1 passed, 1 failed, 0 skipped, 0 flaky\n',
  })
})

test.each(['1..2\nok 1\n', '1..1\nnot ok 1\n'])('a problem alone, or a failure alone, exits 1: %j', async (report) => {
  expect((await run(report)).code).toBe(1)
})

test.each([
  ['', 'is a folder'],
  ['/none.xml', 'does not exist'],
])('the path [%s] is bad input', async (path, reason) => {
  const error = await results(makeFolder() + path, {}).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(InputError)
  expect(error.message).toContain(reason)
})
