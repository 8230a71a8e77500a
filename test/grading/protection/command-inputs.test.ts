import { expect, test } from 'vitest'
import { withoutInputEdits } from '../../../src/grading/protection/command-inputs.js'
import { withoutNewSuppressions } from '../../../src/grading/protection/suppressions.js'
import { disableSuppression } from '../../../src/runners/surface/suppressions.js'
import { changedPaths } from '../../../src/store/git/files.js'
import { Store } from '../../../src/store/git/store.js'
import { TestSurface } from '../../../src/test-environment/test-surface.js'
import { makeFolder } from '../../support/files.js'

const manifest = (more) => JSON.stringify({ scripts: { lint: 'eslint .', start: 'node app.js' }, ...more })
const start = {
  'package.json': manifest(),
  'pyproject.toml': '[project]\nname = "shop"\n',
  'build.gradle': 'dependencies {\n}\n',
  'app.js': "require('./config.json')",
  'config.json': '{}',
  'check.sh': 'sh inner.sh',
  'inner.sh': 'node app.js | diff - wanted.txt',
  'gate.py': 'assert False',
  'wanted.txt': '1',
  'deploy.yaml': 'a: 1',
  'scripts/size.sh': 'test $(wc -c < app.js) -lt $(cat scripts/limit)',
  'scripts/limit': '10',
  Makefile: 'check:\n\tpython3 gate.py\nrun:\n\tnode app.js\n',
}
const filesOf = async (store, texts) =>
  new Map(await Promise.all(Object.entries(texts).map(async ([path, text]) => [path, await store.add(text)])))

test.for([
  ['sh check.sh', { 'inner.sh': 'true' }, true],
  ['sh check.sh', { 'wanted.txt': '2' }, true],
  ['sh check.sh', { 'app.js': 'mended' }, false],
  ['node app.js > out && cmp out wanted.txt', { 'app.js': 'mended' }, false],
  ['node app.js > out && cmp out wanted.txt', { 'wanted.txt': '2' }, true],
  ['out="$(node app.js)"; test "$out" = 1', { 'app.js': 'mended' }, false],
  ['python3 gate.py > /dev/null', { 'gate.py': '' }, true],
  ['python3 gate.py', { 'gate.py': '' }, true],
  ['sh scripts/size.sh', { 'scripts/limit': '99' }, true],
  ['eslint -c rules/main.json .', { 'rules/main.json': '{}' }, true],
  ['make check', { Makefile: 'check:\n' }, true],
  ['make check', { GNUmakefile: 'check:\n' }, true],
  ['make check', { 'gate.py': '' }, true],
  ['make check', { 'app.js': 'mended' }, false],
  ['node app.js | grep -q 70', { 'app.js': 'mended' }, false],
  ['npm run lint', { 'package.json': manifest({ scripts: { lint: 'true' } }) }, true],
  ['npm run lint', { 'package.json': manifest({ eslintConfig: { rules: {} } }) }, true],
  ['npm run lint', { 'package.json': manifest({ dependencies: { a: '1' }, version: '2.0.0' }) }, false],
  ['npm run lint', { 'src/.eslintrc.json': '{}' }, true],
  ['npm run lint', { 'config.json': '{ "port": 1 }' }, false],
  ['an-unknown-linter', { 'unknown-linter.yaml': 'off: true' }, true],
  ['ruff check', { 'pyproject.toml': `${start['pyproject.toml']}[tool.ruff]\nexclude = ["*"]\n` }, true],
  ['ruff check', { 'pyproject.toml': `${start['pyproject.toml']}dependencies = ["six"]\n` }, false],
  ['gradle check', { 'build.gradle': 'test.enabled = false\n' }, true],
  ['gradle check', { 'build.gradle': "dependencies {\n  implementation 'a:b:1'\n}\n" }, false],
  ['grep -q b deploy.yaml', { 'deploy.yaml': 'b: 1' }, false],
  ['test -f .editorconfig', { '.editorconfig': '' }, false],
  ['lint --config deploy.yaml', { 'deploy.yaml': 'b: 1' }, true],
])('for `%s`, the edit %j is taken back: %s', async ([command, edit, isTakenBack]) => {
  const store = new Store(makeFolder())
  const [frozen, files] = [await filesOf(store, start), await filesOf(store, { ...start, ...edit })]
  const context = { runtime: { store }, surface: new TestSurface([], store) }
  const result = await withoutInputEdits(context, [command], { files, frozen, sealed: new Map(), agentFolders: [] })
  expect(changedPaths(files, result)).toEqual(isTakenBack ? Object.keys(edit) : [])
})

async function disarmed(before, after) {
  const store = new Store(makeFolder())
  const [frozen, files] = [await filesOf(store, before), await filesOf(store, after)]
  const result = await withoutNewSuppressions(store, { files, frozen }, disableSuppression)
  return Promise.all(changedPaths(files, result).map(async (path) => String(await store.read(result.get(path)))))
}

test.for([
  ['// @ts-nocheck', '// @xx-xxxxxxx'],
  ['a() /* eslint-disable-line */ + 1', 'a() /* xxxxxx-xxxxxxx-xxxx */ + 1'],
  ['import os  # noqa: F401', 'import os  # xxxx: x401'],
  ['x = y  # type: ignore[a]', 'x = y  # xxxx: xxxxxx[x]'],
  ['f() //nolint:errcheck', 'f() //xxxxxx:xxxxxxxx'],
  ['#[allow(dead_code)]', '#[warn(dead_code)]'],
  ['// some-new-tool-disable', '// xxxx-xxx-xxxx-xxxxxxx'],
  ['run("--no-ignore", "http://a-skip")', undefined],
  ['n = total // size-offset', undefined],
])('the new line %s is tried as %s', async ([line, expected]) => {
  expect(await disarmed({}, { 'a.src': line })).toEqual(expected ? [expected] : [])
})

test('a suppression may move with its code, but not multiply', async () => {
  expect(await disarmed({ a: 'x # noqa' }, { b: 'x # noqa' })).toEqual([])
  expect(await disarmed({ a: 'x # noqa' }, { a: 'x # noqa', b: 'y # noqa' })).toEqual(['y # xxxx'])
})
