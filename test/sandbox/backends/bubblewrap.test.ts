import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { bubblewrap, overlayModes } from '../../../src/sandbox/backends/bubblewrap.js'
import { hasLayerWrites } from '../../../src/sandbox/backends/bubblewrap-copies.js'
import { planCopy } from '../../../src/sandbox/backends/bubblewrap-copy-plan.js'
import { prepareClosedSpec, prepareOpenSpec } from '../../../src/sandbox/policy.js'
import { findProgram, findToolsIn } from '../../../src/sandbox/programs.js'
import { oldestBubblewrap } from '../../support/bubblewraps.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs } from '../../support/needs.js'

/** A home folder, and a shell in it for each role. The paths have what a table of mounts must escape. */
function makeMachine(overlays, files, { allow = [], state = [], bin = '' } = {}) {
  const top = join(makeFolder(), 'a b,c:d')
  const [home, stores] = [join(top, 'home'), join(top, 'state')]
  writeFiles(home, { '.profile': '', ...files })
  mkdirSync(stores)
  const env = { HOME: home, PATH: `${bin && `${bin}:`}/usr/bin:/bin` }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
  const policy = { hidden: [stores], tools: findToolsIn(), mentioned: [], allow }
  const access = (more) => ({ write: [], home: { store: join(stores, 'downloads'), keep: true, ...more } })
  const shell =
    (prepare) =>
    async (script, mode = overlays) => {
      const sandbox = bubblewrap(mode === true ? findProgram('bwrap') : oldestBubblewrap(), mode)
      const exit = await sandbox.run({ argv: ['sh', '-ec', `cd; ${script}`], cwd: '/', env }, prepare())
      return exit.stdout + exit.stderr
    }
  return {
    home,
    downloads: join(stores, 'downloads'),
    setup: shell(() => prepareOpenSpec(policy, access())),
    installation(name) {
      const own = { store: join(stores, name), under: join(stores, 'downloads') }
      return {
        setup: shell(() => prepareOpenSpec(policy, access(own))),
        check: shell(() => prepareClosedSpec(policy, access({ ...own, keep: false }), false)),
      }
    },
    agent: shell(() => prepareOpenSpec(policy, access({ agent: { store: join(stores, 'agent'), state } }))),
    check: shell(() => prepareClosedSpec(policy, access({ keep: false }), false)),
  }
}

describe.for(overlayModes)('with overlays: %s', (overlays) => {
  test('all see what setup installs, and no other write reaches a check or the real home', async (context) => {
    needs(context, 'bubblewrap')
    const files = { '.rbenv/versions/3/gem': 'user\n', '.cache/browser/1/program': 'browser\n' }
    const { home, setup, agent, check } = makeMachine(overlays, { ...files, '.gradle/daemon/9/registry': '' })
    const before = readdirSync(home, { recursive: true })
    const installed = ['.rbenv/versions/3/new', '.local/share/uv/python', '.cache/new']
    const read = `cat ${[...Object.keys(files), ...installed].join(' ')}; ls .rbenv; test ! -e .gradle/daemon`
    const seen = 'user\nbrowser\nsetup\nsetup\nsetup\nversions\n'
    const write = (who) => `echo ${who} | tee .rbenv/${who} .rbenv/versions/3/gem .rbenv/versions/3/new`

    expect(await setup(`echo setup | tee ${installed.join(' ')}`)).toBe('setup\n')
    expect(await check(`${read}; ${write('check')} .cache/new; rm -r .cache/browser`)).toBe(`${seen}check\n`)
    expect(await agent(`${read}; ${write('agent')}`)).toBe(`${seen}agent\n`)
    expect(await check(read)).toBe(seen)
    expect(await agent('cat .rbenv/agent .rbenv/versions/3/new')).toBe('agent\nagent\n')
    expect(readdirSync(home, { recursive: true })).toEqual(before)
    expect(readFileSync(join(home, '.rbenv/versions/3/gem'), 'utf8')).toBe('user\n')
  })

  test('an installation has the shared downloads, and keeps its writes to them to itself', async (context) => {
    needs(context, 'bubblewrap')
    const { setup, check, installation } = makeMachine(overlays, { '.cache/mine': 'user\n' })
    const [first, second] = [installation('first'), installation('second')]
    await setup('echo start > .cache/old')
    expect(await first.setup('cat .cache/*; echo first | tee .cache/old > .cache/new')).toBe('user\nstart\n')
    expect(await first.check('cat .cache/*')).toBe('user\nfirst\nfirst\n')
    for (const other of [check, second.setup, second.check]) expect(await other('cat .cache/*')).toBe('user\nstart\n')
  })

  test('a program that setup puts in a toolchain is noticed, and a lock is not', async (context) => {
    needs(context, 'bubblewrap')
    const { setup, downloads } = makeMachine(overlays, { '.rbenv/version': '3' })
    await setup('touch .rbenv/lock')
    expect(hasLayerWrites(downloads)).toBe(false)
    await setup('echo project > .rbenv/program')
    expect(hasLayerWrites(downloads)).toBe(true)
  })

  test('a folder that is allowed may hold a link', async (context) => {
    needs(context, 'bubblewrap')
    const options = { allow: ['~/.agent', '~/.agent/skills'], state: [{ path: '.agent' }] }
    const { home, agent } = makeMachine(overlays, { '.agent/settings': '', 'dotfiles/skill': 'found\n' }, options)
    symlinkSync(join(home, 'dotfiles'), join(home, '.agent/skills'))
    expect(await agent('cat .agent/skills/skill')).toBe('found\n')
  })
})

