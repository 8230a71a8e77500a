import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import picomatch from 'picomatch'
import { describe, expect, test } from 'vitest'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { InputError } from '../../../src/support/errors.js'
import { createExecContext, readProjectFiles } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { everything, runProject } from '../javascript/project.js'

const manifest = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest })
const nodeTest = (body) => `const { test } = require('node:test')\nconst assert = require('node:assert')\n${body}`
const find = (files, setting, checks = []) =>
  findSuites({ files: Object.keys(files), read: async (path) => files[path] }, setting, checks)
const summary = (suites) =>
  suites.map(({ name, dir, required }) => [name, dir, required ? '' : 'optional'].filter(Boolean).join(', '))
const frozenBy = ({ surface }, paths) =>
  paths.filter((path) => picomatch.isMatch(path, [...surface.tests, ...surface.settings], { dot: true }))

describe('detection', () => {
  test.for([
    ['vitest', 'Vitest'],
    ['npm run lint && pnpm run unit', 'Mocha'],
    ['yarn unit --bail', 'Mocha'],
    ['bun run unit', 'Mocha'],
    ['run-s lint unit', 'Mocha'],
    ['yarn vitest run', 'Vitest'],
    ['cross-env A=1 npx --yes vitest run && tsd', 'Vitest'],
    ['pnpm exec c8 --reporter lcov -x test node --test', 'node:test'],
    ['nyc --check-coverage --lines 90 ./node_modules/.bin/_mocha', 'Mocha'],
    [`bash -euo pipefail -c 'mocha "test/*.{js,ts}"'`, 'Mocha'],
    ['uv run --frozen pytest -q', 'pytest'],
    ['poetry run python -m pytest', 'pytest'],
    ['echo "Error: no test specified" && exit 1', 'Jest'],
    ['ava', 'npm test'],
    ['npm test', 'npm test'],
    ['node cli.js --test', 'npm test'],
    ['vitest run | tee log', 'npm test'],
    ['vitest run || true', 'npm test'],
    ['nyc --require ./hook.js mocha', 'npm test'],
    ['node --test $(find src -name "*.test.js")', 'npm test'],
  ])('the test script `%s` gives %s', async ([script, name]) => {
    const files = {
      'package.json': manifest({ test: script, lint: 'eslint .', unit: 'mocha' }, { devDependencies: { jest: '*' } }),
    }
    expect(summary(await find(files))).toEqual([name])
  })

  test('finds one runner for each language, and none where there are no tests', async () => {
    expect(summary(await find({ 'test/a.test.js': nodeTest(''), 'pytest.ini': '[pytest]' }))).toEqual([
      'node:test',
      'pytest',
    ])
    expect(await find({ 'README.md': '' })).toEqual([])
  })

  test('refuses a suite entry with no runner, or outside the repository', async () => {
    await expect(find({}, [{ dir: 'web' }])).rejects.toThrow(/No test runner was found in web/)
    await expect(find({}, [{ dir: '', command: 'x', report: '../out.xml' }])).rejects.toThrow(InputError)
  })
})

describe('check files', () => {
  const owner = (suites, file) => summary([suites.find((suite) => suite.canRun(file))])[0]

  test('get a runner by their imports when there is no suite', async () => {
    const files = { 'a.js': nodeTest(''), 'b.ts': "import { test } from 'vitest'", 'c.js': "import test from 'ava'" }
    const suites = await find(files, 'none', Object.keys(files))
    expect(owner(suites, 'a.js')).toBe('node:test, optional')
    expect(owner(suites, 'b.ts')).toBe('Vitest, optional')
    expect(suites.some((suite) => suite.canRun('c.js'))).toBe(false)
  })

  test('go to the runner of their own package, or the one that they import', async () => {
    const files = {
      'package.json': manifest({ test: 'mocha' }),
      'test/a.js': "it('a', () => {})",
      'test/b.js': nodeTest(''),
      'web/package.json': manifest({ test: 'jest' }),
      'web/src/c.test.js': "it('c', () => {})",
    }
    const checks = ['test/a.js', 'test/b.js', 'web/src/c.test.js']
    const suites = await find(files, undefined, checks)
    expect(checks.map((file) => owner(suites, file))).toEqual(['Mocha', 'node:test, optional', 'Jest, web'])
  })

  test('use the runner inside a command that must be run whole', async () => {
    const suites = await find({ 'a.test.js': '' }, [{ dir: '', command: 'vitest run > log' }], ['a.test.js'])
    expect(summary(suites)).toEqual(['vitest run > log', 'Vitest, optional'])
    expect(owner(suites, 'a.test.js')).toBe('Vitest, optional')
  })
})

