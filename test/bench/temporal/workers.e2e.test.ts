import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import { agentCli } from '../../support/agent-cli.js'
import { chainFiles, makeBench, requestsByArm } from '../../support/bench.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { until } from '../../support/processes.js'
import { cli, has, make, plan } from '../../support/repo.js'
import { rewardIf, scoresOf, taskFiles } from '../../support/task.js'
import { startTemporal, startWorker } from '../../support/temporal.js'

const slow = { timeout: 600_000 }
const arms = (...names) => names.flatMap((name) => ['--arm', name])
const server = {}

beforeEach(async (context) => {
  needs(context, 'temporal', 'bubblewrap')
  if (!server.address) Object.assign(server, await startTemporal(makeFolder()), { bundles: join(makeFolder(), 'kept') })
})
afterAll(() => server.stop?.())

/** A `makeBench` with a queue of its own. */
function makeStudy(queue, files, options = {}) {
  const repo = makeBench(files, options)
  const flags = ['--temporal', server.address, '--queue', queue]
  const mark = (name) => writeFiles(repo.top, { [`log/${name}`]: '.' })
  return {
    ...repo,
    flags,
    mark,
    addWorker: (env = {}) => startWorker(repo, [...flags, '--jobs', '1'], { ...server, env }),
    /** Waits for a round to be caught in a `trap`, and gives the name of its worker. */
    async caught(name) {
      await until(() => repo.logged(`${name}.caught`).endsWith('\n'))
      return repo.logged(`${name}.caught`).trim()
    },
  }
}

/** Shell that holds one round, once `name.set` exists, until `name.free` does. Then it runs `after`. */
const trap = (name, after = ':') =>
  `if rm $LOG/${name}.set 2>/dev/null; then echo "$WORKER" > $LOG/${name}.caught; until [ -e $LOG/${name}.free ]; do sleep 0.1; done; ${after}; fi`

const everythingIn = (repository) =>
  execFileSync('git', ['--git-dir', repository, 'cat-file', '--batch', '--batch-all-objects'], { maxBuffer: 1e9 })

test('workers give the results of the local pool, though one is frozen, one killed and one stopped', slow, async () => {
  const repo = makeStudy('faults', { ...chainFiles('letters', ['a', 'b']), 'letters/start/.gitignore': '*.tmp\n' })
  const places = '~/note /tmp/note own.tmp'
  const recall = `echo recalls $(cat ${places} 2>/dev/null); for place in ${places}; do echo $TURN >> $place; done`
  const stale = `${make('a')}; echo stale | tee junk ${places}; touch $LOG/stale; exit`
  const agent = repo.agent({
    1.1: `${trap('frozen', stale)}; ${trap('successor')}; ${recall}`,
    1.2: `${trap('killed')}; ${recall}; ${make('a')}`,
    2: `[ ! -e ~/note ] || ${trap('stopped')}; ${recall}; ${make('b')}`,
  })
  const asked = ['letters', '--agent-cmd', agent, ...arms('alone', 'signal', 'continuous'), '--jobs', '1']
  const here = join(repo.top, 'here')
  const local = await repo.bench(...asked, '--out', here)
  expect(requestsByArm(local), local.stderr).toEqual({ alone: 0.5, signal: 1, continuous: 0.5 })

  const workers = { x: await repo.addWorker({ WORKER: 'x' }), y: await repo.addWorker({ WORKER: 'y' }) }
  for (const name of ['frozen', 'successor', 'killed', 'stopped']) repo.mark(`${name}.set`)
  const running = repo.bench(...asked, ...repo.flags, '--worker-timeout', '5s')

  // Its agent goes on, and passes the step that its successor will fail.
  const frozen = workers[await repo.caught('frozen')]
  frozen.kill('SIGSTOP')
  repo.mark('frozen.free')
  await until(() => existsSync(join(repo.top, 'log/stale')))
  expect(workers[await repo.caught('successor')]).not.toBe(frozen)
  frozen.kill('SIGCONT')
  await until(() => frozen.said.includes('Another worker has taken this step over'))
  repo.mark('successor.free')

  workers[await repo.caught('killed')].kill('SIGKILL')
  const stopped = workers[await repo.caught('stopped')]
  stopped.kill('SIGTERM')
  expect((await stopped.ended()).exitCode, stopped.said).toBe(0)
  await repo.addWorker({ WORKER: 'z' })

  const result = await running
  expect(result, result.stderr).toMatchObject({ exitCode: 0, spent: local.spent })
  expect(requestsByArm(result)).toEqual(requestsByArm(local))
  for (const arm of ['alone', 'signal', 'continuous']) {
    const storyIn = (folder) =>
      repo
        .journal({ arm }, folder)
        .events.filter(({ type }) => ['round-ended', 'graded', 'kept'].includes(type))
        .map(({ type, step, round, tree, claim, verdict }) => [
          type,
          step,
          round,
          tree,
          claim,
          verdict?.failures.length,
        ])
    expect(storyIn(repo.out), arm).toEqual(storyIn(here))
    expect(repo.journal({ arm }).own.map(({ type }) => type)).toContain('round-abandoned')
  }
  expect(repo.journal({ arm: 'signal' }).having('round-ended')[1].claim).toContain('recalls 1.1 1.1 1.1')
  expect(repo.journal({ arm: 'continuous' }).having('round-ended')[1].claim).toContain('recalls 1.1 1.1 1.1')
  expect(everythingIn(join(repo.out, 'store')).includes('stale')).toBe(false)
  const transcript = join(repo.out, 'attempts', repo.manifest().attempts[0].id, 'transcripts/step-1-round-1.log')
  expect(readFileSync(transcript, 'utf8')).toBe('recalls\nDone.\n')
  expect((await repo.start(['report', repo.out, '--format', 'html', '--out', join(repo.top, 'r.html')])).exitCode).toBe(
    0,
  )
})

