import { chmodSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { findPathsForCommands } from '../../../src/sandbox/home/needed-paths.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { failed, makeRepo, plan, statuses } from '../../support/repo.js'

const credentials = {
  'dotfiles/npmrc': 'registry=https://mirror.example/\n//mirror.example/:_authToken=dummy-npm-12345678\n',
  '.config/pip/pip.conf': '[global]\nindex-url = https://ann:dummy-pip-12345678@mirror.example/simple\n',
  '.netrc': 'machine a.example login ann password dummy-netrc-12345678\n',
  '.cargo/credentials.toml': 'token = "dummy-cargo-12345678"\n',
  '.pgpass': 'db:5432:shop:ann:dummy-pgpass-12345678\n',
  '.vault-token': 'dummy-vault-12345678',
  '.bash_history': 'login dummy-history-12345678\n',
  '.bashrc': 'export EDITOR=vi\nexport DEPLOY_TOKEN=dummy-bashrc-12345678\n',
  '.mozilla/firefox/p/logins.json': 'dummy-firefox-12345678',
  '.cache/google-chrome/Default/page': 'dummy-chrome-12345678',
  '.config/unheard-of/login': 'dummy-unknown-12345678',
  '.gradle/init.d/repo.gradle': "credentials { password = 'dummy-gradle-12345678' }",
  '.nvm/versions/node/v22/etc/npmrc': '//mirror.example/:_authToken=dummy-nvm-12345678',
  'other-project/node_modules/.bin/lint': '',
  'other-project/.env': 'KEY=dummy-neighbour-12345678',
}
const variables = {
  NPM_TOKEN: 'dummy-npmvar-12345678',
  PGPASSWORD: 'dummy-pgvar-12345678',
  VAULT_TOKEN: 'dummy-vaultvar-12345678',
  UV_INDEX_URL: 'https://ann:dummy-uvvar-12345678@mirror.example/simple',
  DATABASE_URL: 'postgres://ann:dummy-dbvar-12345678@db.example/shop',
}

/** Shell that prints the kind of each dummy credential that it can find. */
const search = "{ env; grep -Rhs dummy- ~ .npmrc; } | grep -oE 'dummy-[a-z]+' | cut -d- -f2 | sort -u | xargs"

function repoWithCredentials(check, settings) {
  const files = { 'search.sh': search, 'CHAIN.md': plan([['Make a', '-', 'No', check]], `repairs: 0\n${settings}`) }
  const repo = makeRepo(files, variables)
  writeFiles(repo.home, credentials)
  repo.write({ '.npmrc': '//mirror.example/:_authToken=dummy-project-12345678\n' })
  repo.env.PATH = `${repo.home}/other-project/node_modules/.bin:${repo.env.PATH}`
  symlinkSync('dotfiles/npmrc', join(repo.home, '.npmrc'))
  repo.env.CARGO_HOME = join(repo.home, '.cargo')
  return repo
}

test('the agent and the checks get toolchains and mirrors but no credential, and `setup` gets the registries’', async (context) => {
  needs(context, 'bubblewrap')
  const repo = repoWithCredentials(
    '`test -e a && echo "$(tool) [$(sh search.sh)]"` → `version-1 []`',
    'setup: sh search.sh > installed',
  )
  // A version manager that tieoff has never heard of, reached through a link and a shim.
  const shim = `#!/bin/sh\nexec ${repo.home}/toolchains/v1/tool\n`
  writeFiles(repo.home, { '.manager/shims/tool': shim, 'toolchains/v1/tool': '#!/bin/sh\necho version-1\n' })
  for (const path of ['.manager/shims/tool', 'toolchains/v1/tool']) chmodSync(join(repo.home, path), 0o755)
  writeFiles(repo.home, {
    '.claude/settings.json': '{ "apiKeyHelper": "sh ~/helpers/key" }',
    'helpers/key': 'helper\n',
  })
  mkdirSync(join(repo.home, '.local'))
  symlinkSync('../.manager/shims', join(repo.home, '.local/shims'))
  repo.env.PATH = `${repo.home}/.local/shims:${repo.env.PATH}`
  const run = await repo.run({
    1: `touch a; sh search.sh > $LOG/found; cp installed $LOG; { tool; git config user.name; cat ~/.npmrc ~/.config/pip/pip.conf ~/.bashrc ~/helpers/key; echo $UV_INDEX_URL; } > $LOG/needed`,
  })
  expect(run.isolation, run.stderr).toBe('enforced')
  expect(statuses(run), run.stderr).toEqual(['verified'])
  expect(repo.logged('found'), run.stderr).toBe('\n')
  expect(repo.logged('installed')).toBe('cargo gradle netrc npm npmvar nvm pip project uvvar\n')
  expect(repo.logged('needed').split('\n')).toEqual([
    ...['version-1', 'Tester', 'registry=https://mirror.example/', '[global]'],
    ...['index-url = https://mirror.example/simple', 'export EDITOR=vi', 'export DEPLOY_TOKEN='],
    ...['helper', 'https://mirror.example/simple', ''],
  ])
})

test('`allow` and `env` give what they name, and that is then a known secret', async (context) => {
  needs(context, 'bubblewrap')
  const repo = repoWithCredentials('-', 'allow: [vault, ~/.netrc]\nenv: { PGPASSWORD: $PGPASSWORD }')
  const run = await repo.run({ 1: 'sh search.sh > $LOG/found; cat ~/.netrc ~/.vault-token; cp ~/.netrc copied' })
  expect(repo.logged('found')).toBe('netrc pgvar vault vaultvar\n')
  expect(failed(run.steps[0])).toEqual(['1: copied'])
  expect(run.steps[0].claim).toBe('machine a.example login ann password [secret]\n[secret]Done.')
})

test('what a wrapper runs and what an editable install imports are shown, and not the rest of that project', () => {
  const home = makeFolder({
    'bin/wrap': '#!/bin/sh\nsh "$HOME/opt/run.sh"',
    'code/lib/mod.py': '',
    'code/lib/.env': '',
  })
  writeFiles(home, { '.local/lib/python3.12/site-packages/e.pth': `${home}/code/lib` })
  vi.stubEnv('HOME', home)
  vi.stubEnv('PATH', `${home}/bin`)
  onTestFinished(() => void vi.unstubAllEnvs())
  const shown = findPathsForCommands([]).filter((path) => /\/(code|opt)/.test(path.slice(home.length)))
  expect(shown.sort()).toEqual([`${home}/code/lib/mod.py`, `${home}/opt`])
})
