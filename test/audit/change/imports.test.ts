import { expect, test } from 'vitest'
import { ImportGraph } from '../../../src/audit/change/imports.js'

test('`from . import` and `from .. import` load the package where they point', async () => {
  const texts = {
    'top/__init__.py': '',
    'top/sub/__init__.py': '',
    'top/sub/a.py': 'from . import X',
    'top/sub/b.py': 'from .. import X',
  }
  const files = Object.keys(texts)
  const imports = await ImportGraph.build({ files, read: async (file) => texts[file] }, files)
  expect(await imports.findLoadedFiles(['top/sub/a.py'])).toEqual(['top/sub/a.py', 'top/sub/__init__.py'])
  expect(await imports.findLoadedFiles(['top/sub/b.py'])).toEqual(['top/sub/b.py', 'top/__init__.py'])
})
