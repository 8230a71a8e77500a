import { expect, test } from 'vitest'
import { detectSettings } from '../../src/runners/detect-settings.js'

async function detect(files, { ignored = [], missing = [] } = {}) {
  const project = { files: Object.keys(files), read: async (path) => files[path] }
  return (await detectSettings(project, ignored, (program) => !missing.includes(program))).settings
}
const manifest = (scripts, more = {}) => JSON.stringify({ scripts, devDependencies: { vitest: '4' }, ...more })

test.for([
  [{ 'package-lock.json': '' }, 'npm ci'],
  [{}, 'npm install --no-package-lock'],
  [{ 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile'],
  [{ 'yarn.lock': '' }, 'yarn install --frozen-lockfile'],
  [{ 'yarn.lock': '', '.yarnrc.yml': '' }, 'yarn install --immutable'],
  [{ 'bun.lock': '' }, 'bun install --frozen-lockfile'],
])('installs %j with %s', async ([files, setup]) => {
  expect((await detect({ 'package.json': manifest({}), ...files })).setup).toEqual([setup])
})

test('takes the scripts that only check, and local settings', async () => {
  const scripts = {
    build: 'tsc',
    lint: 'npm run es',
    es: 'eslint --fix',
    typecheck: 'tsc --noEmit',
    test: 'vitest run',
  }
  const ignored = ['.env', 'api/.env.local', '.env.production', 'debug.log']
  expect(await detect({ 'package.json': manifest(scripts) }, { ignored })).toMatchObject({
    build: ['npm run build'],
    always: ['npm run typecheck'],
    copy: ['.env', 'api/.env.local'],
    suite: [],
  })
})

test('fetches a missing package manager for the setup, and keeps it for the scripts that need it', async () => {
  const scripts = { lint: 'eslint', test: 'pnpm lint && vitest run' }
  const files = { 'package.json': manifest(scripts, { packageManager: 'pnpm@9.1.0' }), 'pnpm-lock.yaml': '' }
  expect(await detect(files, { missing: ['pnpm'] })).toMatchObject({
    setup: [
      'npx --yes pnpm@9.1.0 install --frozen-lockfile && npm install --global --prefix node_modules/.tools pnpm@9.1.0 && (mkdir -p node_modules/.bin && cd node_modules/.bin && ln -sf ../.tools/bin/* .)',
    ],
    always: ['npm run lint'],
  })
})

test('takes from Python’s CI only the linters that the setup installs', async () => {
  const files = {
    'pyproject.toml': '[build-system]\n[dependency-groups]\ndev = ["pytest>=8", "ruff", "sphinx"]',
    'uv.lock': '[[package]]\nname = "ruff"\nversion = "0.9.1"',
    'tests/test_a.py': 'def test_a(): pass',
    '.github/workflows/ci.yml':
      'jobs:\n  lint:\n    steps:\n    - run: uv run --group dev ruff check shop/\n    - run: mypy shop',
  }
  expect(await detect(files, { missing: ['uv'] })).toMatchObject({
    setup: [expect.stringMatching(/pip install -q uv && \S+\/bin\/uv sync --frozen$/)],
    always: ['ruff check shop/'],
  })
  expect((await detect(files)).setup).toEqual(['uv sync --frozen'])
  const { 'uv.lock': _, ...unlocked } = files
  expect((await detect(unlocked)).setup).toEqual(["pip install -e . 'pytest>=8' ruff"])
})

test('finds the suites of a monorepo, and installs a workspace once', async () => {
  const tested = manifest({ test: 'vitest run' })
  const files = {
    'package.json': JSON.stringify({ workspaces: ['packages/*'] }),
    'package-lock.json': '',
    'packages/cart/package.json': tested,
    'packages/types/package.json': '{}',
    'examples/one/package.json': tested,
    'api/go.mod': 'module api',
    'api/a_test.go': 'package api',
  }
  expect(await detect(files)).toMatchObject({
    setup: ['npm ci', '(cd api && go mod download)'],
    suite: [{ dir: 'packages/cart' }, { dir: 'api' }],
    always: [],
  })
})