describe('a known runner', () => {
  test('gets the folder, variables and other parts of its command, but no linting', async () => {
    const root = makeFolder({
      'my [app]/package.json': manifest({
        pretest: 'echo built > out.txt',
        test: 'npm run lint && A="$HOME/x" npm run unit -- t/*.js && node after.js',
        lint: 'exit 1',
        unit: 'node --test',
      }),
      'my [app]/after.js': "console.log('went wrong'); process.exit(2)",
      'my [app]/t/a.js': nodeTest(
        "test('a', () => { assert.equal(process.env.A, process.env.HOME + '/x'); require('fs').statSync('out.txt') })",
      ),
    })
    const [suite] = await findSuites(readProjectFiles(root), [{ dir: '', command: "cd 'my [app]' && npm test" }], [])
    const { tests, problems } = await runProject(root, everything, { suite })
    expect(tests).toEqual([{ id: 'my [app]/t/a.js > a', file: 'my [app]/t/a.js', outcome: 'passed' }])
    expect(problems).toEqual([{ message: '`node after.js`, a part of the test command, exited with 2.\nwent wrong' }])
    expect(frozenBy(suite, ['my [app]/test/x.js', 'test/x.js'])).toEqual(['my [app]/test/x.js'])
  })

  test('runs once for each time that the script starts it', async () => {
    const root = makeFolder({
      'package.json': manifest({ test: 'N=1 node --test && N=2 node a.test.js' }),
      'a.test.js': nodeTest("test('a', () => assert.equal(process.env.N, '1'))"),
    })
    expect((await runProject(root)).outcomes).toEqual({ 'a.test.js > a': 'passed', 'a.test.js > a (2)': 'failed' })
  })

  test.for([
    [`bash -c '[[ -n a ]] && echo ok > out.txt'`, {}],
    [`bash -c '[[ -n a ]] && cp ok{,.txt} && mv ok.txt out.txt'`, { ok: 'ok\n' }],
    [`bash -o pipefail -c 'false | cat || echo ok > out.txt'`, {}],
    [`for word in ok; do echo $\{word} > out.txt; done`, {}],
    ['[[ -n a ]] && echo ok > out.txt', { '.npmrc': 'script-shell=/bin/bash\n' }],
  ])('has the part `%s` run by its own shell, as written', async ([pretest, files]) => {
    const root = makeFolder({
      'package.json': manifest({ pretest, test: 'node --test' }),
      'a.test.js': nodeTest("test('a', () => assert.equal(require('fs').readFileSync('out.txt', 'utf8'), 'ok\\n'))"),
      ...files,
    })
    expect(await runProject(root)).toMatchObject({ outcomes: { 'a.test.js > a': 'passed' }, problems: [] })
  })

  test('keeps linting that the plan spells out', async () => {
    const root = makeFolder({ 'package.json': manifest({ lint: 'false', test: 'node --test' }) })
    const { problem } = await runProject(root, everything, {
      setting: [{ dir: '', command: 'npm run lint && npm test' }],
    })
    expect(problem(undefined)).toContain('`false`, a part of the test command, exited with 1')
  })
})

