import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findPlan } from '../../src/project/index.js'
import { initPlan } from '../../src/run/index.js'
import { makeRepo } from '../support/repo.js'

const app = '{ "scripts": { "test": "node --test" } }'
const monorepo = { 'apps/a/package.json': app, 'apps/b/package.json': app, 'backlog.md': '- [ ] Add two\n' }
const suitesOf = ({ plan }) => plan.chain.settings.suite.map(({ dir }) => dir)

test('--dir narrows a plan that nobody has edited, and leaves an edited one alone', async () => {
  const repo = makeRepo(monorepo)
  expect(await initPlan(repo.root, 'backlog.md')).toMatchObject({ applications: ['apps/a', 'apps/b'] })
  expect(suitesOf(await initPlan(repo.root, 'backlog.md', { dir: 'apps/a/' }))).toEqual(['apps/a'])
  expect(existsSync(join(repo.root, 'apps/a/CHAIN.md'))).toBe(false)

  const edited = repo.read('CHAIN.md').replace('Add two', 'Add two, exactly')
  repo.write({ 'CHAIN.md': edited })
  const second = await initPlan(repo.root, 'backlog.md', { dir: 'apps/b' })
  expect(second).toMatchObject({ plan: { path: join(repo.root, 'apps/b/CHAIN.md') }, isUsualPlace: false })
  expect([suitesOf(second), repo.read('CHAIN.md')]).toEqual([['apps/b'], edited])
  await expect(initPlan(repo.root, 'backlog.md', { dir: 'apps/c' })).rejects.toThrow('no such folder')
  await expect(initPlan(repo.root, 'backlog.md', { dir: '..' })).rejects.toThrow('outside the repository')
})

test('a backlog that is run from a package takes that package, and tells the agent', async () => {
  const repo = makeRepo(monorepo)
  const found = await findPlan(join(repo.root, 'apps/b'), '../../backlog.md')
  expect(suitesOf(found)).toEqual(['apps/b'])
  expect(found.plan.chain.settings.instructions).toMatch(/^Work in `apps\/b`/)
})

test.for(['', '---\nrepairs: 1\n---\n', '---\ncopy:\n- .env\nrepairs: 1\n---\n'])(
  'a new ticket adds the ignored file that it cites to the settings %j',
  async (settings) => {
    const repo = makeRepo({
      '.gitignore': 'notes/\n.env\n',
      '.env': '',
      'notes/api.md': 'Two is 2.',
      'backlog.md': '- [ ] Add two, as notes/api.md says\n',
      'CHAIN.md': `${settings}| # | Request | Builds on |\n|---|---|---|\n| 1 | Remove the banner | - |\n`,
    })
    const { plan } = await initPlan(repo.root, 'backlog.md')
    expect(plan.chain.settings.copy).toEqual([...(settings.includes('.env') ? ['.env'] : []), 'notes/api.md'])
    expect(plan.chain.steps).toHaveLength(2)
  },
)

test('--by rewrites a plan that nobody has edited, and a later init keeps to that reading', async () => {
  const phase = (name) => `## Phase ${name}\n\n- [ ] Add a list for ${name}\n- [ ] Add a form for ${name}\n\n`
  const repo = makeRepo({ 'plan.md': phase('1: Carts') + phase('2: Orders') })
  const sizeAfter = async (options) => (await initPlan(repo.root, 'plan.md', options)).plan.chain.steps.length
  expect(await sizeAfter({})).toBe(4)
  expect(await sizeAfter({ by: 'phases' })).toBe(2)
  repo.write({ 'plan.md': repo.read('plan.md') + phase('3: Refunds') })
  expect(await sizeAfter({})).toBe(3)
  await expect(sizeAfter({ by: 'boxes' })).rejects.toThrow('has another reading of this backlog')
})
