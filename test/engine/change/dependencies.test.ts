import { expect, test } from 'vitest'
import { compareDependencies, describeDependency, isLockFile } from '../../../src/engine/change/dependencies.js'

const pom = (version, more = '') =>
  `<project><properties><v>${version}</v></properties><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>\${v}</version></dependency>${more}</dependencies></project>`

test.for([
  [
    'apps/web/package.json',
    '{"dependencies":{"a":"^1","gone":"2"},"devDependencies":{"moved":"1"}}',
    '{"dependencies":{"a":"^2","moved":"1"},"devDependencies":{"new":"3"}}',
    ['changed a from ^1 to ^2', 'added new 3', 'removed gone 2'],
  ],
  [
    'pyproject.toml',
    '[project]\ndependencies = ["Foo_Bar>=1"]',
    '[project]\ndependencies = ["foo-bar>=1", "httpx"]\n[dependency-groups]\ndev = ["pytest<9", { include-group = "x" }]\n[tool.poetry.group.docs.dependencies]\nmkdocs = { version = "^1" }',
    ['added httpx', 'added pytest <9', 'added mkdocs ^1'],
  ],
  [
    'requirements/dev.txt',
    'a==1\n',
    '-r base.txt\n# b==1\na==2 \\\n  --hash=sha256:00\n-e git+https://example.invalid/c.git\n',
    ['changed a from ==1 to ==2', 'added git+https://example.invalid/c.git'],
  ],
  [
    'go.mod',
    'module m\nrequire x.io/a v1.0.0\n',
    'module m\nrequire (\n\tx.io/a v1.0.0\n\tx.io/b v0.2.0\n\tx.io/c v1.0.0 // indirect\n)\n',
    ['added x.io/b v0.2.0', 'added x.io/c v1.0.0'],
  ],
  [
    'Cargo.toml',
    '[dependencies]\nserde = "1"',
    '[dependencies]\nserde = { version = "1", features = ["derive"] }\n[target."cfg(unix)".dependencies]\nlibc = "0.2"',
    ['added libc 0.2'],
  ],
  ['pom.xml', pom(1), pom(2, '<!-- <dependency><groupId>x</groupId></dependency> -->'), ['changed g:a from 1 to 2']],
])('the changed dependencies of %s are found', ([path, before, after, expected]) => {
  expect(compareDependencies(path, before, after).map(describeDependency)).toEqual(expected)
})

test('lock files are known by name', () => {
  const locks = ['a/package-lock.json', 'pnpm-lock.yaml', 'uv.lock', 'go.sum', 'bun.lockb']
  expect([...locks, 'clock.json', 'src/lock.ts'].filter(isLockFile)).toEqual(locks)
})
