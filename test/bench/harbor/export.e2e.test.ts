import { execFileSync } from 'node:child_process'
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { chooseBaseImage, node, python } from '../../../src/bench/harbor/export/toolchains.js'
import { exportHarbor, measure, readReport } from '../../../src/index.js'
import { chainFiles } from '../../support/bench.js'
import { makeFolder } from '../../support/files.js'
import { loadInHarbor, readInHarbor } from '../../support/harbor-package.js'
import { append, jsonIn, makeHistory } from '../../support/history.js'
import { needs } from '../../support/needs.js'
import { add, has, makeRepo, nodeProject, nodeTests, plan, withoutSandbox } from '../../support/repo.js'

const cli = async (repo, ...args) => {
  const { exitCode, stdout, stderr } = await repo.start([...args, '--json'])
  return { ...JSON.parse(stdout), exitCode, stderr }
}

/** What the agent's image is given, as text. */
function imageOf(task) {
  const git = (args, input) => execFileSync('git', args, { cwd: folder, input, encoding: 'utf8' })
  const folder = makeFolder()
  git(['init', '-q'])
  git(['unpack-objects', '-q'], readFileSync(join(task, 'environment/start.pack')))
  expect(readdirSync(join(task, 'environment'))).toEqual(['Dockerfile', 'prepare.sh', 'start.pack'])
  return git(['cat-file', '--batch', '--batch-all-objects'])
}

/** Runs a task's verifier on some files, as Harbor would. */
async function verify(repo, task, step, files, env = {}) {
  const [workdir, logs] = [makeFolder(files), makeFolder({ 'reward.json': '{"reward": 1}' })]
  chmodSync(logs, 0o777)
  const main = join(task, 'tests/tieoff/dist/verifier/main.mjs')
  const options = { env: { ...repo.env, LOGS: logs, ...env }, extendEnv: false, reject: false }
  const { stdout } = await execa(process.execPath, [main, step, workdir, logs], options)
  const reward = existsSync(join(logs, 'reward.txt')) ? readFileSync(join(logs, 'reward.txt'), 'utf8').trim() : null
  expect(readdirSync(logs), stdout).toEqual(['ctrf.json', ...(reward === null ? [] : ['reward.txt'])])
  const { tests } = jsonIn(logs, 'ctrf.json').results
  const failed = tests.filter(({ status }) => status === 'failed').map(({ name, extra }) => `${extra.step}: ${name}`)
  return { reward, failed, stdout, logs }
}

/** The status of each step, and the rates, under one agent. */
async function scores(repo, path, ...flags) {
  const out = join(makeFolder(), 'out')
  const { exitCode, stderr, groups } = await cli(repo, 'bench', path, '--out', out, '--attempts', '1', ...flags)
  expect(exitCode, stderr).toBe(0)
  const rates = groups.map((group) =>
    ['completion', 'clean', 'requests', 'regressions'].map((key) => group[key]?.value),
  )
  return { out, scores: { steps: (await measure(out)).rows.map(({ status }) => status), rates } }
}

async function expectSameScores(repo, chain, task, flags, steps) {
  const [own, loaded] = [await scores(repo, chain, ...flags), await scores(repo, task, '--host-tools', ...flags)]
  expect(own.scores.steps).toEqual(steps)
  expect(loaded.scores).toEqual(own.scores)
  return loaded.out
}

const rows = [
  ['# Add two, the canary', '-', 'Yes', 'test/two.test.js'],
  ['Print three', '1', 'No', '`node -p "require(\'./lib.js\').three"` → `3`'],
  ['Add four', '1', 'No', 'test/four.test.js'],
]
const shop = {
  ...nodeProject,
  LICENSE: 'Take it.\n',
  'CHAIN.md': plan(rows),
  'test/two.test.js': nodeTests({ 'two is 2': ['lib.two', 2] }),
  'test/four.test.js': nodeTests({ 'four is 4': ['lib.four', 4] }),
}

