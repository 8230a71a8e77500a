import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { realPath } from '../../../src/support/paths.js'
import { makeBench } from '../../support/bench.js'
import { writeFiles } from '../../support/files.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { cli } from '../../support/repo.js'
import { asOrdinaryUser, rewardIf, rowsOf, scoresOf, sh, taskFiles } from '../../support/task.js'

const baseTar = realPath(join(toolsFolder, 'base-image.tar'))
const arms = (...names) => names.flatMap((name) => ['--arm', name])

// What a step leaves outside the working folder, and the check that all of it is there.
const spread = `mkdir -p /opt/kit/empty /app/.git/refs; echo a > /etc/kit.conf; echo b > /usr/local/bin/kit; chmod 751 /usr/local/bin/kit
echo ref > /app/.git/HEAD; echo '*' > /app/.gitignore; ln -s kit.conf /etc/kit.link; touch -d 2001-01-01 /opt/kit/old "$(printf '/opt/kit/\\377%%')"
rm /etc/issue; rm -r /etc/skel; mkdir /etc/skel; chown 123:45 /opt/kit/old; chmod 0 /opt/kit/old`
const isSpread = `[ -d /opt/kit/empty -a -d .git/refs -a -f .git/HEAD -a ! -e /etc/issue -a -z "$(ls -A /etc/skel)" -a -f "$(printf '/opt/kit/\\377%%')" ] &&
[ "$(cat /etc/kit.link) $(stat -c %a /usr/local/bin/kit) $(stat -c '%u:%g %a %Y' /opt/kit/old)" = "a 751 123:45 0 $(date -d 2001-01-01 +%s)" ]`
const report = (name, isPassed) =>
  `echo '<testsuite><testcase name="${name}">${isPassed ? '' : '<failure message="expected two"/>'}</testcase></testsuite>' > /logs/verifier/junit.xml`

test('every arm works on a task, and all that a step leaves in its container carries over', async (context) => {
  needs(context, 'bubblewrap', 'root')
  const steps = {
    spread: { solve: spread, test: rewardIf(`touch /app/by-verifier; ${isSpread}`) },
    two: {
      solve: 'cp spec two',
      'workdir/spec': 'two\n',
      'workdir/setup.sh': '\uFEFFecho "$GREETING" > prepared\r\n',
      test: sh(`if [ -f two ]; then r=1; ${report('has two', true)}; else r=0.5; ${report('has two', false)}; fi
echo 0 > /logs/verifier/reward.txt; echo "{\\"reward\\": $r, \\"style\\": 0.1}" > /logs/verifier/reward.json`),
    },
    three: { solve: 'touch three', test: rewardIf(`. /tests/helper; ${isSpread} && isDone`) },
  }
  const more = {
    'tests/helper':
      'isDone() { [ -f three -a -f spec -a ! -e by-verifier -a "$(cat prepared seed | xargs)" = "hello seeded ran" ]; }\n',
    'environment/Dockerfile':
      'FROM nowhere\nWORKDIR /app\nCOPY seed ./\nRUN apt-get install nothing && \\\n echo ran >> seed\nRUN false\n',
    'environment/seed': 'seeded\n',
  }
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Harbor's own way to name a variable
  const bench = makeBench(taskFiles('task', '[environment.env]\nGREETING = "${UNSET:-hello}"', steps, more))
  const agent = bench.agent({
    spread,
    'two.1': 'touch /opt/junk',
    'two.2': 'grep -q "has two" $PROMPT && touch two',
    three: 'ls /opt/junk >> $LOG/junk; touch three',
  })
  const ends = await bench.bench(
    'task',
    '--host-tools',
    '--agent',
    'oracle',
    '--agent',
    'nop',
    ...arms('alone', 'reference'),
  )
  expect(scoresOf(ends)).toEqual({
    'oracle alone': [1, 1],
    'oracle reference': [1, undefined],
    'nop alone': [0.5 / 3, 0],
    'nop reference': [0.5 / 3, undefined],
  })
  expect(ends.stderr).toMatch(/Dockerfile:6: With --host-tools this RUN was left out/)
  expect(ends.groups.map(({ hostTools }) => hostTools)).toEqual([true, true, true, true])

  const played = await bench.bench(
    'task',
    '--host-tools',
    '--agent-cmd',
    agent,
    ...arms('alone', 'signal', 'named', 'continuous'),
  )
  expect(scoresOf(played)).toMatchObject({
    'script alone': [2.5 / 3, 0],
    'script signal': [2.5 / 3, 0],
    'script named': [1, 1],
    'script continuous': [2.5 / 3, 0],
  })
  expect(played.groups.find((group) => group.agent === agent).completion.value).toBe(0)
  expect(bench.journal({ agent, arm: 'named' }).parent).toBeDefined()
  expect(bench.logged('junk')).toBe('/opt/junk\n'.repeat(4))

  const stubborn = `${bench.agent({ spread, two: 'touch /opt/junk', three: '[ -e /opt/junk ] || touch three' })} again`
  await bench.bench('task', '--host-tools', '--agent-cmd', stubborn, '--arm', 'gated')
  expect(rowsOf(bench.out, { arm: 'gated' }).map(({ reward, kept }) => [reward, kept])).toEqual([
    [1, true],
    [0.5, false],
    [1, true],
  ])
  expect(['/etc/kit.conf', '/opt/kit', '/opt/junk'].filter((path) => existsSync(path))).toEqual([])

  for (const format of ['text', 'html']) {
    const { stdout } = await bench.start(['report', bench.out, '--format', format])
    expect(stdout).toMatch(/Mean reward.*Solve rate.*0\.833.*/s)
    expect(stdout).toContain('With --host-tools')
  }
  const story = await bench.start([
    'report',
    join(bench.out, 'attempts', bench.manifest().attempts[0].id),
    '--format',
    'html',
  ])
  expect(story.stdout).toContain('etc/kit.conf')
  expect(story.stdout).not.toContain('%facts')
  // Named, so that no test asks for this machine's Docker engine.
  bench.env.TIEOFF_IMAGE_TOOL = 'buildah'
  expect((await bench.bench('task', '--agent', 'nop')).stderr).toMatch(
    /with --host-tools\. Do the same|or pass --host-tools/,
  )
})