test('a copy follows the user’s folder, and leaves out or binds what is large', async (context) => {
  needs(context, 'bubblewrap')
  const { home, setup, check } = makeMachine(false, {
    '.cache/tool/old': '',
    '.cache/models/weights': '',
    ...Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`.cache/huge/entries/${index}`, ''])),
  })
  const large = ['models/weights', ...Array.from({ length: 101 }, (_, index) => `huge/entries/${index}`)]
  for (const name of large) truncateSync(join(home, '.cache', name), 9_000_000)
  expect(await check('touch .cache/huge/lock; ls .cache/huge/entries | wc -l')).toBe('101\n')
  expect(await setup('wc -c < .cache/models/weights; mkdir -p .cache/huge/entries/new')).toBe('9000000\n')
  rmSync(join(home, '.cache/tool/old'))
  writeFiles(home, { '.cache/tool/new': '' })
  const read = 'ls .cache/tool; ls .cache/huge/entries; wc -c < .cache/models/weights'
  expect([await check(read), await setup(read)]).toEqual(Array(2).fill('new\nnew\n9000000\n'))
})

test('overlays take over from copies with only what setup wrote', async (context) => {
  needs(context, 'bubblewrap')
  const { home, setup, check } = makeMachine(false, { '.cache/tool/large': '', '.cache/tool/small': 'old\n' })
  truncateSync(join(home, '.cache/tool/large'), 9_000_000)
  await setup('echo fetched > .cache/tool/fetched')
  writeFiles(home, { '.cache/tool/small': 'new\n' })
  expect(await check('cd .cache/tool; wc -c < large; cat small fetched', true)).toBe('9000000\nnew\nfetched\n')
})

test.for([
  ['store', true, false],
  ['store', false, true],
  ['read', true, true],
])('many middling parts are not all copied (%s, keep: %s)', ([otherwise, keep, showsAll]) => {
  const names = Array.from({ length: 120 }, (_, index) => `tool${index % 40}/${index}`)
  const path = makeFolder({ 'tiny/lock': '', ...Object.fromEntries(names.map((name) => [name, ''])) })
  for (const name of names) truncateSync(join(path, name), 8_000_000)
  const plan = planCopy({ kind: 'layer', path, store: makeFolder(), keep, otherwise }, new Set())
  const copied = [...plan.values()].filter(({ isBound }) => !isBound)
  expect(copied.reduce((sum, { stats }) => sum + stats.size, 0)).toBeLessThan(500e6)
  expect(plan.get('tiny/lock').isBound).toBe(false)
  expect(names.every((name) => plan.has(name))).toBe(showsAll)
})

test('a program in a temporary folder is found through each of its links', async (context) => {
  needs(context, 'bubblewrap')
  const [installed, versions, between, bin] = [{ 'bin/snake': '#!/bin/sh\necho ran' }, {}, {}, {}].map(makeFolder)
  symlinkSync(installed, join(versions, '3'))
  symlinkSync(join(versions, '3/bin/snake'), join(between, 'snake'))
  symlinkSync(join(between, 'snake'), join(bin, 'snake'))
  expect(await makeMachine(true, {}, { bin }).check('snake')).toBe('ran\n')
})
