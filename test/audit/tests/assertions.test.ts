import { describe, expect, test } from 'vitest'
import { readTestFile } from '../../../src/audit/change/parsed-project.js'

function read(file, text) {
  let id = 0
  return readTestFile({ file, text, helpers: new Set(['expectOwn', 'assert_own']), nextId: () => id++ })
}

describe('the strength of an assertion', () => {
  test.for([
    ['expect(f(1)).toBe(2)', 'value'],
    ['expect(f(1)).toBeUndefined()', 'value'],
    ['await expect(f(1)).rejects.toThrow()', 'value'],
    ['expect(f(1)).to.be.true', 'value'],
    ['assert.ok(f(1).every(Boolean))', 'value'],
    ['const list = []; f(list); expect(list).toEqual([])', 'value'],
    ['let hit = false; f(() => { hit = true }); assert(hit === true)', 'value'],
    ["require('node:assert/strict').equal(f(1), 2)", 'value'],
    ['assertFromLibrary(f(1))', 'value'],
    ['expect(f(1)).toBeTruthy()', 'loose'],
    ['expect(f(1)).not.toBeNull()', 'presence'],
    ['f(1).should.be.a("number")', 'presence'],
    ['assert.doesNotThrow(() => f(1))', 'no-throw'],
    ['expect(spy).toHaveBeenCalledTimes(1)', 'called'],
    ['expect(spy).toHaveBeenCalledWith(1)', 'mock'],
    ['const n = 2; f(n); expect(n + 1).toBe(3)', 'constant'],
    ['expect(f(1)).toBeDefined', undefined],
    ['expectOwn(f(1))', undefined],
  ])('%s is %s', ([code, strength]) => {
    expect(read('a.test.ts', `it('a', async () => {\n${code}\n})`).definitions[0].assertions[0]?.strength).toBe(
      strength,
    )
  })

  test.for([
    ['assert f(1) is None', 'value'],
    ['assert f(1) is not None and f(1).x == 2', 'value'],
    ['with pytest.raises(KeyError): f(1)', 'value'],
    ['zeros = [0] * 2; f(zeros); assert zeros == [0, 0]', 'value'],
    ['np.testing.assert_allclose(f(1), 2)', 'value'],
    ['assert isinstance(f(1), Shape)', 'loose'],
    ['assert isinstance(f(1), (int, float))', 'presence'],
    ['self.assertIsNotNone(f(1))', 'presence'],
    ['assert spy.call_count == 1', 'called'],
    ['spy.return_value = 4; assert f(spy) == 4', 'mock'],
    ['self.assertEqual(1, 1)', 'constant'],
    ['assert_own(f(1))', undefined],
  ])('%s is %s', ([code, strength]) => {
    expect(read('test_a.py', `def test_a():\n    ${code}\n`).definitions[0].assertions[0]?.strength).toBe(strength)
  })
})

test('a long run of escapes in a string of several lines is read at once', () => {
  const text = `def test_a():\n    assert f(b"""${'\\x00'.repeat(200)}\n""")\n`
  expect(read('test_a.py', text).definitions).toHaveLength(1)
})

test('nothing of the audit stands inside an `assert`, where pytest would quote it', () => {
  const { instrumented } = read('test_a.py', 'def test_a():\n    assert raises(KeyError, f)\n')
  expect(instrumented).toMatch(/_tieoff_note\("check", 1\); assert raises\(KeyError, f\)$/m)
})
