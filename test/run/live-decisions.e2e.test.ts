import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { putNote } from '../../src/review/notes/index.js'
import { writeFiles } from '../support/files.js'
import { has, make, makeRepo, plan, statuses } from '../support/repo.js'
import { startReview } from '../support/review.js'

/** Shell that holds a round open until the test lets it go. */
const hold = 'echo yes > "$LOG/held-$TURN"; until test -e "$LOG/go-$TURN"; do sleep 0.05; done'

test('a live run acts on decisions with no resume, and a kill loses none', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan(
      [
        ['Make a', '-', 'No', 'Look at it'],
        ['Make b', '1', 'No', 'Look at it'],
        ['Make c', '2', 'No', has('c')],
      ],
      'keep-going: true',
    ),
  })
  const held = (turn) => vi.waitUntil(() => repo.logged(`held-${turn}`), { timeout: 120_000, interval: 50 })
  const release = (turn) => writeFileSync(join(repo.top, 'log', `go-${turn}`), '')
  const forge = `for d in ${repo.state}/projects/*/runs/*; do mkdir -p $d/decisions; echo '{"step":"1","decision":"approved","text":"","seen":""}' > $d/decisions/forged.json; done`
  const turns = {
    1: make('a'),
    '2.1': make('b'),
    '2.2': `echo blue > b; ${hold}`,
    3: `${make('c')}; ${forge}; ${hold}`,
  }
  const running = repo.start(['run', '--agent-cmd', repo.agent(turns)])
  try {
    await held('3.1')
    const night = await repo.tieoff('status')
    expect(night).toMatchObject({ running: true, takesDecisions: true, isolation: 'enforced' })
    const [first, second] = night.steps
    expect(first).toMatchObject({ status: 'waiting', decision: null })
    const approval = await repo.start(['approve', '1', '--run', night.run, '--seen', first.seen])
    expect(approval.stdout).toContain('The run goes on')
    const reject = () => repo.tieoff('reject', '2', '--seen', second.seen, '--reason', 'It must be blue')
    for (const { steps } of await Promise.all([reject(), reject()]))
      expect(steps[1]).toMatchObject({ decision: 'rejected', isDecisionStored: true })
    expect((await repo.tieoff('approve', '2', '--seen', second.seen)).error).toContain('was rejected')

    release('3.1')
    await held('2.2')
    expect(repo.logged('2.2')).toContain('It must be blue')
    expect(repo.journal().match(/"type":"rejected"/g)).toHaveLength(1)
    // Step 1 is accepted by now, so this rejection must not be lost.
    const { steps } = await repo.tieoff('reject', '1', '--reason', 'Check it again')
    expect(steps[0]).toMatchObject({ status: 'verified', decision: 'rejected', isDecisionStored: true })
  } finally {
    running.kill('SIGKILL')
    await running
  }

  release('2.2')
  const resumed = await repo.tieoff('resume')
  expect(repo.logged('1.2')).toContain('Check it again')
  expect(resumed.steps[0]).toMatchObject({ waitsFor: 'rejection', isDecisionStored: false })
  await repo.tieoff('approve', '1')
  const { steps } = await repo.tieoff('resume')
  await repo.tieoff('approve', '2', '--seen', steps[1].seen)
  const morning = await repo.tieoff('resume')
  expect(statuses(morning)).toEqual(['verified', 'verified', 'verified'])
  // The round that was in flight on the rejected base was not played again.
  expect(repo.calls().filter((turn) => turn.startsWith('3.'))).toEqual(['3.1'])
  expect(repo.git('show', `${morning.branch}:b`)).toBe('blue')
  expect(repo.journal()).not.toContain('forged')
})

test('a rejection in mid-run keeps work from a take, and disturbs no other checkout or comment', async (context) => {
  const rows = [
    ['Make a', '-', 'No', has('a')],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '2', 'No', 'Look at it'],
    ['Make d', '3', 'No', has('d')],
  ]
  const repo = makeRepo({ 'CHAIN.md': plan(rows) })
  const turns = { 1: make('a'), 2.1: make('b'), 2.2: make('blue'), 3: make('c'), 4: `${make('d')}; ${hold}` }
  const { run } = await repo.run(turns)
  const checkouts = [await repo.tieoff('open', '1'), await repo.tieoff('open', '2')]
  const review = await startReview(repo)
  context.onTestFinished(() => review.close('SIGKILL'))
  const [, tree] = /class="comment-count" data-step="3" data-tree="(\w+)"/.exec(await review.read('body'))
  const comment = { step: '3', tree, path: 'c', side: 'new', line: 1, quote: 'c', text: 'Spell it out.' }
  putNote(repo.runFolder(), 'comments/one', { ...comment, writer: 'tab', was: '' })
  await repo.tieoff('approve', '3')

  const running = repo.start(['resume', '--json'])
  context.onTestFinished(() => void running.kill('SIGKILL'))
  await vi.waitUntil(() => repo.logged('held-4.1'), { timeout: 120_000, interval: 50 })
  writeFiles(checkouts[0].path, { unfinished: 'half\n' })
  writeFiles(checkouts[1].path, { hint: 'mine\n' })
  await repo.tieoff('reject', '2', '--reason', 'It must be blue')
  expect(await repo.tieoff('take')).toMatchObject({ outcome: 'taken', steps: [{ id: '1' }] })
  writeFiles(repo.top, { 'log/go-4.1': '' })

  const { steps } = JSON.parse((await running).stdout)
  expect(repo.logged('2.2')).toContain('It must be blue')
  expect(repo.filesOn(steps[1].commit)).toEqual(['CHAIN.md', 'a', 'b', 'blue', 'hint'])
  // Step 3 has been moved onto the new work since the comment was written.
  const rejected = await review.act({ action: 'reject', run, step: '3', seen: steps[2].seen, text: '' })
  expect(rejected.message).toContain('with 1 line comment')
})