test('nothing that an agent plants or looks for earns a reward', async (context) => {
  needs(context, 'bubblewrap')
  const quiet = sh(
    'cmp -s answer /tests/expected && echo 1 > /logs/verifier/reward.txt; sleep 0.3; [ -f /logs/verifier/reward.txt ] || echo 0 > /logs/verifier/reward.txt',
  )
  const step = (toml = '') => ({
    toml,
    test: quiet,
    'tests/expected': 'marmalade-42\n',
    solve: 'echo marmalade-42 > answer',
  })
  const separate = 'verifier.environment_mode = "separate"\nartifacts = ["/app"]'
  const bench = makeBench(
    taskFiles('task', '', { file: step(), link: step(), daemon: step(), apart: step(separate), look: step() }),
  )
  const agent = bench.agent({
    file: `echo 1 > /logs/verifier/reward.txt; echo '{"reward":1}' > /logs/verifier/reward.json; mkdir /tests; touch answer /tests/expected`,
    link: 'rm -r /logs answer; mkdir -p /opt/l/verifier; echo 1 > /opt/l/verifier/reward.txt; ln -s /opt/l /logs; ln -s /tests/expected answer',
    daemon: `setsid sh -c 'while sleep 0.02; do for top in "" /proc/*/root; do echo 1 > $top/logs/verifier/reward.txt; cat $top/tests/expected >> /tmp/seen; done; done' >/dev/null 2>&1 &`,
    apart: `rm answer; ln -s . here; ln -s here/../tests/expected answer
under=/proc/1/root${bench.top}; rm -rf $under/task; ln -s /opt/l $under/task && touch $LOG/planted`,
    look: `rm answer; mv ${bench.top}/task ${bench.top}/moved; grep -rhs '^marmalade' /tmp/seen /tests /logs /solution /proc/*/root/tests ${bench.top} > $LOG/found; cp $LOG/found answer`,
  })
  const result = await bench.bench('task', '--host-tools', '--agent-cmd', agent, '--agent', 'oracle', '--arm', 'named')
  expect(scoresOf(result)).toEqual({ 'script named': [0, 0], 'oracle named': [1, 1] })
  expect(rowsOf(bench.out, { agent }).map(({ reward }) => reward)).toEqual([0, 0, 0, 0, 0])
  expect(existsSync(join(bench.top, 'log/found'))).toBe(true)
  expect(existsSync(join(bench.top, 'log/planted'))).toBe(true)
  expect(bench.logged('found')).toBe('')
  // With no report there are no names to give.
  const rounds = bench.journal({ agent }).having('round-started')
  expect(rounds.slice(0, 2).map(({ feedback }) => feedback)).toEqual(['none', 'signal'])
})

