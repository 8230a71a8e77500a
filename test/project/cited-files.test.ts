import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readBacklog } from '../../src/plan/index.js'
import { detectProjectSettings } from '../../src/project/index.js'
import { makeRepo } from '../support/repo.js'

const filesAt = (...paths) => Object.fromEntries(paths.map((path) => [path, '{}']))

async function detect(repo, file) {
  const path = join(repo.root, file)
  const backlog = readBacklog(repo.read(file), path, repo.root)
  return { backlog, ...(await detectProjectSettings(repo.root, { cwd: repo.root }, { backlog, path })) }
}

test('an ignored specification is named in each request and copied, without its tasks', async () => {
  const repo = makeRepo({
    '.gitignore': '.kiro/\n',
    '.kiro/specs/shop/tasks.md': '- [ ] 1. Add sub\n  - _Requirements: 1.2_\n',
    '.kiro/specs/shop/requirements.md': '1.2 A difference is never below zero.',
    '.kiro/specs/shop/design.md': 'Storage key: `shop-cart-items`\n\n```js\ntoken = session.current_token\n```',
    '.kiro/specs/shop/contracts/api.yaml': 'openapi: 3.1.0',
    '.kiro/specs/shop/contracts/.env.production': 'A=1',
    '.kiro/specs/other/design.md': 'Another feature.',
  })
  const { backlog, settings } = await detect(repo, '.kiro/specs/shop/tasks.md')
  const inSpec = (...names) => names.map((name) => `.kiro/specs/shop/${name}`)
  expect(backlog.steps[0].request).toContain(`see ${inSpec('requirements.md', 'design.md', 'contracts/').join(', ')}.`)
  expect(settings.copy).toEqual(inSpec('contracts/api.yaml', 'design.md', 'requirements.md'))
})

test('a ticket brings the ignored files that it names, but no secret, output or link', async () => {
  const secrets = {
    '.env.production': 'A=1',
    'config/local.yml': 'pass: horse',
    'notes/login.md': 'DB_PASSWORD=`k9Xw2mQp71Lz`',
    'notes/id_rsa': 'key',
  }
  const others = [
    'notes/link.md',
    'dist/app.js',
    'node_modules/a/README.md',
    'src/',
    '../../a.md',
    ...Object.keys(secrets),
  ]
  const repo = makeRepo({
    '.gitignore': 'notes/\ndist/\nnode_modules/\n.env*\nlocal.yml\n*.private.md\ndraft.md\n',
    'docs/backlog.md': `- [ ] Follow [the draft](./draft.md#api), \`notes/the plan.md\` and @notes/rates.csv.\n- [ ] Mind ${others.join(', ')}\n`,
    ...filesAt('docs/draft.md', 'notes/the plan.md', 'notes/rates.csv', 'notes/diary.md'),
    ...filesAt('dist/app.js', 'src/a.js', 'src/a.private.md', 'node_modules/a/README.md'),
    ...secrets,
  })
  symlinkSync('../.env.production', join(repo.root, 'notes/link.md'))
  const { backlog, settings, notes } = await detect(repo, 'docs/backlog.md')
  expect(settings.copy).toEqual(['docs/draft.md', 'notes/rates.csv', 'notes/the plan.md'])
  expect(backlog.steps.map(({ request }) => request.endsWith('see docs/draft.md.'))).toEqual([true, false])
  expect(notes).toEqual([expect.stringContaining('.env.production, config/local.yml, notes/id_rsa and 1 more')])
  expect((await detectProjectSettings(repo.root, { cwd: repo.root }, { backlog })).settings.copy).toEqual([])
})

test('the ignored settings of agents are copied, but not their plans or servers', async () => {
  const repo = makeRepo({
    '.gitignore': '.claude/\n.cursor/\n.mcp.json\nCLAUDE.local.md\nAGENTS.md\n',
    ...filesAt('.claude/settings.local.json', '.cursor/rules/a.mdc', 'CLAUDE.local.md', 'api/AGENTS.md'),
    ...filesAt('CLAUDE.md', 'api/a.js', '.claude/plans/a.md', '.mcp.json'),
  })
  const { copy } = (await detectProjectSettings(repo.root)).settings
  expect(copy.toSorted()).toEqual(['.claude/settings.local.json', '.cursor/rules', 'CLAUDE.local.md', 'api/AGENTS.md'])
})