test(
  'through a git remote, a fork goes on with Claude’s conversation elsewhere, and no key leaves',
  slow,
  async (context) => {
    const claude = await agentCli(context, 'claude')
    const repo = makeStudy('remote', chainFiles('letters', ['a']))
    const remote = makeFolder()
    execFileSync('git', ['init', '--quiet', '--bare', remote])
    execFileSync('git', ['-C', remote, 'config', 'receive.fsckObjects', 'true'])
    // An address that only git's settings make sense of, as with any host.
    const address = 'storage.invalid:study.git'
    const git = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: `url.${remote}.insteadOf`, GIT_CONFIG_VALUE_0: address }
    const settings = { '.gitconfig': `[url "${remote}"]\ninsteadOf = ${address}\n` }
    const [key, setting] = ['dummy-key-of-the-first-worker', 'a setting that only this worker has']
    writeFiles(claude.home, { ...settings, '.claude/notes.md': setting })
    Object.assign(repo.env, git, { PATH: '/usr/bin:/bin' })
    claude.server.script(
      claude.run('echo $SPARE_API_KEY | tee ~/kept'),
      claude.say('A first thought.'),
      claude.run(make('a')),
      claude.say('Mended.'),
    )
    const asked = ['letters', '--agent', 'claude', '--model', claude.model, ...arms('alone', 'signal'), ...repo.flags]
    const bench = (budget) => repo.bench(...asked, '--remote', address, '--budget', budget)
    const env = { ...claude.env, GIT_CONFIG_COUNT: '0' }

    const first = await repo.addWorker({ ...env, SPARE_API_KEY: key })
    const poor = await bench('0.0001')
    expect(poor, poor.stderr).toMatchObject({
      exitCode: 4,
      stopped: expect.stringContaining('budget'),
      spent: { rounds: 1 },
    })
    first.kill('SIGINT')
    await first.ended()
    rmSync(first.state, { recursive: true })

    await repo.addWorker(env)
    const result = await bench('5')
    expect(result, result.stderr).toMatchObject({ exitCode: 0, spent: { rounds: 2 } })
    expect(requestsByArm(result)).toEqual({ alone: 0, signal: 1 })
    expect(repo.manifest().agents).toMatchObject([{ resumes: true, version: expect.stringMatching(/^\d+\.\d+/) }])
    expect(
      repo
        .journal({ arm: 'signal' })
        .having('round-started')
        .map(({ resumed }) => resumed),
    ).toEqual([false, true])
    expect(claude.server.requests.some(({ text }) => text.includes(key))).toBe(true)
    expect(claude.server.requests.find(({ text }) => text.includes('Verification failed')).text).toContain(
      'A first thought.',
    )

    const stored = everythingIn(remote)
    expect(stored.includes('A first thought.'), 'the conversation is stored').toBe(true)
    expect(stored.includes(key), 'the key is stored').toBe(false)
    expect(stored.includes(setting), 'the setting is stored').toBe(false)
    const { id, attempts } = repo.manifest()
    const history = await server.ask('workflow', 'show', '-w', `tieoff/${id}/${attempts[0].id}`, '-o', 'json')
    const payloads = [...history.matchAll(/"data": *"([^"]+)"/g)].map(([, data]) => atob(data)).join('')
    expect(payloads).toContain(address)
    expect(payloads).not.toContain(key)
  },
)

