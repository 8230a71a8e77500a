import { readdirSync, rmSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { canPlaceSibling, copySiblings } from '../../../src/environment/dependencies/copy-siblings.js'
import { findSiblings } from '../../../src/environment/dependencies/find-siblings.js'
import { makeFolder } from '../../support/files.js'

function find(manifests, files = {}, settings = {}) {
  const top = makeFolder({
    'package.json': '{}',
    'shop/api/x': '',
    'rates/package.json': '{}',
    'notes/a': '',
    ...files,
  })
  const declarations = { manifests: new Map<string, string>(Object.entries(manifests)), env: {}, ...settings }
  return findSiblings(join(top, 'shop'), declarations, [join(top, 'shop'), join(top, 'rates/checks')])
}
const paths = (siblings) => siblings.map(({ path }) => path)

test.each([
  ['package.json', '{"dependencies":{"rates":"file:../rates"}}'],
  ['web/package.json', '{"dependencies":{"rates":"link:../../rates"}}'],
  ['requirements.txt', 'flask\r\n-e ../rates[fast]\r\n'],
  ['requirements.txt', '../rates  # ours\n'],
  ['pyproject.toml', '[tool.uv.sources]\nrates = { path = "../rates", editable = true }'],
  ['go.mod', 'replace example.invalid/rates => ../rates // ours\n'],
  ['go.work', 'use (\n\t.\n\t../rates\n)\n'],
  ['Cargo.toml', "rates = { path = '../rates/' }"],
])('%s declares a package beside the project: %j', (path, text) => {
  expect(paths(find({ [path]: text }))).toEqual(['../rates'])
})

test.each(['"cd ../rates && make"', '"file:.."', '"file:../"', '"../notes"', '"../shop/api"'])(
  '%s shows nothing',
  (value) => {
    expect(find({ 'package.json': `{"a":${value}}` })).toEqual([])
  },
)

test('setup names packages, and a variable any folder but one around the project', () => {
  const other = { 'api/go.mod': '' }
  expect(paths(find({}, other, { setup: 'pip install -e ../rates ../notes; cd web; cd ../api' }))).toEqual(['../rates'])
  expect(paths(find({}, {}, { env: { A: '../notes', B: '../.' } }))).toEqual(['../notes'])
  expect(find({}, other, { env: { OF_THE_PROJECT: '../api' } })).toEqual([])
})

test('a copy does without a huge file unless a variable asks for it, and without one that has gone since', () => {
  const top = makeFolder({ 'shop/a': '', 'rates/package.json': '{}', 'rates/dump.sql': '', 'rates/old.js': '' })
  const root = join(top, 'shop')
  truncateSync(join(top, 'rates/dump.sql'), 200_000_000)
  const findWith = (env) => findSiblings(root, { manifests: new Map([['package.json', '"file:../rates"']]), env }, [])
  expect(findWith({ DATA: '../rates' })[0].entries).toContain('dump.sql')
  const siblings = findWith({})
  rmSync(join(top, 'rates/old.js'))
  copySiblings({ root, siblings, env: {}, copies: [], sealed: [] }, join(top, 'tree/shop'))
  expect(readdirSync(join(top, 'tree/rates'))).toEqual(['package.json'])
})

test('a package comes with those that it needs, and without secrets, sealed files, history or caches', () => {
  const left = ['.env', 'deploy/id_rsa', '.git/HEAD', '.tieoff/checks/a', 'checks/a', 'target/CACHEDIR.TAG']
  const [rates, units] = find(
    { 'package.json': '"file:../rates"' },
    {
      ...Object.fromEntries([...left, 'dist/a.js', 'node_modules/b/c.js'].map((path) => [`rates/${path}`, 'x'])),
      'rates/package.json': '"file:../units"',
      'units/package.json': '{}',
    },
  )
  expect(rates.entries.sort()).toEqual(['', 'deploy', 'dist', 'dist/a.js', 'node_modules', 'package.json'])
  expect(units.path).toBe('../units')
})

test('a copy never takes the place of tieoff’s own folders', () => {
  expect(['../services', '../../libs/a', '../../services/a', '../../../a'].filter(canPlaceSibling)).toEqual([
    '../services',
    '../../libs/a',
  ])
})
