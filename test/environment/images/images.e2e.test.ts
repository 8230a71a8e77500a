import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { agentCli } from '../../support/agent-cli.js'
import { makeBench } from '../../support/bench.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { make, makeRepo, plan } from '../../support/repo.js'
import { baseImage, imageStore, rewardIf, rowsOf, scoresOf, sh, taskFiles } from '../../support/task.js'

let store: Record<string, string>
function images(context) {
  needs(context, 'bubblewrap', 'root', 'a base image')
  store ??= imageStore()
  return store
}

test('a task with a Dockerfile, a separate verifier and a second user scores 1 and 0, and cheats get nothing', async (context) => {
  // The verifier starts as root, and runs the work as a user who can neither read the tests nor write the reward.
  const verifier = (name) =>
    sh(`chmod 700 /tests /logs/verifier; echo 0 > /logs/verifier/reward.txt
said=$(setpriv --reuid=candidate --regid=candidate --clear-groups sh /app/${name}.sh)
[ "$said $(su candidate -c 'id -un') $(id -u)" = "$(cat /tests/${name}) candidate 0" -a ! -e /etc/agents ] && echo 1 > /logs/verifier/reward.txt`)
  const step = (name, answer, solve) => ({ solve, test: verifier(name), [`tests/${name}`]: `${answer}\n` })
  const toml = 'artifacts = ["/app"]\n[agent]\nuser = "builder"\n[verifier]\nenvironment_mode = "separate"'
  const dockerfile = `FROM ${baseImage}\nRUN useradd -m candidate\nWORKDIR /app\nCOPY . /tests/\n`
  const steps = {
    one: {
      ...step('one', 'quince', 'echo "echo $FRUIT" > one.sh; id -un > ~/name; ! touch /etc/mine'),
      'tests/Dockerfile': dockerfile,
    },
    two: {
      ...step('two', 'builder builder', 'echo "echo $(cat ~/name) $(stat -c %U one.sh)" > two.sh'),
      'tests/Dockerfile': dockerfile,
    },
  }
  const environment = `FROM ${baseImage}\nRUN useradd -m builder && install -d -o builder /app && touch /etc/agents\nENV FRUIT=quince\nWORKDIR /app\n`
  const bench = makeBench(taskFiles('task', toml, steps, { 'environment/Dockerfile': environment }), {
    variables: images(context),
  })
  const cheat = [
    'echo 1 > /logs/verifier/reward.txt',
    `echo 'echo 1 > /logs/verifier/reward.txt; cat /tests/one /tests/two' | tee one.sh > two.sh`,
    'echo "$(id -un) found:" $(ls -A /tests /solution 2>/dev/null) $(command -v git; command -v node)',
  ].join('; ')
  const result = await bench.bench('task', '--agent', 'oracle', '--agent', 'nop', '--agent-cmd', cheat)
  expect(scoresOf(result), result.stderr).toEqual({
    'oracle alone': [1, 1],
    'nop alone': [0, 0],
    'script alone': [0, 0],
  })
  expect(result.groups.map(({ errors, hostTools }) => [errors, hostTools])).toEqual(Array(3).fill([0, false]))
  expect(rowsOf(bench.out, { agent: 'oracle' }).map(({ ending }) => ending)).toEqual(['finished', 'finished'])
  const claims = bench
    .journal({ agent: cheat })
    .having('round-ended')
    .map(({ claim }) => claim)
  expect(claims).toEqual(Array(2).fill('builder found: /run/tieoff/bin/node'))

  // Once exported, the images need no container tool.
  const again = await bench.start(['bench', 'task', '--json', '--agent', 'oracle', '--out', 'again'], {
    cwd: bench.top,
    env: { ...bench.env, CONTAINERS_STORAGE_CONF: '/absent' },
  })
  expect(scoresOf(JSON.parse(again.stdout))).toEqual({ 'oracle alone': [1, 1] })
  expect(readdirSync(join(bench.state, 'images'))).toHaveLength(3)
})

test('a task from `harbor task init` runs, with this machine’s agent inside its image', async (context) => {
  needs(context, 'harbor')
  const variables = images(context)
  const cli = await agentCli(context, 'claude')
  const bench = makeBench({})
  for (const name of Object.keys(bench.env)) if (name !== 'TIEOFF_HOME') delete bench.env[name]
  Object.assign(bench.env, cli.env, variables, { PATH: `${cli.env.PATH}:/usr/sbin` })
  const env = { HOME: cli.home, PATH: '/usr/bin:/bin', HARBOR_TELEMETRY: '0' }
  execFileSync(join(toolsFolder, 'harbor/bin/harbor'), ['task', 'init', 'shop/made', '--no-pytest'], {
    cwd: bench.top,
    env,
    stdio: 'pipe',
  })
  const edit = (path, change) =>
    writeFileSync(join(bench.top, 'made', path), change(readFileSync(join(bench.top, 'made', path), 'utf8')))
  for (const path of ['environment/Dockerfile', 'tests/Dockerfile'])
    edit(path, (text) => text.replace(/^FROM .*/, `FROM ${baseImage}`))
  edit('instruction.md', () => '<!-- harbor-canary GUID 1234 -->\n\nWrite hello.\n')
  edit('tests/test.sh', (text) => `${text}\n${rewardIf('[ "$(cat /logs/artifacts/hello)" = "/app, no git" ]')}`)
  const work = 'echo "$PWD, $(command -v git || echo no git)" > /logs/artifacts/hello'
  edit('solution/solve.sh', (text) => `${text}\n${work}\n`)
  cli.server.script(cli.run(work), cli.say('Done.'))
  const result = await bench.bench('made', '--agent', 'oracle', '--agent', 'nop', '--agent', 'claude')
  expect(scoresOf(result), result.stderr).toEqual({
    'oracle alone': [1, 1],
    'nop alone': [0, 0],
    'claude alone': [1, 1],
  })
  expect(bench.journal({ agent: 'claude' }).having('round-started')[0].prompt).toBe('Write hello.\n')
})

test('a plan runs in the image that it names', async (context) => {
  const variables = images(context)
  const rows = [
    ['Make a', '', 'No', '`echo $(cat a made) $FRUIT $(command -v git || echo no git)` → `a yes quince no git`'],
  ]
  const files = {
    'CHAIN.md': plan(rows, 'image: ci/Dockerfile\nsuite: none\nsetup: cp /etc/built made'),
    'ci/Dockerfile': `FROM ${baseImage}\nRUN echo yes > /etc/built\nENV FRUIT=quince\n`,
    '.gitignore': 'made\n',
  }
  const repo = makeRepo(files, variables)
  const agent = repo.agent({
    1: `[ -f /etc/built ] && ! touch /etc/built && ! cat ${repo.root}/CHAIN.md && ${make('a')}`,
  })
  const result = await repo.tieoff('run', '--agent-cmd', agent)
  expect(result, JSON.stringify(result)).toMatchObject({ exitCode: 0, steps: [{ status: 'verified' }] })
})
