import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readChainFolder } from '../../../src/plan/folder/read-folder.js'
import { writeChainFolder } from '../../../src/plan/folder/write-folder.js'
import { writePlan } from '../../../src/plan/write-plan.js'
import { openChainFolder } from '../../../src/project/chain-folder.js'
import { plainGitEnv, Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'

const requests = ['Add `two`', '## Step 1\n\n| a | b |\n|---|---|\n\n```js\nx\n```\n<!-- <br> -->']

async function written() {
  const store = new Store(makeFolder())
  const add = async (files) =>
    new Map(
      await Promise.all(Object.entries(files).map(async ([path, [text, mode]]) => [path, await store.add(text, mode)])),
    )
  const start = await add({
    '.gitignore': ['*.log\n'],
    '.gitattributes': ['* text eol=lf\n'],
    'kept.log': ['a\r\n'],
    'build/run': ['#!/bin/sh\n', '100755'],
    link: ['kept.log', '120000'],
    'empty/.gitkeep': [''],
    README: ['upper'],
    readme: ['lower'],
  })
  const checks = await add({ 'test/a.test.js': ['1'], 'test/tool': ['2', '100755'], 'test/.gitignore': ['*'] })
  const folder = makeFolder()
  const steps = requests.map((request, index) => ({
    id: `${index + 1}`,
    request,
    buildsOn: [],
    check: '`test/a.test.js`',
  }))
  const record = (id) => ({
    tests: { 'test/a.test.js': [`test/a.test.js > ${id}`] },
    keeps: {},
    retired: [],
    deleted: [],
  })
  const tree = await store.write(start)
  await writeChainFolder(folder, store, {
    plan: writePlan('Shop', { env: { TZ: 'UTC' } }, steps),
    manifest: {
      format: 1,
      repository: 'shop',
      start: tree,
      surface: [],
      isPinned: false,
      steps: { 1: record(1), 2: record(2) },
    },
    start,
    steps: steps.map(({ id }) => ({ id, checks, patch: Buffer.from('') })),
    others: new Map(),
  })
  return { folder, tree }
}

test('a chain keeps its meaning in another repository, and on a disk without modes', async () => {
  const { folder, tree } = await written()
  const outer = makeFolder({ '.gitignore': 'build/\n*.log\n*.json\n', '.gitattributes': '* text eol=crlf\n' })
  const git = (...args) =>
    execFileSync('git', args, { cwd: outer, env: { ...process.env, ...plainGitEnv }, stdio: 'pipe' })
  cpSync(folder, join(outer, 'chain'), { recursive: true })
  git('init')
  git('add', '-A')
  git('commit', '-m', 'Add')
  git('clone', '.', 'copy')
  const moved = join(outer, 'copy/chain')
  for (const name of readdirSync(moved, { recursive: true }))
    if (statSync(join(moved, name)).isFile()) chmodSync(join(moved, name), 0o777)

  const plan = await readChainFolder(moved)
  expect(plan.problems).toEqual([])
  expect((await openChainFolder(plan, new Store(makeFolder()))).start.tree).toBe(tree)
  expect(plan.chain.steps.map(({ request }) => request)).toEqual(requests)
  expect(plan.chain.settings.env).toEqual({ TZ: 'UTC' })
  const [, second] = plan.chain.steps
  expect(second).toMatchObject({
    buildsOn: ['1'],
    required: ['test/a.test.js > 2'],
    reference: { patch: 'reference/2.patch' },
  })
  expect(Object.fromEntries(second.files.map(({ from, to }) => [to, plan.folder.modeOf(from)]))).toEqual({
    'test/a.test.js': '100644',
    'test/tool': '100755',
    'test/.gitignore': '100644',
  })
})

test('an edited request takes effect, and a damaged folder is refused', async () => {
  const { folder } = await written()
  const edit = (name, from, to) =>
    writeFileSync(join(folder, name), readFileSync(join(folder, name), 'utf8').replace(from, to))
  edit('CHAIN.md', 'Add `two`', 'Add a second')
  expect((await readChainFolder(join(folder, 'CHAIN.md'))).chain.steps[0].request).toBe('Add a second')
  rmSync(join(folder, 'start/kept.log'))
  await expect(openChainFolder(await readChainFolder(folder), new Store(makeFolder()))).rejects.toThrow(
    'not as it was mined',
  )
  edit('CHAIN.md', /^\| 1 .*\n/m, '')
  expect((await readChainFolder(folder)).problems.map(({ message }) => message).join()).toContain(
    'only be cut from the end',
  )
  edit('chain.json', '"format": 1', '"format": 2')
  await expect(readChainFolder(folder)).rejects.toThrow('needs a newer tieoff')
})

test('a folder made by hand needs no chain.json', async () => {
  const folder = makeFolder({
    'CHAIN.md': '| # | Request | Check |\n|---|---|---|\n| 1 | Add two | test/two.test.js |\n',
    'start/lib.js': '',
    'checks/1/test/two.test.js': '',
    'reference/1.patch': '',
  })
  const plan = await readChainFolder(folder)
  expect(plan.problems).toEqual([])
  expect(plan.sealed).toEqual(['checks/1/test/two.test.js', 'reference/1.patch'])
  const store = new Store(makeFolder())
  expect([...(await store.files((await openChainFolder(plan, store)).start.tree)).keys()]).toEqual(['lib.js'])
})
