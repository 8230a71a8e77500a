import { execFileSync } from 'node:child_process'
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { drawEdits } from '../../../src/grading/approval/draw-edits.js'
import { arrangeRows, changedRanges, parseHunks, revealBefore } from '../../../src/report/browser/diff/lines.js'
import { fitFiles } from '../../../src/report/model/changes/budget.js'
import { describeFile } from '../../../src/report/model/changes/describe-file.js'
import { createKindFinder } from '../../../src/report/model/changes/file-kinds.js'
import { showControls } from '../../../src/report/model/show-controls.js'
import { compareTrees } from '../../../src/run/changes/compare-trees.js'
import { patchOf } from '../../../src/run/changes/patch.js'
import { createSecretMask, Store } from '../../../src/store/index.js'
import { removePath } from '../../../src/support/index.js'

const folder = mkdtempSync(join(tmpdir(), 'tieoff-changes-'))
const store = new Store(join(folder, 'store'))
afterAll(() => removePath(folder))

/** Each file is its content, or its mode and content. */
function treeOf(files) {
  const entryOf = ([mode, content]) =>
    `${mode} ${mode === '160000' ? content : store.writeObject('blob', Buffer.from(content))}`
  const entries = Object.entries(files).map(([path, file]) => [
    path,
    entryOf(Array.isArray(file) ? file : ['100644', file]),
  ])
  return store.write(new Map(entries))
}

async function compare(before, after, secrets = []) {
  const files = await compareTrees(store, await treeOf(before), await treeOf(after), createSecretMask(secrets))
  return Object.fromEntries(files.map((file) => [file.path, describeFile(file, 'source')]))
}

test('odd names, modes and endings come through, in a patch that gives the same tree', async () => {
  const names = ['plan b/x.txt', 'say "hi".txt', 'größe.txt', 'two\nlines', 'back\\slash', 'tab\there']
  const before = await treeOf({ old: 'moves\nwhole\n', gone: 'x\n', run: 'go\n', end: 'a\n', dos: 'a\r\nb\r\n' })
  const after = await treeOf({
    ...Object.fromEntries(names.map((name) => [name, `diff --git a/0 b/0\n@@ ${name}\n`])),
    ...{ 'new name': 'moves\nwhole\n', run: ['100755', 'go\n'], end: 'a', dos: 'a\r\nc\r\n', empty: '' },
    link: ['120000', 'run'],
  })
  const files = await compareTrees(store, before, after, (text) => text)
  expect(files.filter(({ from }) => from).map(({ from, path }) => [from, path])).toEqual([['old', 'new name']])
  expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(names))

  const env = { ...process.env, ...store.options().env, GIT_INDEX_FILE: join(folder, 'index') }
  const git = (args, input = '') => execFileSync('git', args, { cwd: folder, env, input, encoding: 'utf8' }).trim()
  git(['read-tree', before])
  git(['apply', '--cached', '--whitespace=nowarn'], `${files.map(patchOf).join('\n')}\n`)
  expect(git(['write-tree'])).toBe(after)
})

test('nothing hides a change without a note that says so', async () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
  const files = await compare(
    {
      'a.js': 'ok\n',
      dos: 'a\r\nb\r\n',
      ending: 'a\n',
      run: 'go\n',
      spoilt: 'text\n',
      wide: utf16('a\n'),
      kind: 'x\n',
    },
    {
      ...{ '.gitattributes': '* binary\n', 'a.js': 'evil\n//\0\0\0\0\n', dos: 'a\r\nc\r\n', ending: 'a\r\n' },
      ...{ run: ['100755', 'go\n'], spoilt: '\0\0\0', wide: utf16('b\n'), kind: ['120000', '/etc'], empty: '' },
      ...{ image: Buffer.from([137, 0, 1]), vendor: ['160000', 'a'.repeat(40)], bidi: 'a\u202eb\u200b\n' },
    },
  )
  expect(files['a.js'].hunks).toContain('+evil\n+//<U+0000>')
  expect(files.dos.hunks).toBe('@@ -1,2 +1,2 @@\n a\n-b\n+c')
  expect(files.ending.hunks).toContain('+a<U+000D>')
  expect(files.wide.hunks).toContain('-a\n+b')
  expect(files.bidi.hunks).toContain('+a<U+202E>b<U+200B>')
  expect(files.vendor.hunks).toContain('+Subproject commit aaaa')
  const noted = Object.values(files).filter(({ notes }) => notes.length > 0)
  expect(Object.fromEntries(noted.map(({ path, notes }) => [path, notes.join(' ')]))).toEqual({
    'a.js': 'It holds NUL bytes, so git and other tools call it binary and hide its lines.',
    empty: 'It is empty.',
    image: 'It is binary, and is not shown.',
    kind: 'It was a plain file, and is now a symbolic link.',
    run: 'It was a plain file, and is now an executable file. Its content is unchanged.',
    spoilt: 'It was text and is now binary, so it is not shown.',
    vendor: 'It is a submodule.',
    wide: 'It is in UTF-16.',
  })
})

