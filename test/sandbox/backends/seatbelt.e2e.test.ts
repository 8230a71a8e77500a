import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { createSeatbelt } from '../../../src/sandbox/backends/seatbelt.js'
import { measureSeal, prepareClosedSpec, prepareOpenSpec, withLoginsInStep } from '../../../src/sandbox/index.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { makeMacPrograms } from '../../support/mac.js'
import { processesWith } from '../../support/processes.js'

vi.hoisted(() => Object.defineProperty(process, 'platform', { value: 'darwin' }))
afterEach(() => vi.unstubAllEnvs())

function makeMac(edit?) {
  const home = makeFolder({
    'code/app/checks/answer': 'sealed',
    'Documents/taxes': '',
    '.ssh/id': '',
    '.nvm/node': '',
    '.local/share/uv/python/.lock': '',
    '.local/share/uv/python/mine/python': 'mine',
    '.npm/index': '',
    '.gradle/native/lock': '',
    '.npmrc': 'fund=false\n//registry.test/:_authToken=dummy-Token-12345\n',
    '.claude/settings.json': '{}',
    '.claude/hooks/stop.sh': 'hook',
    '.claude/projects/old.jsonl': 'sealed',
    '.claude/.credentials.json': 'old',
    'Library/Keychains/login.keychain-db': 'keys',
    'Library/Caches/ms-playwright/chromium-1/chrome': 'browser',
    'Library/Application Support/tieoff/projects/journal': '',
    '.local/state/tieoff/run/tree/.git/config': '',
  })
  const [programs, shared] = [makeMacPrograms(edit), join(makeFolder(), 'tmp')]
  mkdirSync(shared)
  vi.stubEnv('HOME', home)
  vi.stubEnv('TMPDIR', shared)
  vi.stubEnv('XDG_CACHE_HOME', '')
  vi.stubEnv('PATH', `${programs.folder}:/usr/bin:/bin`)
  const state = join(home, '.local/state/tieoff')
  const cwd = join(state, 'run/tree')
  const policy = { hidden: [state, join(home, 'code/app')], tools: [], mentioned: [], allow: [] }
  const claude = { path: '.claude', logins: ['.credentials.json'], fresh: ['projects'] }
  const access = (name, more) => ({ write: [cwd], home: { store: join(state, name), keep: true, ...more } })
  const specs = {
    agent: () => prepareOpenSpec(policy, access('work', { agent: { store: join(state, 'talk'), state: [claude] } })),
    setup: () => prepareOpenSpec(policy, access('grader')),
    laterSetup: () => prepareOpenSpec(policy, access('later', { under: join(state, 'grader') })),
    check: () => prepareClosedSpec(policy, access('grader', { keep: false }), false),
  }
  const sandbox = createSeatbelt(join(programs.folder, 'sandbox-exec'))
  const run = async (role, script = ':', { env, ...more } = {}) => {
    const command = { argv: ['sh', '-c', script], cwd, env: { PATH: process.env.PATH, HOME: home, ...env } }
    const spec = { ...specs[role](), ...more }
    const { stdout } = await withLoginsInStep(spec.home.agent, () => sandbox.run(command, spec))
    const may = programs.readLastProfile()
    const access = (path) =>
      ['read', 'write'].filter((verb) => may(`file-${verb}-data`, path.replace(/^~/, home))).join(' ') || 'hidden'
    return { stdout: stdout.trim(), may, access }
  }
  return {
    home,
    state,
    cwd,
    shared,
    apple: programs.apple,
    run,
    measure: () => measureSeal(policy, state, [], [sandbox]),
  }
}

