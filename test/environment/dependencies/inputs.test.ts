import { expect, test } from 'vitest'
import { inputsKey } from '../../../src/environment/dependencies/inputs.js'

const paths = ['README.md', 'LICENSE', 'pyproject.toml', 'pkg/__init__.py', 'pkg/lexer.py', 'pkg/sql.py', 'api/a.proto']
const tree = new Map(paths.map((path) => [path, 'old']))
const editable = ['README.md', 'LICENSE', 'pkg/__init__.py']
const copied = [...editable, 'pkg/lexer.py', 'pkg/sql.py']

test.for([
  [editable, 'pkg/lexer.py', false],
  [editable, 'pkg/new.py', false],
  [editable, 'NOTES.md', false],
  [editable, 'docs/new.md', false],
  [editable, 'pkg/__init__.py', true],
  [editable, 'pyproject.toml', true],
  [copied, 'pkg/lexer.py', true],
  [copied, 'pkg/data/new.json', true],
  [copied, 'other/__init__.py', true],
  [['api/a.proto'], 'api/b.proto', true],
])('after setup read %j, writing %s calls for it again: %s', ([read, path, isNeeded]) => {
  expect(inputsKey(read, new Map([...tree, [path, 'new']])) !== inputsKey(read, tree)).toBe(isNeeded)
})
