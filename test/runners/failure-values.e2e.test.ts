import { expect, test } from 'vitest'
import { pytest } from '../../src/runners/python/pytest.js'
import { unittest } from '../../src/runners/python/unittest.js'
import { needs } from '../support/needs.js'
import { reportOn } from '../support/runner.js'
import { makeProject, runProject } from './javascript/project.js'

const python = {
  'till.py': 'def label(key=None): return "Sum"\n',
  'helpers.py': `import till
def labelled(expected):
    assert till.label() == expected
def same(expected, got):
    if expected != got:
        raise AssertionError("differs")
def has_all(cases, prices):
    for case in cases:
        assert till.label() == prices[case]
def logs_in(password, user):
    assert till.label(password) == user
`,
  'test_a.py': `import sys, unittest, weakref, till
from helpers import *
class A(unittest.TestCase):
    def test_call(self): labelled("due")
    def test_raise(self): same([1], [2])
    def test_secret(self): logs_in("hunter2-hunter2", "ann")
    def test_table(self): has_all([0, 1], [5, 6])
    def test_true(self): self.assertTrue(len(till.label()) > 7)
    def test_unchanged(self):
        print("of another test")
        with self.assertRaisesRegex(AssertionError, "^$"): labelled("due")
        thing = set()
        reference = weakref.ref(thing)
        self.assertTrue(reference() is not None)
        del thing
        self.assertIsNone(reference())
    def test_with_output(self):
        print("wanted 6")
        print("had 5", file=sys.stderr)
        self.fail()
`,
}

test.concurrent.for([
  ['pytest', pytest],
  ['python', unittest],
])('%s gives the values that a message leaves out', async ([program, runner], context) => {
  needs(context, program)
  const { messages, outcomes } = await reportOn(runner, python)
  expect(messages['test_a.py::A::test_call']).toBe("AssertionError\ncompared: 'Sum' == 'due'\nexpected: 'due'")
  expect(messages['test_a.py::A::test_raise']).toBe('AssertionError: differs\nexpected: [1]\ngot: [2]')
  expect(messages['test_a.py::A::test_secret']).toBe("AssertionError\nuser: 'ann'")
  expect(messages['test_a.py::A::test_table']).toBe("AssertionError\ncompared: 'Sum' == 5\ncase: 0")
  expect(messages['test_a.py::A::test_true']).toContain('compared: 3 > 7')
  expect(messages['test_a.py::A::test_with_output']).toBe('AssertionError: None\nCaptured output:\nwanted 6\nhad 5')
  expect(outcomes['test_a.py::A::test_unchanged']).toBe('passed')
})

const javascript = `
const label = () => 'Sum'
let calls = 0
function same(got, expected) { assert(got === expected) }
it('prints', () => { console.log('wanted 6'); console.error('had 5'); throw new Error('differs') })
it('helper', () => same(label(), 'due'))
it('call', () => { assert.ok(label().length > 7, 'too short') })
it('table', () => { const labels = ['due', 'sealed']; assert(label() === labels[0]) })
it('effect', () => { assert(++calls === 0) })
it('unchanged', () => { assert.equal(calls, 1) })
`
const required = "const assert = require('node:assert')"

test.concurrent.for([
  ['node --test', [], `${required}, { it } = require('node:test')`],
  ['mocha', ['mocha'], required],
  ['vitest', ['vitest'], "import assert from 'node:assert'\nimport { it } from 'vitest'"],
  ['jest', ['jest'], required],
])('%s gives the values that a message leaves out', async ([script, packages, head]) => {
  const { message, outcomes } = await runProject(makeProject(script, { 'test/a.test.js': head + javascript }, packages))
  expect(message('test/a.test.js > prints')).toBe('Error: differs\nCaptured output:\nwanted 6\nhad 5')
  expect(outcomes['test/a.test.js > unchanged']).toBe('passed')
  // Jest passes on only the text of an error.
  if (script === 'jest') return
  expect(message('test/a.test.js > helper')).toContain("compared: 'Sum' === 'due'\ngot: 'Sum'\nexpected: 'due'")
  expect(message('test/a.test.js > call')).toContain('compared: 3 > 7')
  expect(message('test/a.test.js > table')).toMatch(/compared: 'Sum' === 'due'$/)
  expect(message('test/a.test.js > effect')).toContain('compared: ? === 0\ncalls: 1')
})
