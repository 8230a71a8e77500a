import { expect, test } from 'vitest'
import { readClosingMessage } from '../../../../src/engine/round/closing/closing-message.js'

const prompt = 'Should we sort by date or by name?\nI assume that it is done.\nQUESTION: why not?\n\n---\n\nThe end.\n'
const read = (message, more = {}) =>
  readClosingMessage({ message, prompt, ending: 'finished', hasChanged: false, hasPerson: true, ...more }, (text) =>
    text.replaceAll('hunter2', '***'),
  )

test('a question is whole and masked, and is no claim of "done"', () => {
  const message = `Added the column. Is the password hunter2?\n${'- an option\n'.repeat(1000)}- the last`
  const { question, claim, claimedDone } = read(message)
  expect(question).toBe(message.replace('hunter2', '***'))
  expect(claim).toHaveLength(4000)
  expect(claimedDone).toBe(false)
})

test('an assumption at the start of a long message is kept', () => {
  expect(read(`I assumed cents.\n\n${'More words.\n'.repeat(5000)}`).assumptions).toEqual(['I assumed cents.'])
})

test.for(['crashed', 'timed-out', 'silent', 'context-overflow', 'over-budget'])(
  'a round that is %s asks nothing',
  (ending) => {
    expect(read('QUESTION: Which?', { ending }).question).toBeUndefined()
  },
)

test.for([prompt, prompt.replace(/\s+/g, ' '), prompt.split('\n').slice(0, 3).join('\n')])(
  'an echo of the prompt says nothing (%#)',
  (echo) => expect(read(echo)).toEqual({ claim: echo, ending: 'finished', claimedDone: false }),
)

test('a question after an echo is found', () => {
  expect(read(`${prompt}Which one?`).question).toBe('Which one?')
})

test('what was put to a tool is a question, unless the agent then says that it is done', () => {
  const asked = { asked: 'Is 1 urgent?\n- Yes\n- No', hasChanged: true }
  expect(read('I added the column.', asked).question).toContain('Is 1 urgent?\n- Yes\n- No')
  expect(read('Done.', asked).question).toBeUndefined()
})

test('a benchmark reads neither questions nor assumptions', () => {
  const claim = 'Added it.\nASSUMPTION: cents\nQUESTION: Which?'
  expect(read(claim, { hasPerson: false })).toEqual({ claim, ending: 'finished', claimedDone: true })
})
