import { expect, test } from 'vitest'
import { findImporters } from '../../../src/grading/imports/importers.js'

const tsconfig = '{ /* aliases */ "compilerOptions": { "paths": { "@app/*": ["./src/*"], }, }, }'
const workspace = { 'packages/util/package.json': '{ "name": "@shop/util", "main": "lib/main.js" }' }

// The importer, its text, a candidate, whether that is imported, and the project's other files.
test.each([
  ['cli.js', "require('./src/lib/money')", 'src/lib/money.js', true],
  ['cli.js', "require(path.join(__dirname, 'lib', 'money.js'))", 'lib/money.js', true],
  ['src/a.ts', "export { b } from './lib/b.js'", 'src/lib/b.ts', true],
  ['src/a.ts', "const q = /'/; await import('../lib')", 'lib/index.ts', true],
  ['src/a.ts', "import b from '@/lib/b'", 'src/lib/b.tsx', true],
  ['src/a.ts', "import b from '@app/lib/b'", 'src/lib/b.ts', true, { 'tsconfig.json': tsconfig }],
  ['a.js', "import '#lib/b'", 'lib/b.js', true, { 'package.json': '{ "imports": { "#lib/*": "./lib/*.js" } }' }],
  ['a.js', "import u from '@shop/util'", 'packages/util/lib/main.js', true, workspace],
  ['a.js', "// require('./b')\nconst s = \"require('./b')\"", 'b.js', false],
  ['a.js', "require('b')", 'b.js', false],
  ['a.ts', "import './b.js'", 'b.js', false, { 'b.ts': '' }],
  ['app/main.py', 'from app.lib import (\n  money as m,\n)', 'app/lib/money.py', true],
  ['app/sub/main.py', 'from ..lib.money import cents', 'app/lib/__init__.py', true],
  ['main.py', 'import os, shop.money', 'src/shop/money.py', true],
  ['main.py', '"""\nimport money\n"""\n# import money', 'money.py', false],
  ['app/main.py', 'import json', 'app/json.py', false, { 'app/__init__.py': '' }],
  ['main.go', 'import (\n m "x.io/shop/lib"\n)', 'lib/money.go', true, { 'go.mod': 'module x.io/shop' }],
  ['main.go', 'import "x.io/shop/lib"', 'lib/money_test.go', false, { 'go.mod': 'module x.io/shop' }],
  ['web/web.go', '//go:embed static\nvar files embed.FS', 'web/static/app.css', true],
  ['src/lib.rs', "fn f<'a>() {}\npub mod build;", 'src/build/mod.rs', true],
  ['src/shop.rs', 'const A: &str = include_str!("../data/a.txt");', 'data/a.txt', true],
  ['src/lib.rs', '// mod build;', 'src/build.rs', false],
  ['src/main/java/a/App.java', 'import a.build.Plan;', 'src/main/java/a/build/Plan.java', true],
  ['src/main/java/a/App.java', 'package a; class App {}', 'src/main/java/a/AppTest.java', false],
  ['src/a.c', '#include "lib/b.h"', 'include/lib/b.h', true],
  ['bin/a.rb', "require_relative '../lib/b'", 'lib/b.rb', true],
  ['a.sh', '. "$(dirname "$0")/lib/b.sh"', 'lib/b.sh', true],
  ['index.html', '<script src="/lib/b.js"></script>', 'lib/b.js', true],
  ['README.md', "require('./b')", 'b.js', false],
])('%s with %j imports %s: %s', async (importer, text, candidate, isImported, others = {}) => {
  const files = { ...others, [importer]: text }
  const project = { files: Object.keys(files), read: async (path) => files[path] }
  expect([...(await findImporters(project, [importer], [candidate])).keys()]).toEqual(isImported ? [candidate] : [])
})
