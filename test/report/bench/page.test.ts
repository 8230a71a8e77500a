import { expect, test } from 'vitest'
import { readSubject } from '../../../src/report/subjects.js'
import { plainStyle } from '../../../src/report/text/style.js'
import { attempt, finished, launched, makeStudy } from '../../measures/journals.js'

const [passing, failing] = [attempt([]), attempt(['1:own'])]
const unstarted = [launched(1), { type: 'halted', step: '1', message: 'No login' }, finished]

/** Each agent's attempts, as journals. */
async function report(byAgent) {
  const planned = Object.entries(byAgent).flatMap(([agent, journals]) =>
    journals.map((events, index) => ({ agent, events, attempt: index + 1, scripted: true })),
  )
  const folder = makeStudy(planned)
  const subject = await readSubject(folder)
  const [html, text, markdown, xml] = await Promise.all(
    ['html', 'text', 'md', 'junit'].map((format) => subject.render(format, plainStyle)),
  )
  const ranks = [...html.matchAll(/<span class="rank">(\d*)<\/span><span>([^,]*)/g)].map(
    ([, rank, name]) => rank + name,
  )
  return { folder, html, text, markdown, xml, ranks, data: subject.data, all: [html, text, markdown] }
}

test('one attempt each gives no interval and no winner', async () => {
  for (const each of (await report({ good: [passing], bad: [failing] })).all) {
    expect(each).toContain('There is no clear winner. Completion runs from 0% to 100%')
    expect(each).toContain('even if a repair mended it')
    expect(each).not.toMatch(/95% interval|an interval is|dot.{1,6}s interval/)
  }
})

test('a winner is named only when its lead is beyond chance', async () => {
  const [wins, losses] = [Array(8).fill(passing), Array(8).fill(failing)]
  for (const agents of [
    { good: wins, bad: losses },
    { bad: losses, good: wins },
  ])
    expect((await report(agents)).text).toMatch(/95% intervals.*The highest completion is 100% .*, by good, alone/s)
  const close = await report({ good: wins, near: [failing, ...wins.slice(1)], bad: losses })
  expect(close.text).toContain('the highest is within chance of 1 other.')
})

test('an agent that could not start is listed last, with no rank, score or comparison', async () => {
  const { ranks, text, html, data } = await report({ absent: [unstarted], bad: [failing] })
  expect(ranks).toEqual(['1bad', 'absent'])
  expect(text).toMatch(/absent, alone \(scripted, could not run\)\s+(–\s+){4}1\s+1/)
  expect(text).not.toContain('minus')
  expect(html.match(/<polyline/g)).toHaveLength(1)
  expect(data.groups[0]).toMatchObject({ agent: 'absent', errors: 1, completion: { value: 0 } })
  expect((await report({ absent: [unstarted] })).html).toContain('No agent could run.')
})

test('the cost chart has the ranking’s numbers', async () => {
  const { ranks, html } = await report({ c: [failing], a: [passing], b: [passing] })
  expect(ranks).toEqual(['1a', '1b', '3c'])
  expect([...html.matchAll(/<b>(\d)<\/b>(\w),/g)].map(([, rank, name]) => rank + name)).toEqual(ranks)
})

test('a command loses its folders unless they tell it apart, and an attempt’s command works anywhere', async () => {
  const agents = { 'sh /opt/agents/fix.sh': [passing], '/one/run.sh': [passing], '/two/run.sh': [failing] }
  const { all, xml, html, folder, data } = await report(agents)
  for (const each of [...all, xml]) {
    expect(each).toMatch(/sh fix\.sh, alone.*\/one\/run\.sh.*\/two\/run\.sh/s)
    expect(each).not.toContain('/opt/agents')
  }
  expect(data.groups[0].agent).toBe('sh /opt/agents/fix.sh')
  expect(html).toContain(`tieoff report ${folder}/attempts/a0 --open`)
})
