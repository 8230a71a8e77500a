import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { needs } from '../support/needs.js'
import { makeRepo, statuses } from '../support/repo.js'

const examples = fileURLToPath(new URL('../../examples', import.meta.url))
const ownPrograms = realpathSync(fileURLToPath(new URL('../../node_modules/.bin', import.meta.url)))
// Both install real dependencies, and build or serve a dozen trees.
const timeout = 900_000

function openExample(name) {
  const project = join(examples, name, 'project')
  const paths = readdirSync(project, { recursive: true }).filter((path) => statSync(join(project, path)).isFile())
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(project, path), 'utf8')]))
  const repo = makeRepo(files, { PATH: `${process.env.PATH}:${ownPrograms}` })
  const script = `sh ${examples}/scripted-agent.sh ${examples}/${name}/turns`
  return { repo, script }
}

test('features on a pnpm monorepo with PostgreSQL, from a dirty checkout to a merge', { timeout }, async (context) => {
  needs(context, 'postgres')
  const { repo, script } = openExample('pnpm-postgres')
  const pricing = 'packages/pricing/src/index.ts'
  const dirt = {
    'NOTES.md': 'Ask about refunds.\n',
    'apps/api/migrate.js': `${repo.read('apps/api/migrate.js')}// Mine.\n`,
  }
  repo.write(dirt)
  const before = repo.git('status', '--porcelain')
  const query = `psql -Atq $DATABASE_URL -c 'select count(*) from orders' -c 'delete from orders'`
  const agent = repo.agent({ 1: script, 2: `${query} > $LOG/orders; ${script}`, 3: script })
  const { exitCode, stderr } = await repo.start(['run', '--agent-cmd', agent])
  expect(exitCode, stderr).toBe(0)
  expect(statuses(await repo.tieoff('status'))).toEqual(['verified', 'verified', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '1.2', '2.1', '3.1'])
  // The first migration works on an empty schema, and fails on the copy that has a row.
  expect(repo.logged('1.2')).toMatch(/- service: db .*column "card" of relation "orders" contains null values/s)
  // The agent emptied a table of its own database, and step 1's check still found the row in the grader's.
  expect(repo.logged('orders')).toBe('1\n')
  expect(repo.git('status', '--porcelain')).toBe(before)

  const commands = (await repo.tieoff('status')).take
  execFileSync('sh', ['-ec', commands.join('\n')], { cwd: repo.root, env: repo.env, stdio: 'pipe' })
  expect(repo.git('status', '--porcelain')).toBe(before)
  expect(repo.read(pricing)).toContain('redeem')
  expect(repo.filesOn('HEAD').filter((path) => /dist|node_modules|002/.test(path))).toEqual([
    'apps/api/migrations/002-gift-cards.sql',
  ])
  for (const [path, content] of Object.entries(dirt)) expect(repo.read(path)).toBe(content)
})

test('a Django upgrade that changes dependencies, runner settings and old tests', { timeout }, async (context) => {
  needs(context, 'pip')
  const { repo, script } = openExample('django-upgrade')
  const summary = await repo.run({ 1: script, 2: script })
  expect(statuses(summary), summary.stderr).toEqual(['verified', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '1.2', '2.1'])
  expect(repo.logged('1.2')).toMatch(/expected: .* 09:00 UTC\s+actual: .* 18:00 JST/)
  expect(repo.git('diff', '--name-only', 'main', `${summary.branch}~`).split('\n')).toEqual([
    'library/urls.py',
    'pytest.ini',
    'requirements.txt',
    'tests/test_loans.py',
  ])
})
