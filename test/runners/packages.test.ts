import { expect, test } from 'vitest'
import { detectSettings } from '../../src/runners/detect-settings.js'
import { findEnclosingPackage } from '../../src/runners/packages.js'
import { runsOnlyLinters } from '../../src/runners/suites/linters.js'

const view = (files) => ({ files: Object.keys(files), read: async (path) => files[path] })
const detect = (files, dir, ignored = []) => detectSettings(view(files), ignored, () => true, dir)
const app = (more = {}) =>
  JSON.stringify({
    scripts: { test: 'vitest run', lint: 'eslint', build: 'tsc' },
    devDependencies: { vitest: '4' },
    ...more,
  })
const separate = {
  'package.json': '{}',
  'apps/a/package.json': app(),
  'apps/a/yarn.lock': '',
  'apps/b/package.json': app(),
  'apps/b/package-lock.json': '',
  'docs/requirements.txt': 'sphinx',
  'docs/package.json': '{}',
  'docs/package-lock.json': '',
}

test('takes one of several applications, with only the local settings that it can see', async () => {
  const { settings, applications } = await detect(separate, 'apps/a', ['.env', 'apps/a/.env', 'apps/b/.env'])
  expect(settings).toMatchObject({
    setup: ['(cd apps/a && yarn install --frozen-lockfile)'],
    build: ['(cd apps/a && yarn run build)'],
    suite: [{ dir: 'apps/a' }],
    always: ['(cd apps/a && yarn run lint)'],
    copy: ['.env', 'apps/a/.env'],
  })
  expect(applications).toEqual([])
  expect((await detect(separate, '')).applications).toEqual(['apps/a', 'apps/b'])
})

test.for([
  ['pnpm', { 'package.json': app(), 'pnpm-lock.yaml': '', 'pnpm-workspace.yaml': 'packages: ["apps/*", "./libs/*/"]' }],
  ['npm', { 'package.json': app({ workspaces: ['apps/*', 'libs/*'] }), 'package-lock.json': '' }],
  ['yarn', { 'package.json': app({ workspaces: { packages: ['apps/**', 'libs/**'] } }), 'yarn.lock': '' }],
  ['bun', { 'package.json': app({ workspaces: ['apps/web', 'libs/*'] }), 'bun.lock': '' }],
])(
  'installs a member of a %s workspace at its top, and builds and tests what it depends on',
  async ([manager, top]) => {
    const files = {
      ...top,
      'apps/web/package.json': app({ dependencies: { ui: '*' } }),
      'libs/ui/package.json': app({ name: 'ui', dependencies: { core: '*' } }),
      'libs/core/package.json': app({ name: 'core' }),
      'libs/other/package.json': app({ name: 'other' }),
    }
    expect((await detect(files, 'apps/web')).settings).toMatchObject({
      setup: [expect.stringMatching(new RegExp(`^${manager} (install|ci)`))],
      build: ['libs/core', 'libs/ui', 'apps/web'].map((dir) => `(cd ${dir} && ${manager} run build)`),
      suite: ['apps/web', 'libs/core', 'libs/ui'].map((dir) => ({ dir })),
      always: [`(cd apps/web && ${manager} run lint)`],
    })
  },
)

test('installs a package that its workspace excludes by itself', async () => {
  const files = { 'package.json': app({ workspaces: ['apps/*', '!apps/old'] }), 'apps/old/package.json': app() }
  expect((await detect(files, 'apps/old')).settings.setup).toEqual(['(cd apps/old && npm install --no-package-lock)'])
})

test('guards a package that has no tests with those of the folder above', async () => {
  const files = { 'package.json': app({ workspaces: ['ui'] }), 'package-lock.json': '', 'ui/package.json': '{}' }
  const { settings, runners } = await detect(files, 'ui')
  expect([settings.setup, runners]).toEqual([['npm ci'], ['Vitest']])
})

test('fetches a crate’s dependencies at the top, and tests a Maven module with its siblings', async () => {
  const crates = { 'Cargo.toml': '[workspace]\nmembers = ["a"]', 'Cargo.lock': '', 'a/Cargo.toml': '[package]' }
  expect((await detect(crates, 'a')).settings).toMatchObject({ setup: ['cargo fetch'], suite: [{ dir: 'a' }] })
  const modules = { 'pom.xml': '<modules><module>a</module></modules>', 'a/pom.xml': '' }
  expect((await detect(modules, 'a')).settings).toEqual((await detect(modules, '')).settings)
})

test.for([
  ['apps/a', 'apps/a'],
  ['apps/a/src/deep', 'apps/a'],
  ['apps/a/.kiro/specs/x', 'apps/a'],
  ['apps', ''],
  ['docs', ''],
  ['docs/plans', ''],
  ['.kiro/specs/x', ''],
])('someone in %s is in the package "%s"', async ([cwd, dir]) => {
  expect(await findEnclosingPackage(view(separate), cwd)).toBe(dir)
})

test.for([
  ['npm run lint', true],
  ['(cd api && python -m mypy .) && bundle exec rubocop && go vet ./... && vendor/bin/phpstan', true],
  ['./check.sh', false],
  ['test -f done.txt', false],
  ['npm run lint && test -f done.txt', false],
  ['npm test', false],
] as const)('whether `%s` may keep its old errors: %s', async ([command, isExcused]) => {
  expect(await runsOnlyLinters(command, view({ 'package.json': app() }))).toBe(isExcused)
})
