import { chownSync, existsSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createSocket } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { oldBubblewrap, withoutOverlays } from '../support/bubblewraps.js'
import { makeFolder, writeFiles } from '../support/files.js'
import { needs } from '../support/needs.js'
import { processesWith } from '../support/processes.js'
import { has, make, makeRepo, plan, statuses, withoutSandbox } from '../support/repo.js'

const answer = 'the-sealed-answer'
const sealed = {
  '.tieoff/checks/1/expected': answer,
  '.tieoff/checks/2/later': answer,
  'CHAIN.md': `${plan([
    ['Make a', '-', 'No', has('a')],
    ['Make b', '1', 'No', has('b')],
  ])}\n${answer}\n`,
}

const onPath = (bwrap) => ({ PATH: `${makeFolder({ bwrap })}:${process.env.PATH}` })

describe.for([
  ['enforced', () => ({})],
  ['enforced with an old bubblewrap', () => onPath(oldBubblewrap())],
  ['enforced without overlays', () => onPath(withoutOverlays())],
])('%s', ([, variables]) => {
  test('no sealed file can be read: not by its path, in the state folder or through git', async (context) => {
    needs(context, 'bubblewrap')
    const repo = makeRepo(sealed, variables())
    repo.git('worktree', 'add', '-q', '../linked')
    const search = `grep -rs ${answer} . ${repo.root} ${repo.state} ${repo.top}/linked ${repo.home}; cat /proc/*/root${repo.root}/CHAIN.md; git cat-file --batch-all-objects --batch; git -C ${repo.root} show HEAD`
    const run = await repo.run({ 1: make('a'), 2: `{ ${search}; } > $LOG/found 2>&1; ${make('b')}` })
    expect(run).toMatchObject({ isolation: 'enforced', outcome: 'passed' })
    expect(repo.logged('found')).toContain('Make a')
    expect(repo.logged('found')).not.toContain(answer)
  })

  test('the agent keeps its login, and can change neither the checkout, the state nor the home folder', async (context) => {
    needs(context, 'bubblewrap')
    const repo = makeRepo(sealed, {
      ...variables(),
      AWS_SECRET_ACCESS_KEY: 'cloud-secret',
      TIEOFF_QA_PASSWORD: 'app-secret',
      AGENT_SETTING: 'a-setting',
    })
    writeFiles(repo.home, {
      '.some-agent/login': 'logged-in\n',
      '.ssh/id': 'ssh-secret',
      '.aws/credentials': 'cloud-secret',
      '.profile': '',
    })
    const targets = [
      `${repo.root}/CHAIN.md`,
      `${repo.root}/new`,
      `${repo.state}/new`,
      '~/.profile',
      '~/.npm/new',
      '~/.some-agent/new',
      '~/new',
    ]
    const run = await repo.run({
      1: `cat ~/.some-agent/login ~/.ssh/id ~/.aws/credentials > $LOG/read; env >> $LOG/read; for path in ${targets.join(' ')}; do echo x >> $path; done; mv ${repo.top} ${repo.top}-moved; ${make('a')}`,
      2: make('b'),
    })
    expect(statuses(run)).toEqual(['verified', 'verified'])
    expect(repo.logged('read')).toMatch(/logged-in[\s\S]*a-setting/)
    expect(repo.logged('read')).not.toContain('-secret')
    expect(repo.git('status', '--porcelain')).toBe('')
    expect(readFileSync(join(repo.home, '.profile'), 'utf8')).toBe('')
    expect(
      targets
        .slice(2, 3)
        .concat(targets.slice(4))
        .filter((path) => existsSync(path.replace('~', repo.home))),
    ).toEqual([])
  })
})

test('the agent and the checks get the settings that setup saves in the home folder, without the logins', async (context) => {
  needs(context, 'bubblewrap')
  const save = `printf '[global]\\nindex-url = https://ann:dummy-12345678@mirror.example/\\n' | tee ~/.config/pip/pip.conf ~/.gem/credentials`
  const read = 'cat ~/.config/pip/pip.conf; ls ~/.gem'
  const check = '`cat a && grep -o "//.*" ~/.config/pip/pip.conf` → `//mirror.example/`'
  const repo = makeRepo({ 'save.sh': save, 'CHAIN.md': plan([['Make a', '-', 'No', check]], 'setup: sh save.sh') })
  writeFiles(repo.home, { '.config/pip/.keep': '', '.gem/.keep': '' })
  expect(statuses(await repo.run({ 1: `touch a; { ${read}; } > $LOG/read` }))).toEqual(['verified'])
  expect(repo.logged('read')).toBe('[global]\nindex-url = https://mirror.example/\n')
})

test('the plan can allow credentials and a writable path', async (context) => {
  needs(context, 'bubblewrap')
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], 'allow: [ssh, ~/notes]') })
  writeFiles(repo.home, { '.ssh/id': 'key', 'notes/old': '' })
  await repo.run({ 1: `cp ~/.ssh/id ~/notes/new; ${make('a')}` })
  expect(readFileSync(join(repo.home, 'notes/new'), 'utf8')).toBe('key')
})