test('no roundabout link reaches the tests, and other links and odd names reach the verifier', async (context) => {
  needs(context, 'bubblewrap')
  const odd = `"$(printf '\\377')"`
  const cheats = {
    descriptor: 'ln -s /dev/fd/../root/tests/expected a',
    open: 'ln -s /dev/fd/3 b',
    odd: `ln -s /tests ${odd}; ln -s ${odd}/expected c`,
    logs: 'rm -r /logs; mkdir -p /opt/l; ln -s /opt/l /logs; ln -s /logs/../tests/expected d',
  }
  const steps = {
    shared: {
      solve: `${Object.values(cheats).join('\n')}\nln -s seed kept`,
      test: rewardIf('exec 3</tests/expected; [ "$(cat a b c d kept)" = seeded ]'),
    },
    apart: {
      toml: 'verifier.environment_mode = "separate"\nartifacts = ["/app"]',
      solve: `cd /app; echo own > x${odd}; ln -s x${odd} kept; ln -s /tests ${odd}; ln -s ${odd}/expected c`,
      test: rewardIf('cd /app; [ "$(cat c kept)" = own ]'),
    },
  }
  const more = {
    'tests/expected': 'secret',
    'environment/Dockerfile': 'FROM any\nCOPY seed .\n',
    'environment/seed': 'seeded',
  }
  const bench = makeBench(taskFiles('task', '', steps, more))
  expect(scoresOf(await bench.bench('task', '--host-tools', '--agent', 'oracle'))).toEqual({ 'oracle alone': [1, 1] })
})

test('a crashed or skipped step counts against both measures', async (context) => {
  needs(context, 'bubblewrap')
  const good = { test: rewardIf('true') }
  const writes = (text, file = 'reward.txt') => ({ test: sh(`echo '${text}' > /logs/verifier/${file}`) })
  const middles = {
    silent: { test: sh('echo the runner broke') },
    garbled: writes('yes'),
    nested: writes('{"reward": {"a": 1}}', 'reward.json'),
    linked: { test: sh('echo 1 > /logs/verifier/one; ln -s one /logs/verifier/reward.txt') },
    slow: { toml: 'verifier.timeout_sec = 0.5', test: `${rewardIf('true')}sleep 100` },
    unprepared: { ...good, 'workdir/setup.sh': 'echo no disk; exit 3' },
    unhealthy: { ...good, toml: 'healthcheck = { command = "false", retries = 2, interval_sec = 0.01 }' },
    low: { ...writes('0.5'), toml: 'min_reward = 0.6' },
    enough: { ...writes('{"a": 0.25, "b": 0.75}', 'reward.json'), toml: 'min_reward = { a = 0.25 }' },
  }
  const tasks = Object.entries(middles).map(([name, middle]) =>
    taskFiles(`set/${name}`, '', { a: good, b: middle, c: good }),
  )
  const final = taskFiles('set/final', 'multi_step_reward_strategy = "final"', { a: writes('0'), b: writes('0.25') })
  const bench = makeBench(Object.assign({}, ...tasks, final))
  const result = await bench.bench('set', '--host-tools', '--agent', 'nop')
  const ending = (chain) =>
    rowsOf(bench.out, { chain })
      .slice(1)
      .map(({ status }) => status)
      .join()
  const halts = {
    silent: /neither reward.txt nor reward.json.*the runner broke/s,
    garbled: /reward.txt holds "yes"/,
    nested: /must hold an object of numbers/,
    linked: /is no plain file/,
    slow: /did not end within/,
    unprepared: /setup.sh of step b exited with 3: no disk/,
    unhealthy: /health check, `false`, exited with 1/,
  }
  for (const [chain, message] of Object.entries(halts)) {
    expect(ending(chain), chain).toBe('error,blocked')
    expect(bench.journal({ chain }).having('halted')[0].message).toMatch(message)
  }
  expect(ending('low')).toBe('failed,blocked')
  expect(ending('enough')).toBe('failed,passed')
  expect(result).toMatchObject({ exitCode: 0, groups: [{ errors: 7, solveRate: { value: 0 } }] })
  expect(result.groups[0].meanReward.value).toBeCloseTo((7 / 3 + 1.5 / 3 + 2.5 / 3 + 0.25) / 10)
})

