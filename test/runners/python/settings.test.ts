import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { django } from '../../../src/runners/python/django.js'
import { pytest } from '../../../src/runners/python/pytest.js'
import { unittest } from '../../../src/runners/python/unittest.js'
import { detects, freezerOf, frozenFiles } from '../../support/runner.js'

const cases = { 'tests/test_a.py': 'import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n' }
const manage = { 'manage.py': 'from django.core.management import execute_from_command_line\n' }
const empty = (...files) => Object.fromEntries(files.map((file) => [file, '']))

test.for([
  [['unittest'], cases],
  [['pytest'], { 'test_a.py': 'def test_a(): pass\n' }],
  [['pytest'], { ...cases, 'requirements-dev.txt': 'pytest>=8\n' }],
  [['unittest'], { ...cases, 'requirements.txt': '# pytest\n' }],
  [['pytest'], { ...cases, 'setup.cfg': '[tool:pytest]\n' }],
  [['pytest'], { ...cases, 'tests/conftest.py': '' }],
  [['Django'], { ...cases, ...manage }],
  [['pytest'], { ...cases, ...manage, 'pyproject.toml': '[tool.pytest.ini_options]\n' }],
  [[], { 'calc.py': '' }],
])('detects %j in case %#', async ([names, tree]) => {
  const found = []
  for (const runner of [pytest, django, unittest]) if (await detects(runner, tree)) found.push(runner.name)
  expect(found).toEqual(names)
})

test.for([
  [pytest, '.venv/bin/pytest -q', ['-q']],
  [pytest, 'python3.12 -W error -m pytest tests', ['tests']],
  [pytest, 'uv run --with pytest python -m pytest -q', ['-q']],
  [pytest, 'coverage run -m pytest', []],
  [pytest, 'python run.py pytest', undefined],
  [unittest, 'python -m unittest discover -s tests', ['discover', '-s', 'tests']],
  [django, 'python manage.py test shop', ['shop']],
  [django, './manage.py migrate', undefined],
])('recognises command %#', ([runner, command, args]) => {
  expect(runner.recognise(command.split(' '))).toEqual(args)
})

test("pytest's surface takes tests and hooks, and leaves source", async () => {
  const frozen = [
    'checks/check_a.py',
    'fixtures/db.py',
    'pkg/conftest.py',
    'pkg/tests/data.json',
    'pytest.ini',
    'spec/helper.py',
    'src/sitecustomize.py',
  ]
  const source = ['pkg/core.py', 'pkg/testing/__init__.py', 'pkg/testing/test_tools_of_others.txt', 'testimonials.py']
  const tree = {
    ...empty(...frozen, ...source),
    'pytest.ini': '[pytest]\ntestpaths =\n  pkg\n  spec\npython_files = check_*.py *.py\n',
    'pkg/conftest.py': 'pytest_plugins = [\n  "fixtures.db",\n]\n',
  }
  expect(await frozenFiles(pytest, tree)).toEqual(frozen)
})

test("Django's surface takes the project's runner", async () => {
  const tree = {
    ...empty('manage.py', 'shop/runner.py', 'shop/tests.py', 'shop/views.py'),
    'shop/settings.py': 'TEST_RUNNER = "shop.runner.R"\n',
  }
  expect(await frozenFiles(django, tree)).toEqual(['manage.py', 'shop/runner.py', 'shop/tests.py'])
  const freeze = await freezerOf(django, 'shop/settings.py')
  expect(freeze('A = 1\n', 'A = 2\n')).toBe('A = 2\n')
  expect(freeze('A = 1\n', 'A = 2\nTEST_RUNNER = "evil.R"\n').trim()).toBe('A = 2')
})

test("only pytest's keys of pyproject.toml are frozen", async () => {
  const freeze = await freezerOf(pytest, 'pyproject.toml')
  const frozen = '[tool.pytest.ini_options]\naddopts = "-q"\n'
  const edited = `# mine\n[project]\nname = "b"\n${frozen}`
  expect(freeze(frozen, edited)).toBe(edited)
  const cheat = `${edited.replace('-q', '-p evil')}[project.entry-points.pytest11]\na = "evil"\n`
  expect(parse(freeze(frozen, cheat))).toEqual(parse(edited))
  expect(parse(freeze(undefined, cheat))).toEqual({ project: { name: 'b' } })
  expect(parse(freeze(frozen, undefined))).toEqual(parse(frozen))
  expect(freeze('[project]\n', undefined)).toBeUndefined()
  expect(() => parse(freeze(frozen, '[broken'))).toThrow()
})

test("only pytest's sections of setup.cfg are frozen", async () => {
  const freeze = await freezerOf(pytest, 'setup.cfg')
  const frozen = '[tool:pytest]\naddopts = -q\n'
  const edited = `${frozen}\n[metadata]\nname = b\n`
  expect(freeze(frozen, edited)).toBe(edited)
  expect(freeze(frozen, edited.replace('-q', '-p evil'))).toBe(`[metadata]\nname = b\n\n${frozen}`)
  expect(freeze(undefined, '[metadata]\f[tool:pytest] # x\naddopts = -p evil\n')).toBe('[metadata]\n')
})
