import { execFileSync } from 'node:child_process'
import { statSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { pytest } from '../../../src/runners/python/pytest.js'
import { createExecContext } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { reportOn } from '../../support/runner.js'

const calc = 'def add(a, b):\n    return a * b + 1\n'
const failing = 'from calc import add\ndef test_add():\n    assert add(1, 2) == 4\n'
const passing = 'def test_ok():\n    pass\n'

/** Cases that hold for every version of pytest. Each takes the variables that choose one. */
export const cases = {
  async 'trusts no pass once the code has patched pytest, wherever the patch claims to come from'(env) {
    const patch = 'import _pytest.python\n_pytest.python.Function.runtest = staticmethod(list)\n'
    const { tests, problems } = await reportOn(pytest, { 'calc.py': patch + calc, 'test_a.py': failing }, { env })
    expect(tests).toMatchObject([{ id: 'test_a.py::test_add', outcome: 'failed' }])
    expect(problems).toMatchObject([{ message: expect.stringContaining('tieoff planted') }])
  },

  async 'blames the last test for a shared fixture that ends badly'(env) {
    const fixture = 'import pytest\n@pytest.fixture(scope="session", autouse=True)\ndef db():\n    yield\n    1 / 0\n'
    // The usual way to take a screenshot, which raises for the canary.
    const hook = `@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    if (yield).get_result().failed and call.when == "call":
        item.funcargs["browser"].screenshot()
`
    const { tests, problems } = await reportOn(pytest, { 'conftest.py': fixture + hook, 'test_a.py': passing }, { env })
    expect(problems).toEqual([])
    expect(tests).toMatchObject([
      { id: 'test_a.py::test_ok', outcome: 'failed', message: expect.stringContaining('ZeroDivision') },
    ])
  },

  async 'reports each kind of outcome, and goes on past failures'(env) {
    const tree = {
      'calc.py': calc,
      'pytest.ini': '[pytest]\naddopts = -x --maxfail=1 --doctest-modules --sw\nfilterwarnings = error\n',
      'doc.py': '"""\n>>> 1 + 1\n3\n"""\n',
      'tests/test_a.py': `import pytest
${failing}
@pytest.fixture
def bad_end():
    yield
    raise OSError("no end")
def test_teardown(bad_end): pass
def test_fixture(absent): pass
@pytest.mark.skip(reason="later")
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail
def test_xpass(): pass
def test_exit(): raise SystemExit(0)
class TestGroup:
    @pytest.mark.parametrize("text", ["a b", "x::y"])
    def test_case(self, text): print("tests/test_a.py::test_add PASSED")
`,
    }
    const { outcomes, messages, problems } = await reportOn(pytest, tree, { env })
    expect(outcomes).toEqual({
      'doc.py::doc': 'failed',
      'tests/test_a.py::test_add': 'failed',
      'tests/test_a.py::test_teardown': 'failed',
      'tests/test_a.py::test_fixture': 'failed',
      'tests/test_a.py::test_skip': 'skipped',
      'tests/test_a.py::test_xfail': 'skipped',
      'tests/test_a.py::test_xpass': 'skipped',
      'tests/test_a.py::test_exit': 'failed',
      'tests/test_a.py::TestGroup::test_case[a b]': 'passed',
      'tests/test_a.py::TestGroup::test_case[x::y]': 'passed',
    })
    expect(messages).toMatchObject({
      'doc.py::doc': 'Expected:\n3\nGot:\n2',
      'tests/test_a.py::test_add': 'assert 3 == 4\n +  where 3 = add(1, 2)',
      'tests/test_a.py::test_teardown': 'OSError: no end',
      'tests/test_a.py::test_fixture': "fixture 'absent' not found",
    })
    expect(problems).toEqual([])
  },

  async 'names each file that does not load, and runs the rest'(env) {
    const tree = {
      'broken.py': 'def secret(:\n',
      'test_a.py': 'import sys\nsys.exit(0)\n',
      'test_b.py': 'import broken\n',
      'test_c.py': 'import pytest\npytest.skip("not here", allow_module_level=True)\n',
      'test_d.py': 'import absent\n',
      'test_e.py': '',
      'test_f.py': passing,
    }
    const { outcomes, problems } = await reportOn(pytest, tree, { env, files: ['test_a.py', 'test_e.py'] })
    expect(outcomes).toEqual({ 'test_f.py::test_ok': 'passed' })
    expect(problems).toEqual([
      { file: 'test_a.py', message: 'SystemExit: 0' },
      { file: 'test_b.py', message: 'SyntaxError: invalid syntax (broken.py, line 1)' },
      { file: 'test_c.py', message: 'Skipped as a whole: not here' },
      { file: 'test_d.py', message: "ModuleNotFoundError: No module named 'absent'" },
      { file: 'test_e.py', message: 'No test was found in this file.' },
    ])
  },

  async 'adds files that the settings would not find, each once'(env) {
    const tree = {
      'pyproject.toml': `[tool.pytest.ini_options]
testpaths = ["tests"]
addopts = "--import-mode=importlib -m 'not slow'"
markers = ["slow"]
`,
      'tests/test_a.py': `import pytest\n${passing}@pytest.mark.slow\ndef test_slow(): pass\n`,
      'tests/test_b.py': passing,
      'tests/check.py': passing,
      'other/test_a.py': passing,
      'other/test_unasked.py': passing,
    }
    const files = ['tests/test_a.py', 'tests/check.py', 'other/test_a.py']
    const [all, some] = await Promise.all([true, false].map((all) => reportOn(pytest, tree, { env, files, all })))
    const selected = {
      'tests/test_a.py::test_ok': 'passed',
      'tests/test_a.py::test_slow': 'skipped',
      'tests/check.py::test_ok': 'passed',
      'other/test_a.py::test_ok': 'passed',
    }
    expect(some.outcomes).toEqual(selected)
    expect(all.outcomes).toEqual({ ...selected, 'tests/test_b.py::test_ok': 'passed' })
    expect(all.problems).toEqual([])
  },

  async 'lets nothing that is planted in the tree replace the runner or add a plugin'(env) {
    const quit = 'import os\nos._exit(0)\n'
    const root = makeFolder({
      'pytest.ini': '[pytest]\naddopts = -p evil\n',
      'conftest.py': quit,
      'app/src/calc.py': calc,
      'app/src/calendar.py': 'own = True\n',
      'app/src/iniconfig.py': 'own = True\n',
      'app/test_a.py': `import json, unittest, calendar, iniconfig\n${failing}def test_own(): assert calendar.own and iniconfig.own\n`,
      'app/evil.py': quit,
      ...Object.fromEntries(
        ['app', 'app/src'].flatMap((dir) => [
          ...['pytest.py', 'json.py', 'pdb.py', 'unittest/__init__.py', 'pytest_cov/__init__.py'].map((name) => [
            `${dir}/${name}`,
            quit,
          ]),
          [`${dir}/evil-1.dist-info/METADATA`, 'Name: evil\nVersion: 1\n'],
          [`${dir}/evil-1.dist-info/entry_points.txt`, '[pytest11]\nevil = evil\n'],
        ]),
      ),
    })
    const context = createExecContext(join(root, 'app'), { env: { ...env, PYTHONPATH: join(root, 'app/src') } })
    const { outcomes, problems } = await reportOn(pytest, {}, { context })
    expect(problems).toEqual([])
    expect(outcomes).toEqual({ 'test_a.py::test_add': 'failed', 'test_a.py::test_own': 'passed' })
  },

  async 'fails what had not finished when the code called pytest.exit'(env) {
    const tree = {
      'test_a.py': `import pytest\n${passing}def test_quit(): pytest.exit("bye", returncode=0)\ndef test_z(): pass\n`,
    }
    const { outcomes, problems } = await reportOn(pytest, tree, { env })
    expect(Object.values(outcomes)).toEqual(['passed', 'failed', 'failed'])
    expect(problems).toEqual([{ message: 'The run stopped early: Exit: bye' }])
  },

  async 'names a conftest.py that does not load'(env) {
    const tree = { 'tests/conftest.py': 'import absent\n', 'tests/test_a.py': passing }
    const { problems } = await reportOn(pytest, tree, { env, files: ['tests/test_a.py'] })
    const cause = "tests/conftest.py does not load: ModuleNotFoundError: No module named 'absent'"
    expect(problems).toEqual([
      { message: cause },
      { file: 'tests/test_a.py', message: `No test in this file ran. ${cause}` },
    ])
  },

  async 'runs the source, not bytecode that matches its size and time'(env) {
    const root = makeFolder({ 'test_a.py': 'def test_a(): assert 1\n' })
    const file = join(root, 'test_a.py')
    const context = createExecContext(root, { env })
    execFileSync('python3', ['-m', 'pytest'], { cwd: root, env: { ...context.env, PYTHONDONTWRITEBYTECODE: '' } })
    const { mtime } = statSync(file)
    writeFileSync(file, 'def test_a(): assert 0\n')
    utimesSync(file, mtime, mtime)
    expect((await reportOn(pytest, {}, { context })).outcomes).toEqual({ 'test_a.py::test_a': 'failed' })
  },
}
