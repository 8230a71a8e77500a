import fc from 'fast-check'
import { expect, test } from 'vitest'
import { seeded } from '../../../support/seeded.js'
import { read, requestsOf } from './support.js'

const link = fc.constantFrom('', '', 'W-1', 'W-2', 'W-3', 'W-4', 'W-5')
const tickets = fc
  .array(
    fc.record({
      type: fc.constantFrom('Epic', 'Story', 'Task', 'Sub-task', ''),
      status: fc.constantFrom('Open', 'Open', 'Done'),
      parent: link,
      dependencies: link,
    }),
    { minLength: 1, maxLength: 7 },
  )
  .map((all) => all.map((each, at) => ({ key: `W-${at + 1}`, title: `t${at}t`, description: `d${at}d`, ...each })))

/** In each, the ticket at index 0 stands on line 2. */
const writers = {
  'a.csv': (all) => [Object.keys(all[0]), ...all.map(Object.values)].join('\n'),
  'a.json': (all) => `[\n${all.map((each) => JSON.stringify(each)).join(',\n')}\n]`,
  'a.jsonl': (all) => `\n${all.map((each) => JSON.stringify(each)).join('\n')}`,
}

function readIfOpen(text, name) {
  try {
    return read(text, name)
  } catch (error) {
    if (!error.message.includes('Every task here is finished')) throw error
    return undefined
  }
}

test.for(Object.keys(writers))('every ticket of %s reaches an agent or is left out for a true reason', (name) => {
  const property = fc.property(tickets, (all) => {
    const backlog = readIfOpen(writers[name](all), name)
    const sent = backlog ? requestsOf(backlog).join('\n') : ''
    const reasonOf = (at) => backlog?.leftOut.find(({ lines }) => lines[0] === at + 2)?.reason
    for (const [at, { key, title, description, status }] of all.entries()) {
      const isSent = sent.includes(title) && sent.includes(description)
      const hasTickets = all.some((other) => other.key !== key && [other.parent, other.dependencies].includes(key))
      if (status === 'Done') expect(backlog?.steps.map(({ id }) => id) ?? []).not.toContain(key)
      else if (!isSent) expect(hasTickets, key).toBe(true)
      if (backlog && !isSent) expect(reasonOf(at), key).toMatch(status === 'Done' ? /^finished/ : /^an epic/)
    }
    if (!backlog) return
    const { steps, folded, leftOut } = backlog
    const counted = steps.length + folded.epics + folded.subtasks
    const open = all.filter(({ status }) => status === 'Open')
    expect(counted + leftOut.filter(({ reason }) => reason !== 'finished').length).toBe(open.length)
  })
  fc.assert(property, seeded(150))
})
