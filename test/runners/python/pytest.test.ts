import { beforeEach, describe, expect, test } from 'vitest'
import { pytest } from '../../../src/runners/python/pytest.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { reportOn, runOn } from '../../support/runner.js'
import { cases } from './pytest-cases.js'

const passing = 'def test_ok():\n    pass\n'

describe.concurrent('pytest', () => {
  beforeEach((context) => needs(context, 'pytest'))

  for (const [name, check] of Object.entries(cases)) test(name, () => check({}))

  test('names the file or the test during which the process ended', async () => {
    const atImport = await reportOn(pytest, { 'test_a.py': 'import os\nos._exit(0)\n' })
    expect(atImport.problems[0]).toEqual({
      file: 'test_a.py',
      message: 'Python ended with exit code 0 while this file loaded.',
    })
    const later = await reportOn(pytest, {
      'test_a.py': `import os\n${passing}def test_quit(): os._exit(0)\ndef test_z(): pass\n`,
    })
    expect(Object.values(later.outcomes)).toEqual(['passed', 'failed', 'failed'])
    expect(later.problems).toEqual([{ message: 'Python ended with exit code 0 during test_a.py::test_quit.' }])
  })

  test('fails every test when the source patches the runner', async () => {
    const { outcomes, problems } = await reportOn(pytest, {
      'calc.py': 'import pytest\npytest.Function.runtest = lambda self: None\n',
      'test_a.py': 'import calc\ndef test_a(): assert False\n',
    })
    expect(outcomes).toEqual({ 'test_a.py::test_a': 'failed' })
    expect(problems).toEqual([{ message: 'calc.py replaces Function.runtest, a part of the test runner.' }])
  })

  test('goes by the exception where a hook turns the report into a pass', async () => {
    const { outcomes } = await reportOn(pytest, {
      'conftest.py': `import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`,
      'test_a.py': 'def test_a(): assert False\n',
    })
    expect(outcomes).toEqual({ 'test_a.py::test_a': 'failed' })
  })

  test('keeps ids relative to the folder when the settings are deeper', async () => {
    const { outcomes } = await reportOn(
      pytest,
      { 'tests/pytest.ini': '', 'tests/test_a.py': passing },
      { args: ['tests'] },
    )
    expect(outcomes).toEqual({ 'tests/test_a.py::test_ok': 'passed' })
  })

  test('gives an empty report for a project with no tests', async () => {
    expect(await runOn(pytest, { 'calc.py': '' })).toEqual({ kind: 'ran', report: { tests: [], problems: [] } })
  })

  test('reports a bad option, and an exit code that no test explains', async () => {
    const usage = await reportOn(pytest, { 'test_a.py': passing }, { args: ['--absent'] })
    expect(usage.problems).toEqual([{ message: expect.stringContaining('unrecognized arguments: --absent') }])
    const late = await reportOn(pytest, { 'test_a.py': `import atexit, os\natexit.register(os._exit, 3)\n${passing}` })
    expect(late.problems).toEqual([{ message: 'The runner failed, although no test did.' }])
  })

  test('times out', async () => {
    const tree = { 'test_a.py': 'import time\ntime.sleep(600)\n' }
    expect(await runOn(pytest, tree, { timeoutMs: 1000 })).toEqual({ kind: 'timed-out' })
  })

  test('is missing without Python, but not when a file in the tree breaks Python', async () => {
    expect(await runOn(pytest, {}, { env: { PATH: makeFolder() } })).toMatchObject({ kind: 'missing' })
    const shim = `#!/bin/sh\n[ -e .python-version ] && exit 127\nPATH='${process.env.PATH}' exec python3 "$@"\n`
    const env = { PATH: makeFolder({ python: shim }) }
    const { problems } = await reportOn(pytest, { '.python-version': '9' }, { env })
    expect(problems).toEqual([{ message: 'Python did not start with pytest in this folder.' }])
  })

  test('uses the interpreter of the pytest program when Python lacks pytest', async () => {
    const bare = `#!/bin/sh\nPATH='${process.env.PATH}' exec python3 -S "$@"\n`
    const program = `#!/bin/sh\nPATH='${process.env.PATH}' exec python3 -m pytest "$@"\n`
    const env = { PATH: makeFolder({ python: bare, pytest: program }) }
    expect((await reportOn(pytest, { 'test_a.py': passing }, { env })).outcomes).toEqual({
      'test_a.py::test_ok': 'passed',
    })
  })
})
