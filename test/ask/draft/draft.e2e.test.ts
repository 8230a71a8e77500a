import { expect, test } from 'vitest'
import { add, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

const example = (name, value) => `\`node -p "require('./lib.js').${name}"\` → \`${value}\``
const say = (...lines) => `cat <<'END'\n${lines.join('\n')}\nEND\n`

test('drafts that fail now wait for a person, run once accepted, and verify nothing', async () => {
  const repo = makeRepo(nodeProject)
  const written = plan([
    ['Export `two`', '-', 'Yes', '-'],
    ['Export `secret`', '-', 'No', 'test/secret.test.js'],
  ]).replaceAll('\n', '\r\n')
  repo.write({ 'CHAIN.md': written, 'test/secret.test.js': nodeTests({ secret: ['lib.secret', 9] }) })
  const drafter = repo.agent({
    1: [
      'ls -R . > "$LOG/seen"',
      add('exports.two = 2'),
      put('test/two.test.js', nodeTests({ two: ['lib.two', 2] })),
      put('test/green.test.js', nodeTests({ one: ['lib.one', 1] })),
      put('test/broken.test.js', 'test((('),
      put('test/stranger.test.js', "require('left-pad')"),
      say('Examples:', `- ${example('two', 2)}`, example('one', 1), '`frobnicate` → `2`', 'Then run `npm test`'),
      say('`node -r left-pad lib.js` → `2`'),
    ].join('\n'),
  })
  const drafted = await repo.tieoff('draft', '--agent-cmd', drafter)
  expect(repo.calls()).toEqual(['1.1'])
  expect(repo.logged('1.1') + repo.logged('seen')).not.toMatch(/secret|CHAIN/)
  expect(drafted).toMatchObject({
    exitCode: 3,
    proposals: [{ check: { path: 'test/two.test.js' } }, { check: { prints: '2' } }],
  })
  expect(drafted.discarded.map(({ check, reason }) => `${check}: ${reason.split(':')[0]}`)).toEqual([
    'lib.js: a draft may only add files',
    'test/broken.test.js: it cannot run',
    'test/green.test.js: it passes already',
    'test/stranger.test.js: it cannot run',
    `${example('one', 1)}: it passes already`,
    '`frobnicate` → `2`: it cannot run',
    '`node -r left-pad lib.js` → `2`: it cannot run',
  ])
  expect(repo.read('CHAIN.md')).toBe(written)

  const [file, command] = drafted.proposals.map(({ id }) => id)
  expect((await repo.tieoff('draft', '--accept', file, '1-none')).exitCode).toBe(2)
  expect(await repo.tieoff('draft', '--accept', file, command)).toMatchObject({ exitCode: 0, proposals: [] })
  const cell = `drafted: test/two.test.js<br>drafted: ${example('two', 2)}`
  expect(repo.read('CHAIN.md')).toBe(written.replace('Yes | - |', `Yes | ${cell} |`))

  const turns = { 1: `ls -R . > "$LOG/seen"; ${add('exports.two = 2')}`, 2: add('exports.secret = 8') }
  const summary = await repo.run(turns)
  expect(repo.logged('seen')).not.toContain('two.test.js')
  expect(statuses(summary)).toEqual(['no-regressions', 'failed'])
  expect(summary.steps.map(({ checks }) => checks.map(({ source }) => source))).toEqual([
    ['draft', 'draft'],
    ['person'],
  ])
  const { stdout } = await repo.start(['status'])
  expect(stdout).toContain('no-regressions: no check shows it done')
  expect(stdout).toMatch(/secret failed the same way after the repair, so the check itself may be wrong.*tieoff resume/)
})

test('a draft is refused once its request has changed, and a failure that the repair changed is not doubted', async () => {
  const repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan([['Export `two`']]) })
  const { proposals } = await repo.tieoff('draft', '1', '--agent-cmd', repo.agent({ 1: say(example('two', 2)) }))
  repo.write({ 'CHAIN.md': plan([['Export `two` as 3', '-', 'No', example('two', 3)]]) })
  const refusal = await repo.tieoff('draft', '--accept', proposals[0].id)
  expect(refusal).toMatchObject({ exitCode: 2, error: expect.stringContaining('has changed since') })
  const summary = await repo.run({ 1: add('exports.two = 1'), 1.2: add('exports.two = 2') })
  expect(summary.steps).toMatchObject([{ status: 'failed', doubted: [] }])
})
