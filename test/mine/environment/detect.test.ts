import { expect, test } from 'vitest'
import { findImportedData } from '../../../src/mine/environment/path-kinds.js'
import { javascript } from '../../../src/mine/environment/recipes/javascript.js'
import { nameOf, readRequirements } from '../../../src/mine/environment/recipes/python.js'
import { detectRunners } from '../../../src/mine/environment/suite-command.js'

const project = (files) => ({ files: Object.keys(files), read: async (path) => files[path] })

test("a Python project's dependencies are read from wherever it declares them", async () => {
  const { needed, optional } = await readRequirements(
    project({
      'pyproject.toml':
        '[project]\ndependencies = ["six>=1"]\n[dependency-groups]\ntests = ["freezegun"]\ndev = ["ruff"]\ndocs = ["x"]\n',
      'setup.py': 'setup(install_requires=["attrs[a]"], tests_require=["mock"])',
      'tox.ini':
        '[testenv]\ndeps =\n  -r more.txt\n  py27: enum34\n  PyYAML  # for loading\n[pytest]\naddopts = --cov\n',
    }),
  )
  expect(needed).toEqual(['six>=1', 'attrs[a]'])
  expect(optional.map(nameOf)).toEqual(['freezegun', 'pyyaml', 'mock', 'pytest-cov'])
})

test.for([
  ['pnpm lint && vitest run --typecheck', { command: 'vitest run' }],
  ['TZ=UTC nyc mocha --require ./setup.js', { command: 'TZ=UTC mocha --require ./setup.js' }],
  ['TZ=Asia/Tokyo jest test/zone.test && jest --coverage', { command: 'jest' }],
  ['vitest run --coverage.reporter text', { command: 'vitest run --coverage.reporter text' }],
  ['xo && ava && tsd', { command: 'ava --tap > tieoff-report.tap', report: 'tieoff-report.tap' }],
])('the runner in `%s` is called directly', async ([script, suite]) => {
  const found = await detectRunners(
    project({ 'package.json': JSON.stringify({ scripts: { test: script, lint: 'eslint .' } }) }),
  )
  expect(found.map((each) => each.suite)).toEqual([suite])
})

test.for([
  ['^16.0.0', '--no-coverage'],
  ['^21.1.0', '--disable-coverage'],
])('tap %s is told %s', async ([tap, flag]) => {
  const manifest = JSON.stringify({ scripts: { test: 'tap' }, devDependencies: { tap } })
  const [{ suite }] = await detectRunners(project({ 'package.json': manifest }))
  expect(suite.command).toContain(flag)
})

test('data that only the tests import belongs to them, wherever it lies', async () => {
  const files = {
    'src/parse.spec.ts': ['../scripts/top-sites', './cases', './limits']
      .map((name) => `import '${name}.json'\n`)
      .join(''),
    'src/parse.ts': "import cases from './cases.json'",
    'src/cases.json': '',
    'src/limits.json': '',
    'scripts/top-sites.json': '',
    'scripts/collect.ts': "write('top-sites.json')",
  }
  expect(await findImportedData(project(files))).toEqual(['scripts/top-sites.json'])
})

test("an old project's packages are also tried as they were at its newest commit", async () => {
  const end = (date) => ({ date, project: project({ 'package.json': '{"devDependencies":{"typescript":"latest"}}' }) })
  const recipes = await javascript.recipes({ oldest: end('2019-02-07T10:00:00Z'), newest: end('2021-05-31T10:00:00Z') })
  expect(recipes[1].setup).toMatch(/--before 2021-06-01 .*typescript\\?@latest/)
  expect(recipes[1].pin(['typescript@4.3.2'])).toMatch(/--before 2021-06-01 .*typescript\\?@4\.3\.2/)
})

test.for([
  ['', true],
  ['<properties><maven.compiler.source>1.6</maven.compiler.source></properties>', true],
  ['<properties><maven.compiler.release>17</maven.compiler.release></properties>', false],
  ['<parent><artifactId>base</artifactId></parent>', false],
])('a pom with %j is compiled as Java 8: %s', async ([inner, isOld]) => {
  const [{ suite }] = await detectRunners(project({ 'pom.xml': `<project>${inner}</project>` }))
  expect(suite.command.includes('-Dmaven.compiler.source=8')).toBe(isOld)
})