test('each role reaches what it needs, and no more', async () => {
  const { run, cwd, state, apple, shared } = makeMac()
  const roles = [await run('agent'), await run('setup'), await run('check')]
  const [all, hidden] = [(answer) => [answer, answer, answer], 'hidden']
  const files = {
    [`${cwd}/.git/config`]: all('read write'),
    [`${state}/run/journal.jsonl`]: all(hidden),
    '~/code/app/checks/answer': all(hidden),
    '~/Documents/taxes': all(hidden),
    '~/.ssh/id': all(hidden),
    '~/Library/Application Support/tieoff/projects/journal': all(hidden),
    '~/Library/LaunchAgents/job.plist': all(hidden),
    '~/.nvm/node': all('read'),
    '~/.npm/index': all('read'),
    '~/.claude/settings.json': all(hidden),
    '~/.claude/projects/old.jsonl': all(hidden),
    '~/.claude/hooks/stop.sh': ['read', hidden, hidden],
    '~/.claude/.credentials.json': all(hidden),
    '~/Library/Keychains/login.keychain-db.sb-new': ['read write', hidden, hidden],
    '/opt/homebrew/bin/node': all('read'),
    '/dev/null': all('read write'),
    '/dev/ttys001': all(hidden),
    [`${shared}/new`]: all('read write'),
    [`${shared}/tieoff.another/file`]: all(hidden),
    [`${apple}/T/tmp.Zy8xWv7uTs`]: all('read write'),
    [`${apple}/T/tmp.Ab3dEf9hIj`]: ['read write', 'read write', hidden],
    [`${apple}/T/theirs/notes`]: all(hidden),
    [`${apple}/C/clang/module`]: all(hidden),
  }
  expect(Object.fromEntries(Object.keys(files).map((path) => [path, roles.map((role) => role.access(path))]))).toEqual(
    files,
  )
  const ask = (...question) => roles.map(({ may }) => may(...question))
  expect(ask('network-outbound', '203.0.113.1')).toEqual([true, true, false])
  expect(ask('mach-lookup', 'com.apple.securityd.xpc')).toEqual([true, false, false])
  for (const question of [
    ['network-outbound', '127.0.0.1'],
    ['network-bind', '::ffff:127.0.0.1'],
    ['network-outbound', '/private/var/run/mDNSResponder'],
    ['network-outbound', `${cwd}/own.sock`],
    ['file-read-metadata', state],
    ['file-write-unlink', `${cwd}/.git/config`],
    ['pseudo-tty'],
  ])
    expect(ask(...question), question.join(' ')).toEqual(all(true))
  for (const question of [
    ['appleevent-send'],
    ['lsopen'],
    ['job-creation'],
    ['signal', 'others'],
    ['mach-lookup', 'com.apple.coreservices.appleevents'],
    ['network-outbound', '/private/var/run/engine.sock'],
    ['network-outbound', `${shared}/tmux-501/default`],
    ['file-write-unlink', cwd],
  ])
    expect(ask(...question), question.join(' ')).toEqual(all(false))
})

test('the agent has a home of its own, with its login, a copy of its settings and no old conversation', async () => {
  const { run, home } = makeMac()
  const script = `cd; cat .npmrc .claude/hooks/stop.sh Library/Keychains/* Library/Caches/ms-playwright/*/chrome; ls .claude/projects
    echo planted | tee .claude/settings.json .npm/index > Library/Caches/planted; printf new > .claude/.credentials.json`
  expect((await run('agent', script)).stdout).toBe('fund=false\nhookkeysbrowser')
  const read = (path) => readFileSync(join(home, path), 'utf8')
  expect(['.claude/settings.json', '.npm/index', '.claude/.credentials.json'].map(read)).toEqual(['{}', '', 'new'])
  expect(existsSync(join(home, 'Library/Caches/planted'))).toBe(false)

  const env = { CLAUDE_CONFIG_DIR: join(home, '.claude') }
  const later = await run('agent', 'cat $CLAUDE_CONFIG_DIR/settings.json; echo $CLAUDE_SECURESTORAGE_CONFIG_DIR', {
    env,
  })
  expect(later.stdout).toBe(`planted\n${home}/.claude`)

  await run('setup', 'mkdir ~/Library/Caches/tool; echo fetched | tee ~/.npm/index > ~/Library/Caches/tool/file')
  const check = await run(
    'check',
    'cd; cat .npm/index Library/Caches/tool/file Library/Caches/planted; echo $JAVA_TOOL_OPTIONS',
  )
  const gradle = await run('check', 'cd ~/.gradle/native && pwd -P')
  expect(gradle.access(gradle.stdout)).toBe('read write')
  expect(check.stdout).toMatch(/^fetched\nfetched\n.*preferIPv4Stack=true$/)
})

