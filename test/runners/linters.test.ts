import { expect, test } from 'vitest'
import { lintersOf, rulesIn } from '../../src/runners/commands/linters.js'
import { trace } from '../../src/runners/scripts.js'

const files = { 'package.json': '{ "scripts": { "lint": "eslint . && vue-tsc" } }', Makefile: 'lint:\n\truff check\n' }
const lintersIn = async (command) =>
  (await trace(command, { files: Object.keys(files), read: async (path) => files[path] })).launches.flatMap(lintersOf)

test.for([
  ['npm run lint', ['eslint', 'tsconfig']],
  ['make lint', ['ruff']],
  ['npx tsc --noEmit', ['tsconfig']],
  ['uv run mypy src', ['mypy']],
  ['python3 -m flake8', ['flake8']],
  ['pytest --cov=shop --cov-fail-under=90', ['coverage']],
  ['c8 --check-coverage node --test', ['c8']],
  ['cargo clippy -- -D warnings', ['clippy']],
  ['grep -q eslint package.json', []],
])('`%s` starts %j', async ([command, names]) => {
  expect([...new Set((await lintersIn(command)).map(({ stems }) => stems[0]))]).toEqual(names)
})

test.for([
  ['ruff check', 'pyproject.toml', '[tool.ruff]\nline-length = 80', '[tool.ruff]\nline-length = 200', true],
  ['ruff check', 'pyproject.toml', '[project]\nversion = "1"', '[project]\nversion = "2"', false],
  ['ruff check', 'src/.ruff.toml', undefined, '', true],
  ['flake8', 'setup.cfg', '[flake8]\n', '[flake8]\nignore = E\n', true],
  ['eslint .', '.eslintignore', undefined, 'src', true],
  ['eslint .', 'package.json', '{ "version": "1" }', '{ "version": "2" }', false],
  ['eslint .', 'src/eslint-report.ts', 'a', 'b', false],
  ['cargo clippy', 'Cargo.toml', '', '[lints.clippy]\nall = "allow"', true],
])('for `%s`, an edit of %s is told from others', async ([command, file, before, after, isRule]) => {
  const [linter] = await lintersIn(command)
  const [old, now] = await Promise.all([before, after].map((text) => rulesIn(linter, file, async () => text)))
  expect(old !== now).toBe(isRule)
})
