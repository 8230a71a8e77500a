import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { add, has, make, makeRepo, nodeProject, nodeTests, plan } from '../../support/repo.js'

const fromTop = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url))

/** Keeps one pull request in a file, and logs its arguments. */
const gh = `#!${process.execPath}
const fs = require('node:fs')
const [file, args] = [__filename + '.json', process.argv.slice(2)]
fs.appendFileSync(__filename + '.log', JSON.stringify(args) + '\\n')
if (process.env.LOGGED_OUT) { console.error('please run: gh auth login'); process.exit(4) }
const url = 'https://github.invalid/shop/pull/1'
if (args[1] === 'list') console.log(fs.existsSync(file) ? '[' + fs.readFileSync(file, 'utf8') + ']' : '[]')
else { fs.writeFileSync(file, JSON.stringify({ url, body: fs.readFileSync(0, 'utf8') })); console.log(url) }
`

test('pr pushes the accepted work, keeps one pull request up to date, and loses nobody’s commits or words', async () => {
  const repo = makeRepo(nodeProject)
  const bin = makeFolder()
  symlinkSync(execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim(), join(bin, 'git'))
  const pr = async (args, more = {}) => {
    const { exitCode, stdout } = await repo.start(['pr', '--json', ...args], {
      env: { ...repo.env, PATH: bin, ...more },
    })
    return { ...JSON.parse(stdout), exitCode }
  }
  const remote = (...args) => repo.git('--git-dir', join(repo.top, 'remote.git'), ...args)
  const stored = () => JSON.parse(readFileSync(join(bin, 'gh.json'), 'utf8'))
  const two = nodeTests({ 'two is 2': ['lib.two', 2] })
  repo.write({
    'CHAIN.md': plan([
      ['Export two', '-', 'No', 'test/two.test.js'],
      ['Write notes', '-', 'No', 'Read them'],
    ]),
    'test/two.test.js': two,
    '.tieoff/checks/2/test/later.test.js': '',
  })
  const { branch } = await repo.run({ 1: add('exports.two = 2'), 2: make('notes') })
  expect(await pr([])).toMatchObject({ exitCode: 2, error: expect.stringContaining('no remote origin') })
  repo.git('init', '-q', '--bare', '../remote.git')
  repo.git('remote', 'add', 'origin', join(repo.top, 'remote.git'))
  repo.git('push', '-q', 'origin', 'main')
  expect(await pr([])).toMatchObject({ exitCode: 4, error: expect.stringContaining('gh is not on PATH') })
  writeFiles(bin, { gh })
  expect(await pr([], { LOGGED_OUT: '1' })).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('gh auth login'),
  })
  repo.write({ 'test/two.test.js': `${two}// eased\n` })
  expect(await pr(['--with-tests'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('step 1 have changed'),
  })
  await repo.tieoff('report', '--update-plan')
  expect(repo.read('CHAIN.md')).toMatch(/Export two.*Changed since the run.*\n.*Waiting for a person/)
  repo.write({ 'test/two.test.js': two })
  remote('symbolic-ref', 'HEAD', 'refs/heads/main')
  expect(await pr(['--branch', 'main', '--base', 'next'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('pull requests merge into'),
  })
  expect(remote('branch', '--format=%(refname:short)')).toBe('main')

  expect(await pr(['--with-tests'])).toMatchObject({
    exitCode: 0,
    action: 'created',
    tests: { added: ['test/two.test.js'] },
  })
  expect(JSON.parse(readFileSync(join(bin, 'gh.log'), 'utf8').trim().split('\n').at(-1)).join(' ')).toBe(
    `pr create --head ${branch} --title Work --body-file - --base main`,
  )
  expect(remote('rev-parse', `${branch}^`)).toBe(repo.git('rev-parse', branch))
  expect(remote('show', `${branch}:test/two.test.js`)).toBe(two.trimEnd())
  expect(stored().body).toContain('Waiting for a person')

  writeFiles(bin, { 'gh.json': JSON.stringify({ ...stored(), body: `Mine.\n\n${stored().body}\n\nAlso mine.` }) })
  await repo.tieoff('approve', '2')
  await repo.tieoff('resume')
  expect(await pr(['--with-tests'])).toMatchObject({ exitCode: 0, action: 'updated', branch })
  expect(remote('log', '--format=%s', `main..${branch}`)).toMatch(/^Add the tests.*\n.*Write notes\n.*Export two$/)
  expect(stored().body).toMatch(/^Mine\.\n\n<!-- tieoff -->\n# Work.*Both steps are verified.*Also mine\.$/s)
  expect(stored().body).not.toContain('Waiting')

  const accepted = repo.git('rev-parse', branch)
  repo.git('branch', '-f', branch, repo.git('commit-tree', '-p', branch, '-m', 'Mine', `${branch}^{tree}`))
  expect(await pr([])).toMatchObject({ exitCode: 0, ungraded: 1 })
  expect(stored().body).toContain('1 later commit that no check has seen')
  repo.git('branch', '-f', branch, accepted)

  const theirs = remote('commit-tree', '-p', branch, '-m', 'A review fix', `${branch}^{tree}`)
  remote('update-ref', `refs/heads/${branch}`, theirs)
  expect(await pr([])).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('commits that this run did not push'),
  })
  await repo.tieoff('reject', '2', '--reason', 'No')
  expect(await pr(['--branch', 'other'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('just the accepted work'),
  })
  expect(remote('for-each-ref', '--format=%(objectname)', 'refs/heads/tieoff', 'refs/heads/other')).toBe(theirs)
})

