import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { has, make, makeRepo, plan, statuses } from '../support/repo.js'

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