describe('the surface', () => {
  const source = [
    'src/index.js',
    'src/commands/test/run.js',
    'src/ab-test.js',
    'src/fixtures/league.js',
    'api.spec.yaml',
    'vite.config.ts',
  ]
  const tests = [
    'test/new.js',
    'src/a.test.ts',
    'src/__mocks__/fs.js',
    'src/__snapshots__/a.snap',
    'lib/test/data.json',
    'tools/setup.ts',
    'tools/setup.js',
  ]
  const shared = {
    ...Object.fromEntries(source.map((path) => [path, ''])),
    'src/index.js': "import './fixtures/league.js'",
    'lib/test/x.js': "it('x', () => {})",
    'tools/setup.ts': '',
  }

  test.for([
    ['jest', { 'jest.config.js': "module.exports = { setupFilesAfterEnv: [\n'<rootDir>/tools/setup',\n] }" }],
    ['jest -c tools/jest.json', { 'tools/jest.json': '{ "globalSetup": "./setup.ts" }' }],
    [
      'vitest',
      {
        'vitest.config.ts': "import vite from './vite.config'\nimport './base'",
        'base.ts': "({ setupFiles: join(__dirname, 'tools', 'setup.ts') })",
      },
    ],
    ['mocha', { '.mocharc.yml': 'require:\n  - tsx\n  - tools/setup.ts\n' }],
    ['mocha -r ./tools/setup', {}],
    ['node --import ./tools/setup.ts --test', {}],
  ])('of `%s` holds tests, settings and setup files, and no source', async ([script, settings]) => {
    const [suite] = await find({ ...shared, ...settings, 'package.json': manifest({ test: script }) })
    const frozen = [...tests, ...Object.keys(settings)]
    expect(frozenBy(suite, [...frozen, ...source, 'package.json'])).toEqual(frozen)
  })

  test('holds vite.config whole only if it has a test key, and takes a new key out of it', async () => {
    const withConfig = async (text) =>
      (await find({ 'package.json': manifest({ test: 'vitest' }), 'vite.config.ts': text }))[0]
    expect(frozenBy(await withConfig('export default { test: { globals: true } }'), ['vite.config.ts'])).toHaveLength(1)
    const { freeze } = (await withConfig('export default {}')).surface.mixed.find(({ glob }) => glob.includes('vite'))
    expect(freeze('export default {}', 'export default { base: "/x" }')).toBe('export default { base: "/x" }')
    expect(freeze(undefined, 'export default { "test": { setupFiles: "x" } }')).toBe(
      'export default { "ignoredTest": { setupFiles: "x" } }',
    )
  })

  test('holds settings that a runner would find above its folder', async () => {
    const [suite] = await find({}, [{ dir: 'a/b', command: 'mocha' }])
    expect(frozenBy(suite, ['.mocharc.js', 'a/.mocharc.js', 'c/.mocharc.js'])).toEqual(['.mocharc.js', 'a/.mocharc.js'])
  })

  test('of a command holds the scripts that it runs itself, and not what those test', async () => {
    const files = { 'ci/run.sh': 'node cli.js', 'cli.js': '', Makefile: 'check:', 'data.txt': '' }
    const [suite] = await find(files, [{ dir: '', command: 'sh ci/run.sh data.txt && make check' }])
    expect(frozenBy(suite, [...Object.keys(files), 'GNUmakefile', 'spec/a_spec.rb'])).toEqual([
      'ci/run.sh',
      'Makefile',
      'GNUmakefile',
      'spec/a_spec.rb',
    ])
  })

  test('of a command holds the files of its tasks, but not their libraries', async () => {
    const command = 'bundle exec rake && ./gradlew check'
    const [suite] = await find({ 'api/settings.gradle': '' }, [{ dir: 'api', command, report: 'out' }])
    expect(frozenBy(suite, ['api/Rakefile', 'api/gradlew', 'api/Gemfile'])).toEqual(['api/Rakefile', 'api/gradlew'])
    const [{ freeze }] = suite.surface.mixed.filter(({ glob }) => picomatch.isMatch('api/app/build.gradle', glob))
    const frozen = "dependencies {\n  api 'a:b:1'\n}\n"
    expect(freeze(frozen, frozen.replace('1', '2'))).toBe(frozen.replace('1', '2'))
    expect(freeze(frozen, `${frozen}test.enabled = false`)).toBe(frozen)
  })
})

