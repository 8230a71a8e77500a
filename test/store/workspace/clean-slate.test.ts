import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { plainGitEnv, Store } from '../../../src/store/git/store.js'
import { GitWorkTree } from '../../../src/store/workspace/work-tree.js'
import { makeFolder } from '../../support/files.js'

async function makeWorkspace() {
  const [store, home] = [new Store(makeFolder()), makeFolder()]
  const files = { '.gitignore': 'out\nvendor\n*.local\n', tracked: 'as committed\n' }
  const entries = Object.entries(files).map(async ([path, text]) => [path, await store.add(text)])
  const tree = await store.write(new Map(await Promise.all(entries)))
  /** Each call stands for a new process. */
  const open = async () => {
    const workTree = new GitWorkTree(store, home, { name: 'shop', ignores: {}, copies: [] })
    await workTree.restore(tree)
    return workTree
  }
  const options = { cwd: (await open()).folder, env: { ...process.env, ...plainGitEnv } }
  const shell = (script) => execFileSync('sh', ['-ec', script], { ...options, encoding: 'utf8' }).trimEnd()
  const setUp = async (script) => {
    const workTree = await open()
    await workTree.runOnCleanSlate(async () => shell(script))
    return workTree
  }
  return { tree, open, shell, setUp }
}

const isClean = 'test "$(ls -A | wc -l)" -eq 2; test "$(cat tracked)" = "as committed"'
const install = `${isClean}; mkdir node_modules empty out; ln -s out link; echo made > plain; echo more >> tracked
  git init -q vendor; echo default > out/settings`

test('setup finds nothing but the tree, and what someone else wrote comes back', async () => {
  const { tree, shell, setUp } = await makeWorkspace()
  await setUp(`${install}; echo 1 > out/version; touch out/stale`)
  shell('echo mine | tee out/notes out/settings out/version notes.local node_modules/added')
  shell('mkdir -p tool/node_modules/own; git -C vendor commit -q --allow-empty -m mine')
  const workTree = await setUp(`${install}; echo 2 > out/version`)
  expect(shell('cat out/notes out/settings notes.local')).toBe('mine\nmine\nmine')
  expect(shell('cat out/version')).toBe('2')
  expect(shell('ls node_modules out tool/node_modules | xargs')).toBe(
    'node_modules: out: notes settings version tool/node_modules: own',
  )
  const displaced = workTree.cleanSlate.lastDisplaced
  expect(shell(`cd ${displaced}; cat out/version; git -C vendor log --format=%s`)).toBe('mine\nmine')
  expect(await workTree.snapshot()).toBe(tree)
})

test('a setup that failed or was killed leaves nothing for the next, and loses nothing', async () => {
  const { tree, open, shell, setUp } = await makeWorkspace()
  shell('echo mine > notes.local')
  await expect(setUp(`${install}; exit 1`)).rejects.toThrow()
  expect(shell('cat notes.local')).toBe('mine')
  const killed = await open()
  await new Promise((resolve) => killed.runOnCleanSlate(() => new Promise(() => resolve(shell(install)))))
  expect((await open()).cleanSlate.keptElsewhere).toHaveLength(1)
  shell('echo later > later.local')
  const workTree = await setUp(install)
  expect(shell(`cat notes.local ${workTree.cleanSlate.lastDisplaced}/later.local`)).toBe('mine\nlater')
  expect(await workTree.snapshot()).toBe(tree)
})
