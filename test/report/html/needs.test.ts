import { expect, test } from 'vitest'
import { runBody } from '../../../src/report/html/run.js'
import { listNeeds, orderByRisk } from '../../../src/report/model/needs.js'
import { needsApproval, night, nightScript } from '../night.js'
import { asked, probedNight, result } from '../probed.js'

const live = { states: { apps: new Map(), questions: [] } }
const cardsOf = (model, controls) => runBody(model, [], controls).source.match(/<article.*?<\/article>/gs) ?? []
const textOf = (source) => source.replace(/<[^>]*>/g, '').replace(/\s+/g, ' ')
const places = (model) => listNeeds(model).map(({ step, settled }) => [step.id, settled?.label])
const approve = (run, step) => run.add({ type: 'approved', step, tree: step.padStart(40, 'a') })

test('a deleted test comes before a check and a question, and broken behaviour before any other change', () => {
  expect(listNeeds(night().finish()).map(({ step, risk, holdsUp }) => [step.id, risk, holdsUp])).toEqual([
    ['5', 'tests-removed', 3],
    ['4', 'person-check', 0],
    ['3', 'question', 0],
  ])
  const results = [result('1', 'open', '', 'a', { questionId: '1-open' }), result('1', 'odd', 'a', 'b')]
  const broken = [
    result('2', 'broken', 'a', 'b', { failed: 'after' }),
    result('2', 'fine', 'a', 'b', { expects: 'change' }),
  ]
  const probed = probedNight([{ questions: [asked('1', 'open', ['a', 'b'])], results }, { results: broken }])
  expect(listNeeds(probed.finish()).map(({ card }) => card.command)).toEqual(['broken', 'odd', 'open'])
  const alike = [1, 7].map((holdsUp) => ({ risk: 'question', holdsUp }))
  expect(orderByRisk(alike)).toEqual(alike.toReversed())
})

test('decided cards keep their places and their evidence until the next launch', () => {
  const run = night()
  approve(run, '5').add({ type: 'answered', step: '3', answer: 'Low' })
  const model = run.add({ type: 'rejected', step: '4', reason: 'There is work to do' }).finish()
  expect(places(model)).toEqual([
    ['5', 'Approved'],
    ['4', 'Sent back'],
    ['3', 'Answered'],
  ])
  const cards = cardsOf(model, live)
  expect(textOf(cards[0])).toMatch(/Deleted tests.*Approved\. It goes on when you resume/)
  expect(textOf(cards[1])).toContain('Sent back: There is work to do The agent works on it when you resume')
  expect(cards.join()).not.toContain('<form')
  expect(places(run.relaunch().finish())).toEqual([])
})

test('the rejection of an earlier step leaves later edits to be approved', () => {
  const model = night().add({ type: 'rejected', step: '2', reason: 'No' }).finish()
  expect(places(model)[0]).toEqual(['5', undefined])
  expect(cardsOf(model, live)[0]).toContain('value="approve"')
})

test('reject stands beside every approve, and both name the run and what was seen', () => {
  const model = night().finish()
  for (const [place, id] of ['5', '4'].entries()) {
    const { seen } = model.steps[id - 1]
    const [saved, served] = [cardsOf(model)[place], cardsOf(model, live)[place]]
    for (const verb of ['approve', 'reject']) {
      const [command] = new RegExp(`tieoff ${verb} ${id} [^<]*`).exec(saved)
      expect(command).toContain(`--run ${model.summary.run}`)
      expect(command).toContain(`--seen ${seen}`)
      expect(served).toMatch(new RegExp(`value="${verb}">.*?value="${model.summary.run}">.*?value="${seen}"`))
    }
  }
  expect(runBody(model, []).source).not.toMatch(/<form|<button/)
  expect(runBody(model, []).source).toContain('tieoff reject 2 ')
})

test('no cap hides a card, an edit, a line of one or a round', () => {
  const diff = `${'-old\n'.repeat(900)}+last\u202e\u001b[8m\n`
  const changes = Array.from({ length: 30 }, (_, n) => ({ kind: 'expectation', path: `t${n}.js`, tests: [], diff }))
  changes[0].diff = '+clipped…'
  const [card] = cardsOf(night({ ...needsApproval, changes }).finish())
  expect(card.match(/\+last&lt;U\+202E&gt;&lt;U\+001B&gt;\[8m/g)).toHaveLength(29)
  expect(card.match(/too long to show here/g)).toHaveLength(1)

  const results = Array.from({ length: 40 }, (_, n) => result('1', `probe ${n}`, 'a', 'b'))
  expect(cardsOf(probedNight([{ results }]).finish())).toHaveLength(40)

  const run = nightScript([{ request: 'Pay \u202eevil' }])
  for (let round = 0; round < 5; round++) run.work('1', { failing: [['1', 't1']] })
  const { source } = runBody(run.finish(), [])
  expect(source.match(/<h3>Round \d/g)).toHaveLength(5)
  expect(source).toContain('Pay &lt;U+202E&gt;evil')
})

test('a changed result stands beside its request, and a row gives the size of its change', () => {
  const model = probedNight([{ results: [result('1', 'odd', 'a', 'b')] }]).finish()
  expect(textOf(cardsOf(model, live)[0])).toContain(`The request ${model.steps[0].request}`)
  const run = night()
  run.events.findLast(({ type }) => type === 'graded').change = {
    files: [{ path: 'a.js', status: 'changed' }],
    dependencies: [],
    lines: { additions: 1200, deletions: 3 },
  }
  expect(textOf(runBody(run.finish(), []).source)).toContain('1 file +1,200 −3')
})

test('a question of the examiner stays, as decided, until the run has its answer', () => {
  const model = night().finish()
  const [step] = model.steps
  const question = { id: '1-a', text: 'Before tax?', command: 'cat total', today: '70', options: ['60', '63'] }
  const states = { apps: new Map(), questions: [{ step, question, answer: { outcomes: ['60'] } }] }
  expect(textOf(cardsOf(model, { states }).at(-1))).toMatch(/Before tax\?.*It must give: 60/)
  expect(textOf(runBody(model, [], { states }).source)).toContain('3 things need you')
  step.request += '\n\n- Before tax? It gives 60.'
  expect(cardsOf(model, { states })).toHaveLength(3)
})
