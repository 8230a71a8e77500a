import { beforeEach, describe, expect, test } from 'vitest'
import { unittest } from '../../../src/runners/python/unittest.js'
import { needs } from '../../support/needs.js'
import { reportOn, runOn } from '../../support/runner.js'

const passing = 'import unittest\nclass T(unittest.TestCase):\n    def test_ok(self): pass\n'

describe.concurrent('unittest', () => {
  beforeEach((context) => needs(context, 'python'))

  test('reports each kind of outcome, and goes on past failures', async () => {
    const tree = {
      'unittest/__init__.py': 'import os\nos._exit(0)\n',
      'test_a.py': `import unittest
class A(unittest.TestCase):
    def test_equal(self): self.assertEqual(3, 4)
    def test_ok(self): print("test_equal (test_a.A) ... ok")
    def test_sub(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2)
    @unittest.skip("later")
    def test_skip(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no start")
    def test_b(self): pass
class C(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise OSError("no end")
    def test_c(self): pass
`,
    }
    const { tests, problems } = await reportOn(unittest, tree, { args: ['-f'] })
    expect(tests.map(({ id, outcome, message }) => [id, outcome, message])).toEqual([
      ['test_a.py::A::test_equal', 'failed', 'AssertionError: 3 != 4'],
      ['test_a.py::A::test_expected', 'skipped', 'Expected to fail.'],
      ['test_a.py::A::test_ok', 'passed', undefined],
      ['test_a.py::A::test_skip', 'skipped', 'later'],
      ['test_a.py::A::test_sub', 'failed', '(n=1) AssertionError: 1 != 2'],
      ['test_a.py::B::test_b', 'failed', 'OSError: no start'],
      ['test_a.py::C::test_c', 'failed', 'OSError: no end'],
    ])
    expect(problems).toEqual([])
  })

  test.for([
    ['a package', { 'tests/__init__.py': '', 'tests/unit/__init__.py': '' }, [], 'from . import helper'],
    ['a plain folder', {}, [], 'import helper\nfrom tests import helper'],
    ['a start folder', { 'tests/unit/__init__.py': '' }, ['discover', '-s', 'tests'], 'import helper'],
  ])('finds tests in %s, each once', async ([, extra, args, imports]) => {
    const tree = {
      ...extra,
      'calc.py': '',
      'tests/helper.py': '',
      'tests/test_a.py': `import calc\n${imports}\n${passing}`,
      'tests/unit/test_a.py': passing,
      'checks/sealed.py': passing,
    }
    const { tests, problems } = await reportOn(unittest, tree, { args, files: ['tests/test_a.py', 'checks/sealed.py'] })
    expect(problems).toEqual([])
    expect(tests.map(({ id }) => id)).toEqual([
      'tests/test_a.py::T::test_ok',
      'tests/unit/test_a.py::T::test_ok',
      'checks/sealed.py::T::test_ok',
    ])
  })

  test('runs named tests, or only the selected files', async () => {
    const tree = {
      'test_a.py': passing,
      'test_b.py': `from test_a import T\n${passing.replace('T(', 'U(')}`,
      'test_c.py': passing,
    }
    const named = await reportOn(unittest, tree, { args: ['test_a.T', 'test_b.py'] })
    expect(Object.keys(named.outcomes)).toEqual(['test_a.py::T::test_ok', 'test_b.py::U::test_ok'])
    const only = await reportOn(unittest, tree, { all: false, files: ['test_c.py'] })
    expect(Object.keys(only.outcomes)).toEqual(['test_c.py::T::test_ok'])
  })

  test('honours load_tests, and reports doctests without their source', async () => {
    const { messages } = await reportOn(unittest, {
      'calc.py': '"""\n>>> 1 + 1\n3\n"""\n',
      'test_a.py': 'import doctest\ndef load_tests(loader, tests, pattern): return doctest.DocTestSuite("calc")\n',
    })
    expect(messages).toEqual({ 'test_a.py::calc': 'Expected:\n    3\nGot:\n    2' })
  })

  test('names each file that does not load, and is not led astray by a package of the same name', async () => {
    const { outcomes, problems } = await reportOn(unittest, {
      'test_a.py': 'import sys\nsys.exit(0)\n',
      'test_b.py': 'import unittest\nraise unittest.SkipTest("not here")\n',
      'test_c.py': passing.replace('pass', 'self.fail()'),
      'test_c/__init__.py': '',
    })
    expect(outcomes).toEqual({ 'test_c.py::T::test_ok': 'failed' })
    expect(problems).toEqual([
      { file: 'test_a.py', message: 'SystemExit: 0' },
      { file: 'test_b.py', message: 'Skipped as a whole: not here' },
    ])
  })

  test('fails what had not finished when the process ended', async () => {
    const { outcomes, problems } = await reportOn(unittest, {
      'test_a.py': `import os\n${passing}    def test_quit(self): os._exit(0)\n`,
    })
    expect(Object.values(outcomes)).toEqual(['passed', 'failed'])
    expect(problems).toEqual([{ message: 'Python ended with exit code 0 during test_a.py::T::test_quit.' }])
  })

  test('fails every test when the source disarms an assertion', async () => {
    const { outcomes } = await reportOn(unittest, {
      'calc.py': 'import unittest\nunittest.TestCase.assertEqual = lambda *args: None\n',
      'test_a.py': `import calc\n${passing.replace('pass', 'self.assertEqual(1, 2)')}`,
    })
    expect(outcomes).toEqual({ 'test_a.py::T::test_ok': 'failed' })
  })

  test('gives an empty report for a project with no tests', async () => {
    expect(await runOn(unittest, { 'calc.py': '' })).toEqual({ kind: 'ran', report: { tests: [], problems: [] } })
  })
})
