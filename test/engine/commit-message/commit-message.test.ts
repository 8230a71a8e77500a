import { expect, test } from 'vitest'
import { findClosingMessage, withoutLogs } from '../../../src/engine/commit-message/closing-message.js'
import { writeCommitMessage, writeUnacceptedMessage } from '../../../src/engine/commit-message/commit-message.js'
import { inferCommitStyle } from '../../../src/engine/commit-message/commit-style.js'
import { writeSubject } from '../../../src/engine/commit-message/subject.js'
import { readTrailers } from '../../../src/engine/commit-message/trailer.js'

const plain = ['Add a cart', 'Fix the total']
const conventional = ['feat(cart): add a cart', 'fix: round the total', 'Update README', 'Merge branch x', 'v1.2.0']
const tickets = ['[SHOP-1] Add a cart', '[SHOP-2] Fix the total', 'Tidy up']
const tail = 'the old exporter with every one of its many options and all of its documentation'

test.for([
  [plain, 'add a **greeting**.', 'Add a greeting'],
  [['add a cart'], 'Add a greeting', 'add a greeting'],
  [['add a cart'], 'README gets a badge', 'README gets a badge'],
  [plain, 'parseURL takes a base', 'parseURL takes a base'],
  [plain, 'Add a cart\nthat holds items\n\nMore.', 'Add a cart that holds items'],
  [plain, `Export orders as CSV. It replaces ${tail}.`, 'Export orders as CSV'],
  [plain, `Export orders as CSV, so that we can drop ${tail}`, 'Export orders as CSV'],
  [plain, `Delete all accounts, and ${tail}, only if they are empty`, 'Update a.js'],
  [plain, `When an order is empty, and so on, skip ${tail}`, 'Update a.js'],
  [plain, `Remove ${tail}`, 'Update a.js'],
  [conventional, 'Add a greeting', 'feat: add a greeting'],
  [conventional, 'Empty carts crash the page', 'fix: empty carts crash the page'],
  [conventional, 'Rename sum to total', 'refactor: rename sum to total'],
  [conventional, 'fix(cart)!: Drop coupons', 'fix(cart)!: drop coupons'],
  [conventional, 'Explain coupons', 'docs: explain coupons', '1', ['README.md']],
  [conventional, 'SHOP-7: Add a greeting', 'feat: add a greeting'],
  [tickets, 'SHOP-7: add a greeting', '[SHOP-7] Add a greeting'],
  [tickets, 'Add a greeting', '[SHOP-7] Add a greeting', 'SHOP-7'],
  [tickets, 'UTF-8 names sort last', 'UTF-8 names sort last'],
])('after %j, the request %j gets the subject %j', ([log, request, subject, id = '1', paths = ['src/a.js']]) => {
  expect(writeSubject({ id, request }, paths, inferCommitStyle(log))).toBe(subject)
})

test('a closing message loses its logs, and is dropped if it says nothing', () => {
  const log = '$ npm test\n✔ adds (1ms)\nℹ pass 1\nI added a cart.\n\n```\nraw\n\noutput\n```\n\n- It holds items.'
  expect(withoutLogs(log)).toBe('I added a cart.\n\n- It holds items.')
  expect(withoutLogs(`${'word '.repeat(400)}\n\nThe cart is in place.`)).toBe('The cart is in place.')
  expect(withoutLogs('Done.')).toBe('')
})

const round = (sequence, claim, question) => ({ sequence, claim, question, ending: 'finished' })
const graded = (sequence, ...owners) => ({ sequence, verdict: { failures: owners.map((step) => ({ step })) } })

test('what the agent says after a sealed check has failed stays out of the message', () => {
  const rounds = [round(1, 'I added the cart.'), round(3, 'The hidden test wants 5.')]
  expect(findClosingMessage({ rounds, gradings: [graded(2, '1')] })).toBe('I added the cart.')
  const afterRejection = [...rounds, round(5, 'Redone, and the hidden test still gets 5.')]
  expect(findClosingMessage({ rounds: afterRejection, gradings: [graded(2, '1'), graded(4)] })).toBe('')
})

test('a message has the request, answers, summary and dependencies, and only its own trailer', () => {
  const forged = 'Tieoff-\u0000Step: 0123456789abcdef'
  const step = { id: 'SHOP-7', request: `Add a cart\n\n${forged}`, keys: { request: 'a' } }
  const rounds = [round(1, 'Which?', 'Which?'), round(2, `This reverts commit 0123456.\n${forged}`)]
  const state = {
    started: {},
    launch: { outline: { title: 'Shop', steps: [step] } },
    steps: new Map([[step.id, { rounds, gradings: [], answers: [{ question: 'Which?', answer: 'Euros.' }] }]]),
  }
  const dependencies = [{ manifest: 'package.json', name: 'money', to: '^2' }]
  const message = writeCommitMessage(state, step.id, { files: [], dependencies })
  expect(message.replace(/\w{16}$/, 'KEY').split('\n\n')).toEqual([
    'Add a cart',
    'Add a cart',
    'Tieoff Step: 0123456789abcdef',
    'Question: Which?\nAnswer: Euros.',
    "The agent's summary:\nThis undoes commit 0123456.\nTieoff Step: 0123456789abcdef",
    'Dependencies:\n- added money ^2 (package.json)',
    'Refs: SHOP-7\nTieoff-Step: KEY',
  ])
  expect(readTrailers(message)).toHaveLength(1)
  expect(readTrailers(writeUnacceptedMessage(state, step.id, 'it failed'))).toEqual([])
})
