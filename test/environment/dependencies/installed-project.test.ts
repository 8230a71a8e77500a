import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findInstalledProject } from '../../../src/environment/dependencies/installed-project.js'
import { makeFolder, writeFiles } from '../../support/files.js'

const paths = ['code/py/shop/__init__.py', 'code/py/shop/cart.py', 'lib/__init__.py']
const built = (module, from = 'ROOT') => ({
  'a.dist-info/direct_url.json': `{"url":"file://${from}","dir_info":{}}`,
  'a.dist-info/RECORD': `${module}/__init__.py,,\n${module}/cart.py,,\n`,
})
const found = { sourceRoots: ['code/py'] }

test.each([
  ['a path file', { 'shop.pth': 'ROOT/code/py\n/elsewhere\nROOT/.venv/src/other\n' }, found],
  [
    'a hook of setuptools',
    { '__editable___a_finder.py': "MAPPING: dict[str, str] = {'shop': 'ROOT/code/py/shop'}" },
    found,
  ],
  ['a hook of Hatch', { '_editable_impl_a.py': "F.map_module('shop', 'ROOT/code/py/shop/__init__.py')" }, found],
  ['a hook that renames', { '__editable___a_finder.py': "MAPPING = {'till': 'ROOT/lib'}" }, { hasRenames: true }],
  ['a built copy', built('shop'), found],
  ['a built copy under another name', built('till'), { staleCopies: ['till'] }],
  ['nothing that was built from an ignored folder', built('till', 'ROOT/downloads/till'), {}],
])('the user’s virtualenv tells where the project is imported from, by %s', (_, files, expected) => {
  const root = makeFolder({})
  const site = join(root, '.venv/lib/python3.12/site-packages')
  for (const [name, text] of Object.entries(files)) writeFiles(site, { [name]: text.replaceAll('ROOT', root) })
  const nothing = { sourceRoots: [], hasRenames: false, staleCopies: [] }
  expect(findInstalledProject(root, join(root, '.venv'), paths)).toEqual({ ...nothing, ...expected })
})