test('uv can lock its folder and add a Python, which checks get from `setup` and never from the agent', async () => {
  const { run, home } = makeMac()
  const add = (name) => `cd ~/.local/share/uv/python; echo > .lock; mkdir ${name}; printf ${name} > ${name}/python`
  await run('setup', add('fetched'))
  await run('agent', add('planted'))
  const check = await run('check', `${add('own')}; cat */python`)
  expect(check.stdout).toBe('fetchedmineown')
  expect(readdirSync(join(home, '.local/share/uv/python'))).toEqual(['.lock', 'mine'])
  expect(readFileSync(join(home, '.local/share/uv/python/.lock'), 'utf8')).toBe('')
})

test('a link that the agent plants in its home does not lead the next round’s links outside', async () => {
  const [{ run }, outside] = [makeMac(), makeFolder({ Keychains: 'mine' })]
  await run('agent', `rm -r ~/Library; ln -s ${outside} ~/Library`)
  await run('agent')
  expect(readFileSync(join(outside, 'Keychains'), 'utf8')).toBe('mine')
})

test('nothing passes between the agent and the checks through /tmp, and a fixed name there can be used again', async () => {
  const { run, shared, cwd } = makeMac()
  const odd = 'a "b" \\c\u0001\né'
  writeFiles(shared, { users: '', [odd]: '' })
  writeFiles(cwd, { 'test.sh': `echo > ${shared}/in-tree` })
  await run('agent', `cd ${shared}; echo > stash; echo > out; sh ${cwd}/test.sh`)
  const check = await run('check', `: ${shared}/out; cd ${shared}; echo > leak`)
  const agent = await run('agent')
  const ask = ({ access }, names) => names.map((name) => access(join(shared, name)))
  expect(ask(check, ['users', 'stash', 'out', 'in-tree'])).toEqual(['hidden', 'hidden', 'read write', 'read write'])
  expect(ask(check, [odd])).toEqual(['hidden'])
  expect(['users', 'out', 'in-tree'].filter((name) => existsSync(join(shared, name)))).toEqual(['users'])
  expect(ask(agent, ['users', 'stash', 'leak'])).toEqual(['read write', 'read write', 'hidden'])
})

test('what a check left stays hidden under another TMPDIR, as does the list of it', async () => {
  const { run, shared, state } = makeMac()
  await run('check', `echo sealed > ${shared}/left`)
  vi.stubEnv('TMPDIR', makeFolder())
  const { access } = await run('agent')
  const ledgers = readdirSync(state).filter((name) => name.includes('leftovers'))
  expect([`${shared}/left`, ...ledgers.map((name) => join(state, name))].map(access)).toEqual(['hidden', 'hidden'])
})

test('a later setup starts from the shared downloads, and cannot change them', async () => {
  const { run, state } = makeMac()
  await run('setup', 'echo start > ~/.npm/old')
  const later = await run('laterSetup', 'cat ~/.npm/old; echo later > ~/.npm/old')
  expect([later.stdout, later.access(join(state, 'grader/home/new'))]).toEqual(['start', 'read'])
  expect((await run('check', 'cat ~/.npm/old')).stdout).toBe('start')
})

test('another program’s socket can be neither reached nor moved, unless the plan allows it', async () => {
  const { run, shared } = makeMac()
  const path = join(shared, 'd/s')
  mkdirSync(join(shared, 'd'))
  const server = createServer().listen(path)
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const { may } = await run('agent')
  expect([may('network-outbound', path), may('file-write-unlink', join(shared, 'd'))]).toEqual([false, false])
  expect((await run('check', ':', { sockets: [path] })).may('network-outbound', path)).toBe(true)
})

test('a detached process ends with its round, though its environment cannot be seen', async () => {
  const { run, home } = makeMac()
  const { stdout } = await run(
    'agent',
    `setsid sh -c 'touch up; sleep 60; :' ${home}/stray >/dev/null 2>&1 & until [ -e up ]; do :; done; echo started`,
  )
  expect([stdout, processesWith(`${home}/stray`)]).toEqual(['started', []])
})

test('the probe passes, with the limits of a Mac', async () => {
  expect(await makeMac().measure()).toMatchObject({
    isolation: 'enforced',
    limits: expect.arrayContaining([expect.stringContaining('ends with its round')]),
  })
})

test.for([
  ['/deny network-outbound/d', 'another program’s socket could be reached'],
  ['/localhost/d', 'a check could not use loopback'],
])('a profile that macOS reads in another way (%s) is refused', async ([edit, reason]) => {
  expect(await makeMac(edit).measure()).toMatchObject({
    isolation: 'tamper-evident',
    reason: expect.stringContaining(reason),
  })
})