test(
  'a plan goes on after Ctrl-C and after bench is killed, with no answer in reach and no key stored',
  slow,
  async () => {
    const rows = ['a', 'b'].map((name) => [`Make ${name}`, '', 'No', has(name)])
    const repo = makeStudy('resume', {}, { repository: { 'CHAIN.md': plan(rows, 'suite: none') } })
    const key = 'dummy-key-of-some-provider'
    const look = `ls -A ${repo.out} ${repo.root} 2>/dev/null | grep -c -E '^(store|CHAIN.md)$'`
    const agent = repo.agent({
      1: `${trap('stop')}; ${trap('leak', 'env > env.txt')}; echo found $(${look}); ${make('a')}`,
      2: `${trap('kill')}; ${make('b')}`,
    })
    const worker = await repo.addWorker({ WORKER: 'x', SOME_API_KEY: key })
    const asked = [repo.root, '--agent-cmd', agent, ...repo.flags]

    repo.mark('stop.set')
    const interrupted = repo.startBench(asked)
    await repo.caught('stop')
    interrupted.kill('SIGINT')
    expect(JSON.parse((await interrupted).stdout).stopped).toMatch(/^Stopped on request/)
    expect(repo.journal({}).having('halted')).toMatchObject([{ stopped: true }])

    for (const name of ['leak.set', 'leak.free']) repo.mark(name)
    expect(await repo.bench(...asked)).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining("this worker's keys"),
    })
    expect(everythingIn(join(repo.out, 'store')).includes(key)).toBe(false)

    repo.mark('kill.set')
    const killed = repo.startBench(asked)
    await repo.caught('kill')
    killed.kill('SIGKILL')
    await killed
    repo.mark('kill.free')
    const stored = () => everythingIn(join(repo.out, 'store')).toString('latin1')
    await until(() => /"type":"round-ended","step":"2"/.test(stored()))
    expect(repo.journal({}).having('round-ended')).toHaveLength(1)

    const before = repo.calls().length
    const result = await repo.bench(...asked, '--attempts', '2')
    expect(result, result.stderr + worker.said).toMatchObject({
      exitCode: 0,
      groups: [{ attempts: 2 }],
      spent: { rounds: 4 },
    })
    expect(requestsByArm(result)).toEqual({ alone: 1 })
    expect(repo.calls().slice(before)).toEqual(['1.1', '2.1'])
    expect(repo.journal({ attempt: 2 }).having('launched')).toHaveLength(1)
    expect(repo.journal({ attempt: 2 }).having('round-ended')[0].claim).toContain('found 0')
  },
)

test('a Harbor task’s container moves to another worker, and one with a service stays', slow, async () => {
  const toml = `[environment.env]\nGREETING = "\${ONLY_ON_WORKERS}"`
  const kit = { test: rewardIf('[ -f /opt/kit -a ! -e /etc/issue ]') }
  const served = {
    'workdir/setup.sh': 'nohup sleep 600 >/dev/null 2>&1 &\necho $! > /opt/pid\n',
    test: rewardIf('true'),
  }
  const repo = makeStudy('tasks', {
    ...taskFiles('tasks/files', toml, { kit, greet: { test: rewardIf('[ "$(cat /opt/kit)" = "x y hello" ]') } }),
    ...taskFiles('tasks/service', '', { serve: served, ask: { test: rewardIf('[ -f /opt/alive ]') } }),
  })
  const agent = repo.agent({
    kit: 'printf "$WORKER" > /opt/kit; rm /etc/issue',
    greet: `${trap('move')}; echo " $WORKER $GREETING" >> /opt/kit`,
    ask: 'grep -q 600 /proc/$(cat /opt/pid)/cmdline && touch /opt/alive',
  })
  const first = await repo.addWorker({ WORKER: 'x', ONLY_ON_WORKERS: 'hello' })
  repo.mark('move.set')
  const running = repo.bench('tasks', '--host-tools', '--agent-cmd', agent, '--jobs', '1', ...repo.flags)
  await repo.caught('move')
  first.kill('SIGTERM')
  await first.ended()
  await repo.addWorker({ WORKER: 'y', ONLY_ON_WORKERS: 'hello' })
  const result = await running
  expect(scoresOf(result), result.stderr).toEqual({ 'script alone': [1, 1] })
  expect(result).toMatchObject({ exitCode: 0, groups: [{ attempts: 2, errors: 0 }] })
})

