import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { blank, read, said, withChecks } from '../support.js'

const table = withChecks('-')
const files = blank('.env', 'api/x', 'web/app/.env.local', 'hidden/1/x')
const withFront = (yaml) => read(`---\n${yaml}\n---\n${table}`, files)

test.for([
  ['agent: claude\nmodel: 4.10\nrepairs: 0', { agent: 'claude', model: '4.10', repairs: 0 }],
  ['timeout: 1h 30m\ncheck-timeout: 90s', { timeoutMs: 5_400_000, checkTimeoutMs: 90_000 }],
  ['budget: 5', { budget: 5 }],
  ['budget: $2.50', { budget: 2.5 }],
  ['setup: [npm ci, npm run gen]\nbuild: “make all”', { setup: 'npm ci && npm run gen', build: 'make all' }],
  ['always: npm run lint\ncopy: ./.env\nallow: ssh', { always: ['npm run lint'], copy: ['.env'], allow: ['ssh'] }],
  ['copy: ["**/.env.*", api/, web\\app]', { copy: ['**/.env.*', 'api', 'web/app'] }],
  [
    'env:\n  A: 007\n  B: True\n  C: 1.10\n  D:\n  E: " x"',
    { env: { A: '007', B: 'True', C: '1.10', D: '', E: ' x' } },
  ],
  ['network: yes', { network: true }],
  ['Network: FALSE', { network: false }],
  ['suite: None', { suite: 'none' }],
  ['suite: npm test', { suite: [{ dir: '', command: 'npm test' }] }],
  ['suite: {dir: ./api/, report: out.xml}', { suite: [{ dir: 'api', report: 'out.xml' }] }],
  ['suite:\n- dir: .\n  command: a\n- dir: web\\app', { suite: [{ dir: '', command: 'a' }, { dir: 'web/app' }] }],
  ['services:\n  db: {start: a, ready: b}', { services: { db: { start: 'a', ready: 'b' } } }],
  ['checks: ./hidden/', { checks: 'hidden' }],
  ['setup: &x make\nbuild: *x\nalways:\n# a comment', { build: 'make', always: [] }],
  ['setup: |\n  a |\n  ---\n  b', { setup: 'a |\n---\nb' }],
  ['', { copy: [] }],
])('%j', async ([yaml, settings]) => {
  expect(await withFront(yaml)).toMatchObject({ problems: [], chain: { settings } })
})

test('a list of commands fails if any of them does', async () => {
  const run = async (yaml) => spawnSync('sh', ['-c', (await withFront(yaml)).chain.settings.setup]).status
  expect(await run('setup: [exit 3, "true # note", false || true]')).toBe(3)
  expect(await run('setup: ["false", false || true]')).toBe(1)
  expect(await run('setup: ["true # note", exit 4]')).toBe(4)
})

test.for([
  ['model: a\ntimout: 5m', /^3 error: .*Did you mean "timeout"/],
  ['install: npm ci', /^2 error: .*Did you mean "setup"/],
  ['colour: red', /^2 error: "colour" is not a setting. Remove it, or use one of: agent/],
  ['timeout: 30', /^2 error: "timeout" cannot be "30". Add a unit, such as 30s or 30m/],
  ['check-timeout: soon', /^2 error: .*Write a duration/],
  ...['0', '-1', 'five', '1,5', '€5', '', '.inf', '[5]'].map((value) => [
    `budget: ${value}`,
    /^2 error: "budget" cannot be/,
  ]),
  ...['-1', '1.5', 'true', 'two'].map((value) => [`repairs: ${value}`, /^2 error: .*whole number/]),
  ['network: maybe', /^2 error: .*true or false/],
  ['build: true', /^2 error: "build" must be a command/],
  ['always:\n  - a\n  - echo a: b', /^4 error: "always" must be a command.*quotes/],
  ['env: [A=1]', /^2 error: "env" must be a map/],
  ['env:\n  A: 1\n  B: [2]', /^4 error: "env.B" must be one value/],
  ['suite:\n  - dir: api\n    comand: a', /^4 error: .*unknown key "comand". Did you mean "command"/],
  ['suite:\n  - dir: api\n  - dir: apo', /^4 error: .*does not exist.*Did you mean "api"/],
  ['suite: {dir: ..}', /^2 error: .*outside the repository/],
  ['suite: false', /^2 error: "suite" must be .*none/],
  ['services:\n  db:\n    ready: a', /^3 error: "services.db.start" is missing/],
  ['copy:\n  - .env\n  - .nev', /^4 warning: .*matches no file/],
  ['copy: [../.env]', /^2 error: .*outside the repository/],
  ['copy: ~/.npmrc', /^2 error: .*outside the repository/],
  ['copy: *.env', /^2 error: .*not valid YAML.*quote/],
  ['checks: hiden', /^2 error: .*does not exist.*Did you mean "hidden"/],
  ['checks: .', /^2 error: .*whole repository/],
  ['checks: ..', /^2 error: .*whole repository/],
  ['checks: .env', /^2 error: .*is a file/],
  ['model: a\nsetup: echo a: b', /^3 error: .*not valid YAML/],
  ['env:\n\tA: 1', /^3 error: .*not valid YAML/],
  ['setup: a\nsetup: b', /^3 error: /],
  ['setup:npm ci', /^2 error: .*space after the colon/],
  ['setup: echo “a” b', /^2 warning: .*curly quotes/],
])('%j has a problem', async ([yaml, problem]) => {
  const plan = await withFront(yaml)
  expect(said(plan)).toEqual([expect.stringMatching(problem)])
  expect(plan.chain.steps).toHaveLength(1)
})

test('one wrong setting hides neither the others nor their problems', async () => {
  const plan = await withFront('repairs: x\nsetup: make\nbudget: 0\nmodel: a: b')
  expect(plan.problems.map(({ line }) => line)).toEqual([2, 4, 5])
  expect(plan.chain.settings.setup).toBe('make')
})

test('front matter after blank lines is read, with true line numbers', async () => {
  const plan = await read(`\n \n---\nsetup: make\nrepairs: x\n...\n${table}`)
  expect(plan).toMatchObject({ problems: [{ line: 5 }], chain: { settings: { setup: 'make' }, steps: [{ line: 9 }] } })
})

test.for([
  [`---\nsetup: make\n\n# Title\n${table}`, /^1 error: The front matter is not closed/],
  [`---\nsetup: make\n${table}\n---\n`, /^1 error: The front matter is not closed/],
  [`# Title\n\n---\nsetup: make\n---\n${table}`, /^4 error: This setting is outside the front matter/],
  [`setup: make\n---\n${table}`, /^1 error: This setting is outside the front matter/],
  [`+++\nsetup = "make"\n+++\n${table}`, /^2 error: This setting is outside the front matter/],
])('misplaced front matter is never ignored: %#', async ([text, problem]) => {
  const plan = await read(text)
  expect(said(plan)).toEqual([expect.stringMatching(problem)])
  expect(plan.chain.steps).toHaveLength(1)
})
