import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { has, makeRepo, plan } from '../../support/repo.js'

const fromTop = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url))

const action = parse(readFileSync(fromTop('action.yml'), 'utf8'))

test('actionlint accepts the Action, its steps, and the workflows in the manual', async (context) => {
  needs(context, 'actionlint')
  const examples = [...readFileSync(fromTop('docs/reports.md'), 'utf8').matchAll(/```yaml\n(on:.*?)```/gs)]
  expect(examples).toHaveLength(2)
  // actionlint reads an action's own steps only as those of a workflow.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]))
  const job = {
    'runs-on': 'ubuntu-latest',
    steps: action.runs.steps,
    outputs: Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, value])),
  }
  const { root } = makeRepo({
    'action.yml': readFileSync(fromTop('action.yml')),
    ...Object.fromEntries(
      examples.map(([, text], at) => [`.github/workflows/${at}.yml`, text.replace(/OWNER\/tieoff@\S+/, './')]),
    ),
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
  await execa(`${bin}/shellcheck`, [fromTop('assets/action-prepare.sh')])
  expect(action.runs.steps.filter(({ run }) => run?.includes('${{'))).toEqual([])
})

test('the Action’s step runs and verifies a plan, and leaves its reports whatever the outcome', async () => {
  const repo = makeRepo({ 'my plan.md': plan([['Make a', '-', 'No', has('a')]]) })
  const PATH = `${makeFolder({ node: '#!/bin/sh\necho v16\n' })}:${repo.env.PATH}`
  const { env, run } = action.runs.steps.find(({ id }) => id === 'tieoff')
  const play = async (inputs, event = { pull_request: { base: { sha: repo.git('rev-parse', 'HEAD') } } }) => {
    const temp = makeFolder({ output: '', summary: '', event: JSON.stringify(event) })
    const given = Object.entries(env).map(([name, value]) => {
      if (name === 'OWN_NODE') return [name, process.execPath]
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
    const variables = { ...repo.env, PATH, ...runner, ...Object.fromEntries(given) }
    const { exitCode } = await execa('sh', ['-e', '-c', run], {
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
  const ran = await play({ 'agent-cmd': `echo "$(echo a)" > 'a'; node -v > version` })
  expect(ran).toMatchObject({
    exitCode: 0,
    outcome: 'passed',
    branch: 'tieoff/work',
    files: ['accepted.bundle', ...files],
    summary: expect.stringContaining('**Verified**'),
  })
  repo.git('clone', '-q', '--no-local', '--single-branch', '.', '../clone')
  repo.git('-C', '../clone', 'fetch', '-q', `${ran.reports}/accepted.bundle`, 'tieoff/work')
  expect(repo.git('-C', '../clone', 'show', 'FETCH_HEAD:version')).toBe('v16')

  repo.write({ 'left.txt': 'from an earlier step\n' })
  const { reports, files: kept } = await play({ 'agent-cmd': 'echo a > a' })
  expect(kept).toEqual(['accepted.patch', ...files])
  repo.git('-C', '../clone', 'apply', `${reports}/accepted.patch`)
  expect(repo.git('-C', '../clone', 'status', '--porcelain')).toBe('?? a')
  repo.git('clean', '-qf', 'left.txt')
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
  const waiting = await play({ 'agent-cmd': 'echo x > logo' })
  expect(waiting).toMatchObject({ outcome: 'waiting', branch: '' })
  expect(waiting.files).toEqual([...files, expect.stringMatching(/^step-1-\w+\.bundle$/)])
  // The plan is sealed, so its uncommitted version is in no commit of the bundle.
  const inClone = (...args) => repo.git('-C', '../clone', ...args)
  inClone('fetch', '-q', 'origin')
  inClone('fetch', '-q', join(waiting.reports, waiting.files[3]), 'refs/tieoff/*:refs/heads/waiting/*')
  expect(inClone('log', '--name-only', '--format=', '--branches=waiting', '^origin/main')).toBe('logo')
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

/** Runs the steps before tieoff's own, as a runner would, on a PATH that has only `programs` and a few real ones. */
function prepare(programs, variables) {
  const logged = (name) => `#!/bin/sh\necho "${name} $*" >> "$HOME/log"\n`
  const stubs = { id: '#!/bin/sh\necho 0\n', tee: '#!/bin/sh\nexit 1\n', 'apt-get': logged('apt-get') }
  const bin = makeFolder({ ...stubs, ...programs })
  for (const name of ['sh', 'env', 'git'])
    symlinkSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim(), join(bin, name))
  const fetched = makeFolder({ npm: logged('npm') })
  // It gives its own path as Node's, so that the real npm beside the real Node stays out of the test.
  writeFiles(fetched, { node: `#!/bin/sh\nexec '${process.execPath}' -e "process.execPath = '$0'; $2"\n` })
  const HOME = makeFolder({ log: '', path: '' })
  const read = (name) => readFileSync(join(HOME, name), 'utf8')
  const runner = {
    HOME,
    GITHUB_ACTION_PATH: makeFolder(),
    GITHUB_PATH: `${HOME}/path`,
    GITHUB_WORKSPACE: '/__w/shop',
    RUNNER_OS: 'Linux',
  }
  symlinkSync(fromTop('assets'), join(runner.GITHUB_ACTION_PATH, 'assets'))
  const play = (id, more) => {
    const { shell, run } = action.runs.steps.find((step) => step.id === id)
    const env = { ...runner, ...variables, ...more, GITHUB_OUTPUT: join(HOME, id) }
    execFileSync(join(bin, shell), ['-e', '-c', run], { env })
    return Object.fromEntries([...read(id).matchAll(/^(\w+)=(.*)$/gm)].map((found) => found.slice(1)))
  }
  return { bin, fetched, HOME, read, play }
}

const oldNode = `#!/bin/sh\nexec '${process.execPath}' -e "Object.defineProperty(process.versions, 'node', { value: '18.20.4' }); $2"\n`

test.each([
  ['an old Node', { node: oldNode, npm: '#!/bin/sh\nexit 1\n' }],
  ['no Node', {}],
])('a container with no sudo, no bash and %s gets a sandbox, and keeps its PATH', (_, programs) => {
  const job = prepare(programs, { RUNNER_ENVIRONMENT: 'github-hosted' })
  const found = job.play('machine', { PATH: job.bin, JOB_CONTAINER: 'abc' })
  expect(found).toEqual({ path: job.bin, node: '' })
  expect(job.read('.gitconfig')).toContain('directory = /__w/shop')
  const built = job.play('build', { PATH: `${job.fetched}:${job.bin}`, JOB_NODE: found.node, JOB_PATH: found.path })
  expect(built.node).toBe(join(job.fetched, 'node'))
  expect(job.read('path')).toBe(`${job.bin}\n`)
  expect(job.read('log')).toMatch(/^apt-get update.*\napt-get install .*bubblewrap\nnpm ci .*\nnpm run build\n$/)
})

test('a runner of your own with a new Node is left as it is', () => {
  const job = prepare({}, { RUNNER_ENVIRONMENT: 'self-hosted' })
  const { node } = job.play('machine', { PATH: `${job.fetched}:${job.bin}`, JOB_CONTAINER: '' })
  expect(node).toBe(join(job.fetched, 'node'))
  expect(readdirSync(job.HOME)).toEqual(['log', 'machine', 'path'])
  expect(job.read('log')).toBe('')
})
