import { beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { pytest } from '../../../src/runners/python/pytest.js'
import { createExecContext } from '../../support/exec-context.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { has, needs } from '../../support/needs.js'
import { reportOn } from '../../support/runner.js'
import { isThorough } from '../../support/thorough.js'
import { makeVirtualenv } from '../../support/virtualenv.js'
import { cases } from './pytest-cases.js'

const plugins = ['pytest-xdist', 'pytest-cov', 'pytest-rerunfailures']

describe.for([['pytest==7.0.1', 'pytest-subtests'], ['pytest==8.*', 'pytest-subtests'], ['pytest==9.*']])(
  '%s',
  (packages) => {
    const env = {}
    beforeAll(async () => {
      if (!has('pip')) return
      const folder = makeFolder()
      await makeVirtualenv(folder, [...packages, ...plugins])
      env.PATH = `${folder}/bin:${process.env.PATH}`
    })
    beforeEach((context) => needs(context, 'pip'))

    // The oldest version meets every case here, and the newest does in the quick tests.
    const isWhole = isThorough || packages[0] === 'pytest==7.0.1'
    for (const [name, check] of Object.entries(cases))
      if (isWhole || name.startsWith('reports each kind of outcome')) test.concurrent(name, () => check(env))

    test('works with workers, a coverage threshold, retries and subtests', async () => {
      const tree = {
        'setup.cfg': '[tool:pytest]\naddopts = -n 2 --cov=. --cov-fail-under=100\nfilterwarnings = error\n',
        'unused.py': 'x = 1\n',
        'test_a.py': 'def test_ok(worker_id): pass\n',
        'test_b.py': `import pytest, unittest
tries = []
@pytest.mark.flaky(reruns=1)
def test_second_try():
    tries.append(1)
    assert len(tries) == 2
def test_sub(subtests):
    with subtests.test(): assert 1 == 2
    with subtests.test(): pass
class T(unittest.TestCase):
    def test_sub(self):
        with self.subTest(): self.assertEqual(1, 2)
`,
      }
      expect((await reportOn(pytest, tree, { env })).outcomes).toEqual({
        'test_a.py::test_ok': 'passed',
        'test_b.py::test_second_try': 'flaky',
        'test_b.py::test_sub': 'failed',
        'test_b.py::T::test_sub': 'failed',
      })
      expect((await reportOn(pytest, tree, { env, all: false, files: ['test_a.py'] })).problems).toEqual([])
    })
  },
)

test('loads a plugin of an editable project only if its frozen settings declare it', async (testContext) => {
  needs(testContext, 'pip')
  const project = '[project]\nname = "shop"\nversion = "1"\n'
  const root = makeFolder({
    'pyproject.toml': `${project}[project.entry-points.pytest11]\nshop = "shop"\n`,
    'src/shop/__init__.py': 'import pytest\n@pytest.fixture\ndef card(): pass\n',
    'tests/test_a.py': 'def test_card(card): pass\ndef test_import(): import shop\n',
  })
  await makeVirtualenv(`${root}/.venv`, ['pytest', '-e', '.'], root)
  const context = createExecContext(root, { env: { PATH: `${root}/.venv/bin:${process.env.PATH}` } })
  expect(Object.values((await reportOn(pytest, {}, { context })).outcomes)).toEqual(['passed', 'passed'])
  writeFiles(root, { 'pyproject.toml': project })
  expect(Object.values((await reportOn(pytest, {}, { context })).outcomes)).toEqual(['failed', 'passed'])
})