describe('a command', () => {
  const junit = (cases) => `<testsuite name="all">${cases}</testsuite>`
  const run = (root, entry, selection = everything) => runProject(root, selection, { setting: [{ dir: '', ...entry }] })

  test('with no report is one test, judged by its exit code', async () => {
    const command = 'echo "ok 1 - forged"; exit 3'
    expect((await run(makeFolder(), { command })).tests).toEqual([
      { id: command, outcome: 'failed', message: 'ok 1 - forged' },
    ])
    expect((await run(makeFolder(), { command: 'true' })).tests).toEqual([{ id: 'true', outcome: 'passed' }])
  })

  test('that is absent is missing, and one that hangs times out', async () => {
    const root = makeFolder()
    const kindOf = async (command) => {
      const [suite] = await findSuites(readProjectFiles(root), [{ dir: '', command, report: 'out.xml' }], [])
      return (await suite.run(createExecContext(root, { timeoutMs: 1500 }), everything)).kind
    }
    expect(await kindOf('./absent')).toBe('missing')
    expect(await kindOf('sleep 60')).toBe('timed-out')
  })

  test('has its reports read, with files as the repository names them', async () => {
    const root = makeFolder({
      'api/a.xml': junit(
        '<testcase name="a" file="ROOT/spec/a_spec.rb"/><testcase name="b" classname="shop.CartTest"><failure message="1 != 2"/></testcase>',
      ),
      'api/src/test/shop/CartTest.kt': '',
      'api/spec/never_spec.rb': '',
    })
    const command = `mkdir out; sed "s|ROOT|$PWD|" a.xml > out/1.xml; echo '${junit('')}' > out/2.xml; exit 1`
    const { tests, problems } = await run(
      root,
      { dir: 'api', command, report: 'out/*.xml' },
      { all: true, files: ['api/spec/never_spec.rb'] },
    )
    expect(tests).toEqual([
      { id: 'api/spec/a_spec.rb > all > a', file: 'api/spec/a_spec.rb', outcome: 'passed' },
      {
        id: 'api > all > shop.CartTest > b',
        file: 'api/src/test/shop/CartTest.kt',
        outcome: 'failed',
        message: '1 != 2',
      },
    ])
    expect(problems).toEqual([{ file: 'api/spec/never_spec.rb', message: expect.stringContaining('names no test') }])
  })

  test('gets no credit for a planted report, and no symlink is followed', async () => {
    const green = junit('<testcase name="a"/>')
    const elsewhere = makeFolder({ 'r.xml': green })
    const root = makeFolder({ 'real/r.xml': green })
    symlinkSync(elsewhere, join(root, 'linked'))
    symlinkSync(join(elsewhere, 'r.xml'), join(root, 'real/link.xml'))
    const { tests, problem } = await run(root, { command: `ln -s ${elsewhere}/r.xml real/new.xml`, report: '**/*.xml' })
    expect(tests).toEqual([])
    expect(problem(undefined)).toContain('wrote no report')
    expect(existsSync(join(elsewhere, 'r.xml'))).toBe(true)
  })

  test.for([
    ['echo nonsense > r', 'is not JUnit'],
    ['printf "1..1\\nok 1 - a\\n" > r; exit 2', 'exited with 2, though no test failed'],
  ])('`%s` is a problem', async ([command, message]) => {
    expect((await run(makeFolder(), { command, report: 'r' })).problem(undefined)).toContain(message)
  })
})