test('a bench that has lost an attempt to another cannot end that one’s workflow', async () => {
  const script = `const { TemporalClient } = await import(process.argv[1])
    const client = await TemporalClient.connect({ address: process.argv[2], queue: 'ousted' }, {})
    const old = await client.start('attempt', 'contested', {})
    await client.start('attempt', 'contested', {})
    await client.callQuietly(() => old.signal('end'))
    await client.callQuietly(() => old.terminate('Ousted.'))
    await client.close()`
  const client = join(dirname(cli), '../bench/temporal/client/client.js')
  await execa(process.execPath, ['--input-type=module', '-e', script, client, server.address])
  const history = await server.ask('workflow', 'show', '-w', 'contested', '-o', 'json')
  expect(history).toContain('EXECUTION_STARTED')
  expect(history).not.toMatch(/EXECUTION_(SIGNALED|TERMINATED)/)
})

test('what is missing is named, and nothing is left behind', slow, async () => {
  const repo = makeStudy('missing', chainFiles('letters', ['a']))
  const refusal = async (...flags) => {
    const { exitCode, error } = await repo.bench('letters', '--agent', 'nop', ...repo.flags, ...flags)
    expect(existsSync(repo.out)).toBe(false)
    return `${exitCode} ${error}`
  }
  expect(await refusal('--temporal', 'http://localhost')).toMatch(/^2 .* Write HOST:PORT/)
  expect(await refusal('--agent-cmd', 'API_KEY=dummy-key-1234 agent')).toMatch(/^2 .*API_KEY=\[secret\]/)
  expect(await refusal('--namespace', 'nowhere')).toMatch(/^4 .*Check --namespace/)
  expect(await refusal('--remote', join(repo.top, 'nowhere'))).toMatch(/^4 Could not read .*nowhere/)
  expect(await refusal('--worker-timeout', '1s')).toMatch(/^4 No worker .*`tieoff worker --temporal 127/)

  const [project, older] = [dirname(dirname(dirname(cli))), makeFolder()]
  const manifest = JSON.parse(readFileSync(join(project, 'package.json'), 'utf8'))
  writeFiles(older, { 'package.json': JSON.stringify({ ...manifest, version: '0.0.1' }) })
  for (const part of ['dist/cli', 'assets']) cpSync(join(project, part), join(older, part), { recursive: true })
  // Temporal's packages are among the project's dev dependencies, and a user's installation lacks them.
  mkdirSync(join(older, 'node_modules'))
  for (const name of readdirSync(join(project, 'node_modules')).filter((each) => each !== '@temporalio'))
    symlinkSync(join(project, 'node_modules', name), join(older, 'node_modules', name))
  const start = (args, options) =>
    execa(process.execPath, [join(older, 'dist/cli/main.js'), ...args], { ...options, extendEnv: false, reject: false })
  const bare = await start(['worker', ...repo.flags], { env: repo.env })
  expect(`${bare.exitCode} ${bare.stderr}`).toMatch(/^4 .*\n\n {2}npm install --prefix .*@temporalio\/worker/)
  await startWorker({ ...repo, start }, repo.flags, { ...server, env: { NODE_PATH: join(project, 'node_modules') } })
  const pollers = () => server.ask('task-queue', 'describe', '--task-queue', 'missing')
  await until(async () => (await pollers()).includes('tieoff 0.0.1'))
  expect(await refusal('--worker-timeout', '1s')).toMatch(/^4 The worker .* has tieoff 0\.0\.1 and this is/)

  const other = createServer((socket) => socket.destroy())
  await new Promise((resolve) => other.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => other.close())
  expect(await refusal('--temporal', `127.0.0.1:${other.address().port}`)).toMatch(/^4 No Temporal server answers/)
})