const action = parse(readFileSync(fromTop('action.yml'), 'utf8'))

test('actionlint accepts the Action, its steps, and the workflow in the manual', async (context) => {
  needs(context, 'actionlint')
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(fromTop('docs/reports.md'), 'utf8'))
  // actionlint reads an action's own steps only as those of a workflow.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]))
  const job = {
    'runs-on': 'ubuntu-latest',
    steps: action.runs.steps,
    outputs: Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, value])),
  }
  const { root } = makeRepo({
    'action.yml': readFileSync(fromTop('action.yml')),
    '.github/workflows/example.yml': example.replace(/OWNER\/tieoff@\S+/, './'),
    '.github/workflows/steps.yml': stringify({ on: { workflow_call: { inputs } }, jobs: { job } }),
  })
  const bin = `${toolsFolder}/actionlint/bin`
  const linted = await execa(`${bin}/actionlint`, [`-shellcheck=${bin}/shellcheck`], {
    cwd: root,
    reject: false,
    all: true,
  })
  expect(linted.all).toBe('')
  expect(linted.exitCode).toBe(0)
  expect(action.runs.steps.filter(({ run }) => run?.includes('${{'))).toEqual([])
})

test('the Action’s step runs and verifies a plan, and leaves its reports whatever the outcome', async () => {
  const repo = makeRepo({ 'my plan.md': plan([['Make a', '-', 'No', has('a')]]) })
  const { env, run } = action.runs.steps.find(({ id }) => id === 'tieoff')
  const play = async (inputs, event = { pull_request: { base: { sha: repo.git('rev-parse', 'HEAD') } } }) => {
    const temp = makeFolder({ output: '', summary: '', event: JSON.stringify(event) })
    const given = Object.entries(env).map(([name, value]) => {
      const [, input] = /inputs\.([\w-]+)/.exec(value)
      return [name, { plan: 'my plan.md', ...inputs }[input] ?? action.inputs[input].default ?? '']
    })
    const runner = {
      GITHUB_ACTION_PATH: fromTop(''),
      RUNNER_TEMP: temp,
      GITHUB_EVENT_PATH: `${temp}/event`,
      GITHUB_OUTPUT: `${temp}/output`,
      GITHUB_STEP_SUMMARY: `${temp}/summary`,
    }
    const variables = { ...repo.env, ...runner, ...Object.fromEntries(given) }
    const { exitCode } = await execa('bash', ['-e', '-c', run], {
      cwd: repo.root,
      env: variables,
      extendEnv: false,
      reject: false,
    })
    const outputs = Object.fromEntries(
      readFileSync(`${temp}/output`, 'utf8')
        .trim()
        .split('\n')
        .map((line) => line.split('=')),
    )
    return {
      exitCode,
      ...outputs,
      files: outputs.reports && readdirSync(outputs.reports),
      summary: readFileSync(`${temp}/summary`, 'utf8'),
    }
  }
  const files = ['report.html', 'report.md', 'report.xml']
  expect(await play({ 'agent-cmd': `echo "$(echo a)" > 'a'` })).toMatchObject({
    exitCode: 0,
    outcome: 'passed',
    branch: 'tieoff/work',
    files,
    summary: expect.stringContaining('**Verified**'),
  })
  expect(await play({ command: 'verify' })).toMatchObject({
    exitCode: 1,
    outcome: 'failed',
    files,
    summary: expect.stringMatching(/Step 1: failed.*cat a/s),
  })
  expect(await play({ command: 'verify' }, { before: '0'.repeat(40) })).toMatchObject({
    exitCode: 2,
    summary: expect.stringContaining('Give the input "from"'),
  })
  const before = repo.git('rev-parse', 'HEAD')
  repo.git('merge', '-q', 'tieoff/work')
  expect((await play({ command: 'verify' }, { before })).summary).toContain('Step 1: verified')
  repo.write({
    'my plan.md': plan([
      ['Draw the logo', '-', 'No', 'Look at the logo'],
      ['Make a', '-', 'No', has('a')],
    ]),
  })
  expect(await play({ command: 'verify' }, { before })).toMatchObject({
    exitCode: 3,
    outcome: 'waiting',
    summary: expect.stringContaining('Look at the logo'),
  })
  expect(await play({ command: 'verify', step: '2' }, { before })).toMatchObject({
    exitCode: 0,
    summary: expect.stringContaining('Taken as approved by a person: Look at the logo'),
  })
  expect(await play({ command: 'verify', step: '$(touch made)' })).toMatchObject({
    exitCode: 2,
    outcome: 'error',
    summary: expect.stringContaining('There is no step $(touch made)'),
  })
})