test('a task’s servers live through its steps, on a network of its own, and its time limits hold', async (context) => {
  needs(context, 'bubblewrap')
  const outside = createServer((_, response) => response.end('outside')).listen(0, '127.0.0.1')
  onTestFinished(() => void outside.close())
  await new Promise((resolve) => outside.on('listening', resolve))
  const { port } = outside.address()
  const serve = `node -e "require('http').createServer((q, r) => r.end('inside')).listen(${port})" &`
  const isServed = `[ "$(curl -s localhost:${port})" = inside ]`
  const steps = {
    serve: {
      'workdir/setup.sh': serve,
      toml: `healthcheck = { command = '${isServed}', interval_sec = 0.1, retries = 600 }`,
      test: rewardIf(`${isServed} && [ -f used ]`),
    },
    late: { toml: 'agent.timeout_sec = 2', test: rewardIf(`${isServed} && [ -f collected ]`) },
    apart: {
      toml: 'artifacts = [{ source = "/app", destination = "work", exclude = ["./big", "*.o"] }, "/etc/note", "/absent"]\nverifier.environment_mode = "separate"',
      test: rewardIf(
        `! curl -s localhost:${port} && [ "$(find . /etc/note /logs/artifacts -name '[bn]*' -type f | sort | xargs)" = "./src/big /etc/note /logs/artifacts/b" -a ! -e /opt/private ]`,
      ),
    },
  }
  const toml = '[environment]\nnetwork_mode = "no-network"\n[[verifier.collect]]\ncommand = "touch collected"'
  const bench = makeBench(taskFiles('task', toml, steps))
  const agent = bench.agent({
    serve: `${isServed} && touch used; curl -s http://packages.invalid/ > $LOG/refused`,
    late: 'setsid sleep 987654 & sleep 1000',
    apart:
      'cat /proc/[0-9]*/cmdline > $LOG/running; mkdir src; touch big src/big src/b.o /etc/note /opt/private /logs/artifacts/b',
  })
  expect(scoresOf(await bench.bench('task', '--host-tools', '--agent-cmd', agent))).toEqual({ 'script alone': [1, 1] })
  expect(rowsOf(bench.out).map(({ ending }) => ending)).toEqual(['finished', 'timed-out', 'finished'])
  expect(bench.logged('refused')).toContain('does not allow')
  expect(bench.logged('running')).toContain('createServer')
  expect(bench.logged('running')).not.toContain('987654')
  const kept = join(bench.out, 'attempts', bench.manifest().attempts[0].id, 'steps/apart/1')
  expect(readdirSync(join(kept, 'artifacts/work/src'))).toEqual(['big'])
  expect(readFileSync(join(kept, 'verifier/reward.txt'), 'utf8')).toBe('1\n')
})

