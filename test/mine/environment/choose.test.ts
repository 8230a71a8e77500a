import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { chooseEnvironment } from '../../../src/mine/environment/choose.js'
import { python } from '../../../src/mine/environment/recipes/python.js'
import { CachedTestRunner } from '../../../src/mine/environment/test-runner.js'
import { DiskCache } from '../../../src/support/disk-cache.js'
import { removePath } from '../../../src/support/paths.js'

vi.mock('../../../src/mine/environment/installed-copies.js', () => ({
  checkTestsUseTree: async () => [],
  findInstalledCopies: async () => [],
}))

const date = '2023-03-04T10:00:00Z'

function projectNeeding(...dependencies) {
  const files = { 'pyproject.toml': `[project]\nname = "shop"\ndependencies = ${JSON.stringify(dependencies)}\n` }
  return { files: Object.keys(files), read: async (path) => files[path] }
}

async function choose(cache) {
  vi.spyOn(CachedTestRunner.prototype, 'readOutput').mockResolvedValue(['Python 3.11', 'click==8.1.3', 'shop==1.0'])
  const context = {
    options: { jobs: 1 },
    trees: { of: async () => new Map(), view: async () => projectNeeding('click>=8') },
    cache,
    progress: { show() {}, note() {} },
    repo: {},
  }
  const ends = { newest: { id: 'b', date }, oldest: { id: 'a', date } }
  const needs = { ...ends, language: 'python', suite: [{ command: 'python -m pytest' }], paths: { suites: [] } }
  return (await chooseEnvironment(context, needs)).environment
}

const datedRecipe = 'the dependencies of 2023-03-04'
const unbuilt = (message) => ({ isUnbuilt: true, problems: [{ message }] })

test.for([
  ['its tests timed out', { timedOut: true, problems: [{ message: 'did not finish within 15m' }] }],
  ['its setup timed out', unbuilt('The setup did not finish within 15m')],
  ['its setup failed', unbuilt('The setup exited with 1')],
])('after the first recipe lost because %s, the next mining keeps to the winner', async ([, loss]) => {
  const folder = mkdtempSync(join(tmpdir(), 'mining-'))
  onTestFinished(() => removePath(folder))
  const passed = { tests: [{ id: 'a', file: '', outcome: 'passed' }], problems: [], slowestMs: 1 }
  const lost = { tests: [], slowestMs: 0, ...loss }
  const run = vi.spyOn(CachedTestRunner.prototype, 'runUncached').mockResolvedValue(passed)
  // A recipe is tried at both ends of the history.
  run.mockResolvedValueOnce(lost).mockResolvedValueOnce(lost)
  expect((await choose(new DiskCache(folder))).about).toBe(datedRecipe)
  expect((await choose(new DiskCache(folder))).about).toBe(datedRecipe)
})

test('the choice that an earlier tieoff cached in a wrapper is kept', async () => {
  const value = { about: 'an earlier choice', isPinned: true, toolchain: '', versions: [], suiteMs: 1 }
  const cache = { getOrCompute: (_key, schema) => schema.parse({ format: 1, value }) }
  expect(await choose(cache)).toMatchObject(value)
})

test('a project that needs both old dependencies and its own metadata gets them, and keeps them when pinned', async () => {
  // Installing is stood in for: the one test passes only after a setup that does both.
  vi.spyOn(CachedTestRunner.prototype, 'runUncached').mockImplementation(async function () {
    const isFit = /--uploaded-prior-to 2023-03-04 click .* -e \.$/.test(this.settings.setup)
    return { tests: [{ id: 'a', file: '', outcome: isFit ? 'passed' : 'failed' }], problems: [], slowestMs: 1 }
  })
  const { about, setup, isPinned } = await choose({ getOrCompute: (_key, _schema, make) => make() })
  expect(about).toBe('the dependencies of 2023-03-04, and the project as an editable install')
  expect(isPinned).toBe(true)
  expect(setup).toMatch(/--no-deps click==8\.1\.3 && .* -e \.$/)
  expect(setup).not.toMatch(/shop==|uploaded-prior-to/)
})

test('requirements keep their conditions, and nothing is installed into the Python of the machine', async () => {
  const declared = ['tomli; python_version<"3.11"', 'numpy<2; python_version<"3.9"', 'numpy>=2; python_version>="3.9"']
  const end = { date, project: projectNeeding(...declared, 'six==1', 'six>1; os_name=="nt"') }
  const [plain, dated] = await python.recipes({ newest: end, oldest: end, command: '' })
  expect(plain.setup.endsWith(`'${declared.join("' '")}' six==1`)).toBe(true)
  expect(dated.setup).toContain(`'${declared[0]}' 'numpy; python_version<"3.9"' 'numpy; python_version>="3.9"' six`)
  for (const command of dated.setup.split(' && ').slice(1)) expect(command).toMatch(/--(prefix|target) \.venv/)
})