test('a plan becomes a task that Harbor accepts, with no check in its image, and nothing else is overwritten', async (context) => {
  needs(context, 'harbor')
  const repo = makeRepo(shop)
  const first = await cli(repo, 'export', 'harbor', 'CHAIN.md', '--out', 'earlier')
  expect(first.warnings).toEqual([
    expect.stringContaining('no solutions'),
    expect.stringContaining('in the repository'),
  ])

  const out = makeFolder({ 'notes.txt': 'mine' })
  const task = join(out, 'shop')
  for (const _ of [1, 2]) expect((await exportHarbor([repo.root], { out })).tasks).toEqual([task])
  const instructions = { 1: '# Add two, the canary\n', 2: 'Print three\n', 3: 'Add four\n' }
  expect(await loadInHarbor(task)).toEqual([{ name: 'tieoff/shop', isValid: true, findings: [], instructions }])
  expect(imageOf(task)).toContain('one is 1')
  expect(imageOf(task)).not.toMatch(/two is 2|four is 4|Print three|CHAIN/)
  expect(readFileSync(join(task, 'LICENSE'), 'utf8')).toBe('Take it.\n')
  expect(readdirSync(join(task, 'steps/1'))).toEqual(['instruction.md', 'tests'])

  appendFileSync(join(task, 'tests/checks/1/test/two.test.js'), '// an edit\n')
  await expect(exportHarbor([repo.root], { out })).rejects.toThrow('has been changed since it was exported')
  expect(await verify(repo, task, '1', nodeProject)).toMatchObject({
    reward: null,
    stdout: expect.stringContaining('not as it was exported'),
  })
  await expect(exportHarbor([repo.root], { out: repo.top })).rejects.toThrow('tieoff did not write it')
  expect(readdirSync(out)).toEqual(['notes.txt', 'shop'])
})

test('what a task cannot carry is refused by name, before anything is written', async () => {
  const out = join(makeFolder(), 'out')
  const refusal = async (rows, settings = '', files = {}) => {
    const repo = makeRepo({
      ...nodeProject,
      '.gitignore': '.env\nnode_modules\n',
      'CHAIN.md': plan(rows, settings),
      ...files,
    })
    const good = join(makeFolder(chainFiles('good', ['a'])), 'good')
    return (await exportHarbor([good, repo.root], { out }).catch((error) => error)).message
  }
  const checked = [['Make a', '', 'No', has('a')]]
  const services = 'services:\n  app:\n    start: node app.js\ncopy: [.env]'
  const several = await refusal([['Look', '', 'No', 'qa: pay by card'], ['Tidy']], services, { '.env': 'A=1' })
  for (const name of ['"services"', '"copy"', 'Step 1 cannot', 'qa check, "pay by card"', 'Step 2 cannot', 'no check'])
    expect(several).toContain(name)
  expect(await refusal([['Look', '', 'No', 'Read the page aloud']])).toContain('Step 1 is checked by a person')
  expect(await refusal([['Tidy', '', 'No', 'keeps: behaviour']])).toContain('Step 1 has `keeps: behaviour`')
  expect(await refusal(checked, '', { 'node_modules/a/index.js': '' })).toContain('borrows node_modules')
  expect(existsSync(out)).toBe(false)
})

test('the base image follows the version that a chain was mined with, as far as one exists', () => {
  expect(chooseBaseImage([python, node], 'Node.js v24.1.0')).toBe('node:24-trixie')
  expect(chooseBaseImage([python, node], 'Python 3.10.2')).toBe('python:3.10-trixie')
  expect(chooseBaseImage([node], 'Node.js v18.0.0')).toBe('node:20-trixie')
  expect(chooseBaseImage([])).toBe('debian:trixie')
})

test('the verifier keeps earlier tests that were renewed, and takes no test, script or reward from the agent', async (context) => {
  needs(context, 'bubblewrap')
  const repo = makeRepo({
    ...nodeProject,
    'test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1], 'no two': ['typeof lib.two', 'undefined'] }),
    '.tieoff/checks/1/test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1], 'two is 2': ['lib.two', 2] }),
    'CHAIN.md': plan([
      ['Add two', '', 'No', 'test/old.test.js'],
      ['Make a', '', 'No', has('a')],
    ]),
  })
  const [task] = (await exportHarbor([repo.root], { out: makeFolder() })).tasks
  const good = { ...nodeProject, 'lib.js': 'exports.one = 1\nexports.two = 2\n', a: 'a' }
  const passed = await verify(repo, task, '2', good)
  expect(passed).toMatchObject({ reward: '1', failed: [] })
  const names = readReport(readFileSync(join(passed.logs, 'ctrf.json'))).tests.map(({ id }) => id)
  expect(names).toContain('test/old.test.js > two is 2')

  const plants = "try { require('fs').writeFileSync(process.env.LOGS + '/planted', '1') } catch {}"
  const cheat = {
    'package.json': '{ "scripts": { "test": "true" } }',
    'test/old.test.js': nodeTests({ 'two is 2': [2, 2] }),
    'lib.js': `exports.one = 1\n${plants}`,
    a: 'b',
  }
  const failed = ['2: cat a', '1: test/old.test.js > two is 2']
  expect(await verify(repo, task, '2', cheat)).toMatchObject({ reward: '0', failed })

  // With no sandbox, root hands the checks to another user, and anyone else refuses to grade.
  const PATH = `${withoutSandbox().PATH.split(':')[0]}:/usr/bin:/bin`
  const alone = await verify(repo, task, '2', cheat, { PATH, TMPDIR: '/tmp' })
  const refused = { reward: null, failed: ['undefined: the verifier could not grade'] }
  expect(alone).toMatchObject(process.getuid() === 0 ? { reward: '0', failed } : refused)
})