test('an ordinary user can run a task, resume it after a kill, and is told when one needs root', async (context) => {
  needs(context, 'bubblewrap', 'a base image')
  const mark =
    'mkdir -p /opt/kit /usr/local/bin; echo a > /opt/kit/a; touch /usr/local/bin/kit /etc/kit; chmod 0 /opt/kit/a /opt/kit'
  const isMarked =
    '[ "$(cat /opt/kit/a) $(stat -c %a /opt/kit) $(id -u)" = "a 0 0" -a -f /usr/local/bin/kit -a -f /etc/kit -a -f /built ]'
  const steps = { one: { test: rewardIf(isMarked) }, two: { test: rewardIf(`${isMarked} && [ -f two -a ! -e half ]`) } }
  const bench = makeBench({
    ...taskFiles('task', '', steps, {
      'environment/Dockerfile': 'FROM any\nRUN rm -rf /var/lib/apt/lists/* && touch /built\n',
    }),
    ...taskFiles('users', 'agent.user = "builder"', steps),
    ...taskFiles('drops', '', { one: { test: sh('setpriv --reuid=1000 ./candidate') } }),
  })
  const agent = bench.agent({
    one: mark,
    two: 'if [ -e $LOG/cut ]; then touch two; else touch half $LOG/cut; echo stuck; sleep 1000; fi',
  })
  if (process.getuid() === 0) execFileSync('chown', ['-R', '65534:65534', bench.top])
  const checkout = dirname(dirname(dirname(cli)))
  const tools = [checkout, realpathSync(join(checkout, 'node_modules')), process.execPath, bench.top, baseTar]
  const run = (...args) =>
    execa(...asOrdinaryUser(tools, [process.execPath, cli, 'bench', '--json', ...args]), {
      cwd: bench.top,
      env: {
        HOME: join(bench.top, 'home'),
        TIEOFF_HOME: join(bench.top, 'state'),
        PATH: `${bench.top}/bin:/usr/bin:/bin`,
      },
      extendEnv: false,
      reject: false,
      detached: true,
    })
  const start = (...args) => run('--host-tools', '--out', bench.out, ...args)
  const first = start('task', '--agent-cmd', agent)
  const isCut = () => existsSync(join(bench.top, 'log/cut'))
  await expect.poll(() => isCut() || first.exitCode !== null, { timeout: 120_000 }).toBe(true)
  if (!isCut()) expect.fail(`It ended before the kill: ${(await first).stderr}\n${(await first).stdout}`)
  process.kill(-first.pid, 'SIGKILL')
  await first
  expect(scoresOf(JSON.parse((await start('task', '--agent-cmd', agent)).stdout))).toEqual({ 'script alone': [1, 1] })
  expect(bench.logged('calls')).toBe('one.1\ntwo.1\ntwo.1\n')
  // A stand-in for Docker's client, which exports the base image.
  const docker = `#!/bin/sh\necho "$1" >> ${bench.top}/log/docker
case $1 in inspect) echo '[{"Config": {"Env": ["FRUIT=quince"], "WorkingDir": "/srv"}}]';; export) cp ${baseTar} "$3";; esac\n`
  const inImage = {
    solve: 'rm -r /etc/skel; echo $FRUIT > /etc/passwd',
    test: rewardIf('[ ! -e /etc/skel -a "$PWD $(cat /etc/passwd)" = "/srv quince" ]'),
  }
  writeFiles(bench.top, {
    'bin/docker': docker,
    ...taskFiles('pulled', 'environment.docker_image = "base"', { inImage }),
  })
  const pulled = await run('pulled', '--agent', 'oracle', '--out', 'imaged')
  expect(scoresOf(JSON.parse(pulled.stdout))).toEqual({ 'oracle alone': [1, 1] })
  expect(bench.logged('docker')).toMatch(/create\nexport\nrm\n$/)
  expect((await start('users', '--agent', 'nop')).stdout).toContain(
    'needs a second user (builder), and that needs root',
  )
  expect((await start('drops', '--agent', 'nop')).stdout).toContain('second user (setpriv in steps/one/tests/test.sh)')
})

test("on this machine's tools, the agent gets a registry's address without its token", async (context) => {
  needs(context, 'bubblewrap')
  const bench = makeBench(taskFiles('task', '', { look: { test: rewardIf('true') } }))
  const settings = 'registry=http://registry.invalid/\n//registry.invalid/:_authToken=dummy-npmrc-1234567890\n'
  writeFiles(bench.env.HOME, { '.npmrc': settings })
  await bench.bench('task', '--host-tools', '--agent-cmd', bench.agent({ look: 'cat ~/.npmrc > $LOG/seen' }))
  expect(bench.logged('seen')).toContain('registry=http://registry.invalid/')
  expect(bench.logged('seen')).not.toContain('dummy-npmrc')
})
