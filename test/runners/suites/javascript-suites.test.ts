import picomatch from 'picomatch'
import { describe, expect, test } from 'vitest'
import { detectSettings } from '../../../src/runners/detect-settings.js'
import { findSuites } from '../../../src/runners/suites/find-suites.js'

const manifest = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest })
const projectOf = (files) => ({ files: Object.keys(files), read: async (path) => files[path] })
const find = (files, setting = undefined, checks = []) => findSuites(projectOf(files), setting, checks)
const labels = (suites) => suites.map(({ name, dir }) => (dir ? `${name} in ${dir}` : name))
const frozenBy = ({ surface }, paths) =>
  paths.filter((path) => picomatch.isMatch(path, [...surface.tests, ...surface.settings], { dot: true }))
const settingsOf = async (files, missing = []) =>
  (await detectSettings(projectOf(files), [], (program) => !missing.includes(program))).settings

describe('Bun', () => {
  test.for([
    [{ 'package.json': manifest({ test: 'bun --env-file=.env.test test src' }) }],
    [{ 'a.test.ts': "import { test } from 'bun:test'" }],
    [{ 'bun.lockb': '', 'a.test.ts': "test('a', () => {})" }],
  ])('is detected in %j', async ([files]) => expect(labels(await find(files))).toEqual(['Bun']))

  test('has its preloads and the test keys of bunfig.toml frozen', async () => {
    const before = '[test]\npreload = ["./src/dom.ts"]\n'
    const files = { 'package.json': manifest({ test: 'bun test' }), 'bunfig.toml': before, 'src/dom.ts': '' }
    const [suite] = await find(files)
    expect(frozenBy(suite, ['src/dom.ts', 'src/cart.ts'])).toEqual(['src/dom.ts'])
    const { freeze } = suite.surface.mixed.find(({ glob }) => glob === 'bunfig.toml')
    expect(freeze(before, `${before}[install]\nexact = true\n`)).toContain('exact')
    expect(freeze(before, '[test]\npreload = ["./mine.ts"]')).not.toContain('mine')
  })
})

describe('Playwright', () => {
  const app = {
    'package.json': manifest({ test: 'vitest' }),
    'playwright.config.ts': "export default { testDir: './browser', globalSetup: require.resolve('./start') }",
    'start.ts': '',
    'server.ts': '',
    'browser/fixtures.ts': "import { test as base } from '@playwright/test'",
    'browser/cart.spec.ts': "import { test } from './fixtures'",
    'src/cart.spec.ts': "import { test } from 'vitest'",
    'src/cart.ts': '',
  }

  test('runs beside the unit tests, unless the plan names a command', async () => {
    const suites = await find(app)
    expect(labels(suites)).toEqual(['Vitest', 'Playwright'])
    expect(labels(suites.filter(({ mayBeLeftOut }) => mayBeLeftOut))).toEqual(['Playwright'])
    expect(await find(app, [{ dir: '', command: 'npx playwright test' }])).toMatchObject([{ name: 'Playwright' }])
    expect(labels(await find(app, [{ dir: '', command: 'npm test' }]))).toEqual(['Vitest'])
    const reversed = { ...app, 'package.json': manifest({ test: 'playwright test' }) }
    expect(labels(await find(reversed))).toEqual(['Playwright', 'Vitest'])
  })

  test.for([
    ['browser/cart.spec.ts', 'Playwright'],
    ['browser/admin/new.spec.ts', 'Playwright'],
    ['src/cart.spec.ts', 'Vitest'],
    ['src/new.spec.ts', 'Vitest'],
    ['checks/page.ts', 'Playwright'],
    ['browser/unit.test.ts', 'Vitest'],
  ])('shares the files with them: %s goes to %s', async ([file, name]) => {
    const checks = { 'checks/page.ts': "import { test } from '../browser/fixtures'", 'browser/unit.test.ts': "it('a')" }
    const suites = await find({ ...app, ...checks }, undefined, Object.keys(checks))
    expect(labels(suites.filter((suite) => suite.canRun(file)))).toEqual([name])
  })

  test('has its settings, fixtures and snapshots frozen, but not the app', async () => {
    const frozen = ['playwright.config.ts', 'start.ts', 'browser/fixtures.ts', 'browser/cart.spec.ts-snapshots/a.png']
    expect(frozenBy((await find(app))[1], [...frozen, 'server.ts', 'src/cart.ts'])).toEqual(frozen)
  })

  test('at the top of a workspace leaves the packages their suites', async () => {
    const top = { 'package.json': manifest({}, { workspaces: ['web'] }), 'playwright.config.ts': '' }
    const { suite } = await settingsOf({ ...top, 'web/package.json': manifest({ test: 'jest' }) })
    expect(suite).toEqual([{ dir: '.' }, { dir: 'web' }])
  })
})