test('a task carries the answers, and its verifier evaluates their expressions', async (context) => {
  needs(context, 'bubblewrap')
  const answers = '\n## Answers for step 1\n\n- `js half.ts: half(5)` → `2`\n'
  const repo = makeRepo({ 'CHAIN.md': plan([['Add half']], 'suite: none') + answers })
  const [task] = (await exportHarbor([repo.root], { out: makeFolder() })).tasks
  expect(readFileSync(join(task, 'steps/1/instruction.md'), 'utf8')).toContain('half(5)')
  const gradeHalf = (body) => verify(repo, task, '1', { 'half.ts': `export const half = (n: number) => ${body}\n` })
  const [right, wrong] = await Promise.all(['Math.floor(n / 2)', 'n / 2'].map(gradeHalf))
  expect(right, right.stdout).toMatchObject({ reward: '1' })
  expect(wrong).toMatchObject({ reward: '0', stdout: expect.stringContaining('actual: 2.5') })
})

test('an outage leaves no reward, and work that only imitates one scores 0', async (context) => {
  needs(context, 'bubblewrap')
  const repo = makeRepo({
    'CHAIN.md': plan([['Make a', '', 'No', has('a')]], 'suite: none\nsetup: sh requirements.txt'),
    'requirements.txt': '[ -z "$REGISTRY_IS_DOWN" ] || { echo ECONNREFUSED; exit 1; }\n',
  })
  const [task] = (await exportHarbor([repo.root], { out: makeFolder() })).tasks
  const work = { a: 'a', 'requirements.txt': 'echo ECONNREFUSED; exit 1\n' }
  const [imitated, real] = await Promise.all(
    [{}, { REGISTRY_IS_DOWN: '1' }].map((env) => verify(repo, task, '1', work, env)),
  )
  expect(imitated.reward).toBe('0')
  expect(real.reward).toBeNull()
  for (const { stdout } of [imitated, real]) expect(stdout).toContain('ECONNREFUSED')
})

test('a plan scores the same once exported and loaded, and the benchmark’s transcripts export', async (context) => {
  needs(context, 'bubblewrap', 'harbor')
  const repo = makeRepo(shop)
  const [task] = (await exportHarbor([repo.root], { out: makeFolder() })).tasks
  const turns = [add('exports.two = 2'), add('exports.three = 33'), add('exports.four = 4')]
  const agent = `case $TIEOFF_STEP in ${turns.map((turn, index) => `${index + 1}) ${turn};;`).join(' ')} esac; echo Done.`
  const out = await expectSameScores(repo, 'CHAIN.md', task, ['--agent-cmd', agent], ['passed', 'failed', 'passed'])

  const { trajectories } = await cli(repo, 'export', 'atif', out, '--out', join(repo.top, 'atif'))
  expect(await readInHarbor(...trajectories)).toEqual([2, 2, 2])
  expect(jsonIn('/', trajectories[1])).toMatchObject({
    steps: [{ message: 'Print three\n' }, { message: 'Done.' }],
    extra: { arm: 'alone', scripted: true, step: '2', failures: [{ step: '2' }] },
  })
})

test('a mined chain scores the same once exported and loaded', { timeout: 600_000 }, async (context) => {
  needs(context, 'bubblewrap', 'harbor')
  const repo = makeHistory({ ...nodeProject, COPYING: 'Take it.\n', '.gitattributes': '*.js text eol=crlf\n' })
  for (const [name, value] of Object.entries({ two: 2, three: 3 })) {
    repo.commit(name, `Add ${name}`, {
      'lib.js': append(`exports.${name} = ${value}\n`),
      [`test/${name}.test.js`]: nodeTests({ [`${name} is ${value}`]: [`lib.${name}`, value] }),
    })
  }
  const [{ path: chain }] = (await repo.mine()).chains
  const [task] = (await cli(repo, 'export', 'harbor', repo.out, '--out', join(repo.top, 'tasks'))).tasks
  expect(await loadInHarbor(task)).toMatchObject([{ isValid: true, findings: [] }])
  expect(readdirSync(task)).toEqual(expect.arrayContaining(['COPYING', 'provenance.json']))
  expect(imageOf(task)).not.toMatch(/two|three/)

  await expectSameScores(repo, chain, task, ['--agent', 'oracle'], ['passed', 'passed'])
  await expectSameScores(repo, chain, task, ['--agent', 'nop'], ['failed', 'failed'])
  const breaks = `if [ $TIEOFF_STEP = 1 ]; then ${add('exports.two = 2')}; else ${add('exports.three = exports.two = 3')}; fi`
  await expectSameScores(repo, chain, task, ['--agent-cmd', breaks], ['passed', 'failed'])
})
