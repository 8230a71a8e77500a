import { expect, test } from 'vitest'
import { inProcess } from '../../../support/library.js'
import { has, make, makeRepo, plan, statuses } from '../../../support/repo.js'

const said = (claim, { step }) => ({ kind: 'ended', claim, ending: 'finished', conversation: `about ${step}` })

test('the agent is briefed, asks, and goes on in its conversation with the answer', async () => {
  const repo = makeRepo({
    'package.json': '{"scripts":{"test":"node --test"}}',
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '-', 'No', has('b')],
      ['Make c', '-', 'No', has('c')],
    ]),
  })
  const turns = {
    1.1: [make('a'), 'Made a.\nASSUMPTION: It is lower case.'],
    2.1: [make('half'), 'I made half. I need a decision to go on: is it b or B?'],
    2.2: [make('b'), 'Done.'],
    3.1: [make('c'), 'Made c. Want me to also add docs?'],
  }
  const play = async (turn, shell) => {
    const [script, claim] = turns[`${turn.step}.${turn.round}`]
    await shell(script)
    return said(claim, turn)
  }
  const engine = inProcess(repo, play, ({ chain }) => {
    Object.assign(chain.settings, { instructions: 'Leave ZEBRA alone.', always: ['test -e package.json'] })
  })
  expect(statuses(await engine.run())).toEqual(['verified', 'waiting', 'verified'])
  const { prompt } = engine.calls[2]
  expect(prompt).toMatch(/^Make c\n\n---\n\nThe request above is the one thing to do/)
  expect(prompt).toContain('Leave ZEBRA alone.')
  expect(prompt).toContain('Nobody is there to answer')
  expect(prompt).toContain('Change an existing test only where the request changes that behaviour')
  expect(prompt).toContain('- `npm test`\n- `test -e package.json`')
  expect(prompt).toContain('Step 1 (done):\n> Make a\n\nIts closing message:\n> Made a.')
  expect(prompt).toMatch(/not in the tree[\s\S]*Step 2 waits for a person:\n> Make b/)
  expect(prompt).not.toMatch(/cat [abc]/)

  const events = repo.journal().trim().split('\n').map(JSON.parse)
  const [one, two] = events.filter(({ type }) => type === 'round-ended')
  expect(one.assumptions).toEqual(['It is lower case.'])
  expect(two).toMatchObject({ question: turns[2.1][1], claimedDone: false })
  expect(repo.filesOn(two.unfinishedRef)).toContain('half')

  await repo.start(['answer', '2', '--text', 'Lower case'])
  expect(statuses(await engine.resume({ repairs: 0 }))).toEqual(['verified', 'verified', 'verified'])
  const answered = engine.calls[3]
  expect(answered.conversation).toBe('about 2')
  expect(answered.prompt).toMatch(/^A person has answered your question:\n\n> Lower case/)
  expect(answered.prompt).toMatch(/The working tree has changed[\s\S]*> Make c/)
  expect(answered.prompt).not.toContain('Make a')
})

test('a command gets the brief, its question and the answer, and so does its repair', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) })
  const turns = { 1.1: 'cat $PROMPT; echo loading; echo "Is it a or A?"; exit', 1.2: 'echo no > a', 1.3: make('a') }
  expect(statuses(await repo.run(turns))).toEqual(['waiting'])
  await repo.start(['answer', '1', '--text', 'Lower case'])
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified'])
  const told = /^Make a\n[\s\S]*How to work[\s\S]*You asked:\n> Is it a or A\?\n\nA person answered:\n> Lower case/
  expect(repo.logged('1.2')).toMatch(told)
  expect(repo.logged('1.3')).toMatch(told)
})