describe('a workspace', () => {
  const workspace = (script, more = {}) => ({
    'package.json': manifest({ test: script, build: 'tsc -b' }),
    'pnpm-workspace.yaml': 'packages: [apps/*, libs/*]',
    'apps/web/package.json': manifest({ test: 'vitest' }, { name: '@shop/web', dependencies: { money: '*' } }),
    'libs/money/package.json': manifest({ test: 'jest', build: 'tsc' }, { name: 'money' }),
    'libs/types/package.json': manifest({ test: 'echo "no tests" && exit 0' }),
    'examples/one/package.json': manifest({ test: 'mocha' }),
    ...more,
  })
  const [web, money] = ['Vitest in apps/web', 'Jest in libs/money']

  test.for([
    ['pnpm -r test', [web, money]],
    ['npm test --workspaces --if-present', [web, money]],
    ['yarn workspaces foreach -A --exclude money run test', [web]],
    ["bun --filter '*' test", [web, money]],
    ['pnpm turbo run test --concurrency 2', [web, money]],
    ['turbo test --filter web', [web]],
    ["pnpm --filter './libs/*' test", [money]],
    ['lerna run test --ignore money', [web]],
    ['nx run-many -t test', [web, money]],
    ['nx test money', [money]],
    ["pnpm --filter '...[main]' test", ['npm test']],
  ])('whose test script is `%s` has the suites %j', async ([script, suites]) => {
    expect(labels(await find(workspace(script)))).toEqual(suites)
  })

  test('stays one test if a package has an unknown runner', async () => {
    const files = workspace('pnpm -r test', { 'libs/old/package.json': manifest({ test: 'ava' }) })
    expect(labels(await find(files))).toEqual(['npm test'])
  })

  test('has the projects of Nx that have no script', async () => {
    const files = workspace('nx affected --target=test', { 'api/project.json': '{}', 'api/jest.config.ts': '' })
    expect(labels(await find(files))).toEqual([web, money, 'Jest in api'])
  })

  test('has no `always` command that rewrites files in one of its packages', async () => {
    const files = workspace('', {
      'package.json': manifest({ lint: 'pnpm -r lint', typecheck: 'pnpm -r typecheck' }),
      'apps/web/package.json': manifest({ lint: 'biome check --write', typecheck: 'tsc' }),
    })
    expect((await settingsOf(files)).always).toEqual(['pnpm run typecheck'])
  })

  test('builds first what the tests depend on', async () => {
    const partsOf = async (files) => (await find(files)).map(({ parts }) => parts.map(({ command }) => command))
    const turbo = { 'turbo.json': JSON.stringify({ tasks: { test: { dependsOn: ['^build'] } } }) }
    expect(await partsOf(workspace('turbo test', turbo))).toEqual([['turbo run build --filter\\=money'], []])
    expect(await partsOf(workspace('pnpm build && pnpm -r test'))).toEqual([['tsc -b'], ['tsc -b']])
  })
})

test.for([
  [{ 'bun.lockb': '' }, 'bun', 'npx --yes bun@1 install --frozen-lockfile', 'npm run lint'],
  [{ '.bun-version': '' }, 'bun', 'npx --yes bun@1 install', 'npm run lint'],
  [{ 'yarn.lock': '' }, 'yarn', 'npx --yes yarn@1 install --frozen-lockfile', 'npm run lint'],
  [
    { 'pnpm-lock.yaml': "lockfileVersion: '6.0'" },
    'pnpm',
    'npx --yes pnpm@8 install --frozen-lockfile',
    'npm run lint',
  ],
  [
    { 'yarn.lock': '__metadata:\n' },
    'yarn',
    'npx --yes -p @yarnpkg/cli-dist@4 yarn install --immutable',
    'npm exec --no -- yarn run lint',
  ],
])('with %j and no %s, scripts that call it still run', async ([files, manager, install, lint]) => {
  const scripts = { lint: `${manager} run style`, style: 'eslint' }
  const { setup, always } = await settingsOf({ 'package.json': manifest(scripts), ...files }, [manager])
  expect(setup[0].split(' && ').slice(0, 2)).toEqual([install, expect.stringContaining('node_modules/.tools')])
  expect(always).toEqual([lint])
})