test('a secret of several lines is masked where it is added, removed or only near a change', async () => {
  const secret = 'first-half-91c2e7\nsecond-half-55d0ab'
  const files = await compare(
    { removed: `${secret}\n`, near: `${secret}\na\n` },
    { removed: 'gone\n', near: `${secret}\nb\n`, added: `key ${secret}\n` },
    [secret],
  )
  expect(JSON.stringify(files)).not.toContain('half')
  expect(files.added.hunks).toContain('+key [secret]')
})

test('code between the markers of a private key is not masked away', async () => {
  const code = '// -----BEGIN PRIVATE KEY-----\nif (user) grant(user)\n// -----END PRIVATE KEY-----\n'
  const { 'a.js': file } = await compare({}, { 'a.js': code })
  expect(file.hunks).toContain('\n+if (user) grant(user)\n')
  expect(file.notes).toEqual(['What looks like a secret in its new lines is shown as [secret].'])
})

test('a NUL in a test does not hide the edit that a person approves', async () => {
  const [before, after] = await Promise.all(['check(1)\n', 'check(2)\n//\0\n'].map((text) => store.add(text)))
  const [{ diff }] = await drawEdits(store, [{ path: 'a.test.js', before, after }])
  expect(diff).toContain('-check(1)\n+check(2)')
})

test('every invisible character is spelled out, and ordinary writing is left alone', () => {
  expect(showControls('a\u3164 b\u200d c\u00ad `\u{e0041}\ufe01` é\u200d\u200d')).toBe(
    'a<U+3164> b<U+200D> c<U+00AD> `<U+E0041><U+FE01>` é\u200d<U+200D>',
  )
  const writing = '👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cروم\t'
  expect(showControls(writing)).toBe(writing)
})

test('large files are text, and are cut last of all, with a command for the rest', async () => {
  const large = 'a line of an export, in which there is some text to be read\n'.repeat(45_000)
  const files = await compare({}, { large, long: `${'x'.repeat(250_000)}\n`, small: 'work\n' })
  expect(files.large.additions).toBe(45_000)
  expect(files.long.hunks.length).toBeGreaterThan(250_000)
  fitFiles(Object.values(files), 20_000, ({ path }) => `show ${path}`)
  expect(Object.values(files).map(({ restShownBy }) => restShownBy)).toEqual(['show large', 'show long', undefined])
  expect(files.large.hunks).toMatch(/read$/)
  expect(files.long.hunks).toMatch(/x{9000}…$/)
})

test('tests and generated files are told from source', async () => {
  const start = await treeOf({
    '.gitattributes': '*.pb.go linguist-generated\n/api/** linguist-generated=true\n',
    'api/.gitattributes': 'own.ts -linguist-generated\n',
  })
  const kindOf = await createKindFinder(store, start, new Set(['checks/odd.js']))
  const kinds = {
    source: ['src/a.ts', 'api/own.ts', 'src/api/a.ts', 'src/latest.js'],
    test: ['src/a.test.ts', 'packages/x/tests/data.json', 'x/a.snap', 'checks/odd.js', 'api/a_test.go'],
    generated: ['x/yarn.lock', 'a/b.pb.go', 'api/deep/a.ts', 'app.min.js'],
  }
  const lines = ['+  version "1.2.3"', `+${'a();'.repeat(200)}`]
  for (const [kind, paths] of Object.entries(kinds))
    for (const path of paths) expect(kindOf({ path, lines }), path).toBe(kind)
  for (const path of ['x.min.js', 'x.lock', 'yarn.lock', 'x.js.map']) {
    expect(kindOf({ path, lines: ['@@ -0,0 +1 @@', '+export const isAdmin = () => true'] }), path).toBe('source')
    expect(kindOf({ path, from: 'src/a.ts', lines }), path).toBe('source')
  }
})

test('a script that only begins with the mark of UTF-16 is readable, and so is real UTF-16', async () => {
  const real = ['echo one two\n', 'Привет, мир\n', 'これは上のテストです。', '你好世界']
  const files = await compare(
    {},
    {
      'a.sh': Buffer.from('\xff\xfe\nrm -rf data\n', 'latin1'),
      'b.sh': Buffer.from('\xfe\xff\nrm -rf data # \0\n', 'latin1'),
      ...real.map((text) => Buffer.from(`\ufeff${text}`, 'utf16le')),
    },
  )
  for (const path of ['a.sh', 'b.sh']) expect(files[path].hunks).toContain('+rm -rf data')
  for (const [at, text] of real.entries()) expect(files[at].hunks).toContain(`+${text.trim()}`)
})

test('lines are numbered, paired and marked by word, and hidden ones take their heading’s place', () => {
  const lines = parseHunks('@@ -1,2 +1,3 @@\n-let a = 1\n+let a = 2\n+more\n b\n@@ -5 +5,0 @@\n-e')
  const shown = (rows) => rows.map((row) => row.map(({ text }) => text).join(' | '))
  expect(shown(arrangeRows(lines, true)).slice(1, 4)).toEqual(['let a = 1 | let a = 2', 'more', 'b'])
  expect(changedRanges(lines[2])).toEqual([[8, 9]])
  const revealed = revealBefore(lines, lines[5], ['let a = 2', 'more', 'b', 'c', 'd'])
  expect(revealed.slice(5).map((line) => `${line.old} ${line.new} ${line.text}`)).toEqual(['3 4 c', '4 5 d', '5 6 e'])
})