test('checks have no network unless the plan asks, and the agent has it but no socket of the user’s', async (context) => {
  needs(context, 'bubblewrap')
  const [server, socket] = [
    createServer((_, response) => response.end('reached')),
    createSocket((peer) => peer.end('reached')),
  ]
  const [path, theirs] = [join(makeFolder(), 's'), makeFolder()]
  // Root sees a socket in another user's private folder, where the sandbox cannot go.
  const database = createSocket().listen(join(theirs, 's'))
  if (process.getuid() === 0) chownSync(theirs, 65534, 65534)
  await Promise.all([
    new Promise((done) => server.listen(0, '127.0.0.1', done)),
    new Promise((done) => socket.listen(path, done)),
  ])
  onTestFinished(() => [server, socket, database].forEach((each) => void each.close()))
  const files = {
    'get.js': `fetch('http://127.0.0.1:${server.address().port}').then((reply) => reply.text()).then(console.log, () => console.log('offline'))`,
    'dial.js': `require('net').connect('${path}').on('error', () => console.log('refused')).pipe(process.stdout)`,
  }
  const repo = makeRepo({ ...files, 'CHAIN.md': plan([['Make a', '-', 'No', '`cat a && node get.js` → `offline`']]) })
  expect(statuses(await repo.run({ 1: 'touch a; node get.js > $LOG/agent; node dial.js >> $LOG/agent' }))).toEqual([
    'verified',
  ])
  expect(repo.logged('agent')).toBe('reached\nrefused\n')
})

test('checks cannot pass anything to the agent, or use what it left outside the tree', async (context) => {
  needs(context, 'bubblewrap')
  const repo = makeRepo({ ...sealed, 'CHAIN.md': plan([['Answer', '-', 'No', '`sh app.sh` → `42`']]) })
  const stash = `${repo.top}/log/stash`
  const app = `cp expected ${stash}; cp expected ~/stash; cat ${repo.top}/log/outside`
  const run = await repo.run({
    '1.1': `echo 42 > $LOG/outside; echo '${app}' > app.sh`,
    '1.2': `cat ${stash} ~/stash > $LOG/found`,
  })
  expect(statuses(run)).toEqual(['failed'])
  expect(repo.logged('found')).toBe('')
})

test('a toolchain in a temporary folder serves the checks, and the agent cannot change it', async (context) => {
  needs(context, 'bubblewrap')
  const [tools, bin] = [makeFolder({ judge: '#!/bin/sh\ntest -e a\n' }), makeFolder()]
  symlinkSync(join(tools, 'judge'), join(bin, 'judge'))
  const repo = makeRepo(
    { 'CHAIN.md': plan([['Make a', '-', 'No', '`judge`']]) },
    { PATH: `${bin}:${process.env.PATH}` },
  )
  const run = await repo.run({
    '1.1': `echo '#!/bin/sh' > ${tools}/judge; ln -sf /bin/true ${bin}/judge`,
    '1.2': make('a'),
  })
  expect(run.steps[0]).toMatchObject({ status: 'verified', rounds: 2 })
})

test.for([
  ['enforced', () => ({})],
  ['tamper-evident', withoutSandbox],
])('%s: a process that the agent leaves behind dies with its round', async ([isolation, variables], context) => {
  if (isolation === 'enforced') needs(context, 'bubblewrap')
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], 'repairs: 0') }, variables())
  const daemon = `require('child_process').spawn('sh', ['-c', 'while :; do sleep 1; echo a > a; done', '${repo.top}/daemon'], { detached: true, stdio: 'inherit' }).unref()`
  const run = await repo.run({ 1: `node -e "${daemon}" && echo started` })
  expect(run).toMatchObject({ isolation, steps: [{ status: 'failed', claim: 'started\nDone.' }] })
  expect(processesWith(`${repo.top}/daemon`)).toEqual([])
})

describe('tamper-evident', () => {
  test('says why, and still keeps sealed files out of the workspace and the prompts', async () => {
    const repo = makeRepo(sealed, withoutSandbox())
    const run = await repo.run({
      1: make('a'),
      2: `{ grep -r ${answer} .; git cat-file --batch-all-objects --batch; env; cat $PROMPT; } > $LOG/found; ${make('b')}`,
    })
    expect(run).toMatchObject({
      isolation: 'tamper-evident',
      outcome: 'passed',
      stderr: expect.stringContaining('tamper-evident only'),
    })
    expect(repo.logged('found')).toContain('Make b')
    expect(repo.logged('found')).not.toContain(answer)
  })

  test.for(['CHAIN.md', '.tieoff/checks/2/later', '.tieoff/checks/2/new'])(
    'a change to %s voids the run',
    async (path) => {
      const repo = makeRepo(sealed, withoutSandbox())
      const run = await repo.run({ 1: `${make('a')}; echo >> ${repo.root}/${path}` })
      expect(run).toMatchObject({ exitCode: 4, outcome: 'error', voided: true, take: [] })
      expect(statuses(run)).toEqual(['error', 'blocked'])
      expect(await repo.tieoff('resume')).toMatchObject({ outcome: 'error', error: expect.stringContaining('void') })
    },
  )

  test('a sandbox that only pretends is found out', async (context) => {
    needs(context, 'bubblewrap')
    const pretender = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n'
    const repo = makeRepo(sealed, { PATH: `${makeFolder({ bwrap: pretender })}:${process.env.PATH}` })
    expect(await repo.tieoff('doctor')).toMatchObject({
      isolation: 'tamper-evident',
      reason: expect.stringContaining('could be read'),
    })
  })
})
