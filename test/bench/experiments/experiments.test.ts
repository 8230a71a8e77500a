import { expect, test } from 'vitest'
import { fenced, parseChoice } from '../../../src/bench/experiments/prompt-format.js'
import { countRecalled, readChange, referenceBlocks } from '../../../src/bench/experiments/recall.js'
import { balancedSet } from '../../../src/bench/experiments/review.js'
import { measureReviewers } from '../../../src/measures/reviewers.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'

const original = `def median(values, *, default=None):
    ordered = sorted(value for value in values if value is not None)
    if not ordered:
        return default
    middle, is_odd = divmod(len(ordered), 2)
    return ordered[middle] if is_odd else (ordered[middle - 1] + ordered[middle]) / 2
`
const rewritten = `def median(values, *, default=None):
    known = [each for each in values if each is not None]
    return statistics.median(known) if known else default
`

async function blocksFor(before, after, request = '') {
  const store = new Store(makeFolder())
  const treeOf = async (files) =>
    store.write(
      new Map(await Promise.all(Object.entries(files).map(async ([path, text]) => [path, await store.add(text)]))),
    )
  return referenceBlocks(await readChange(store, await treeOf(before), await treeOf(after)), request)
}

test('a block is recalled in another layout or with a word changed, and not when it is written afresh', async () => {
  const blocks = await blocksFor({ 'a b.py': 'import os\n' }, { 'a b.py': `import os\n\n${original}\nx = 1\n` })
  const texts = [
    original.replaceAll('    ', '\t').replaceAll('\n', '\r\n'),
    original.replace('sorted', 'sort'),
    rewritten,
    '',
  ]
  expect(texts.map((text) => countRecalled(blocks, text))).toEqual([1, 1, 0, 0])
})

test('what was moved, quoted in the request or written by a tool is no block', async () => {
  expect(await blocksFor({ 'a.py': original }, { 'b.py': original })).toEqual([])
  expect(await blocksFor({}, { 'a.py': original }, `Add this:\n${original}`)).toEqual([])
  expect(await blocksFor({}, { 'sub/package-lock.json': original, 'ü.lock': original })).toEqual([])
})

test('only a line of its own is an answer, and the last one stands', () => {
  const verdictIn = (text) => parseChoice(text, 'verdict', ['accept', 'reject'])
  expect(verdictIn('VERDICT: ACCEPT\nNo, wait.\n**Verdict:** `reject`.\nThanks!')).toBe('reject')
  expect(verdictIn('End with either `VERDICT: ACCEPT` or `VERDICT: REJECT`.\n+VERDICT: ACCEPT')).toBe(null)
  expect(fenced('a\n````\nb')).toBe('`````\na\n````\nb\n`````')
})

const item = (id, step, isRight, model = 'm') => ({
  id,
  step,
  isRight,
  chain: 'c',
  repository: 'r',
  attemptId: id,
  authors: [{ agent: 'a', model }],
})

test('the set is balanced, pairs work on one step first, and leaves out work that was graded both ways', () => {
  const candidates = [
    item('w1', '1', false),
    item('w2', '2', false),
    item('w2', '2', false, 'n'),
    item('both', '3', false),
    item('both', '3', true),
  ]
  const set = balancedSet([...candidates, item('r2', '2', true), item('r4', '4', true), item('r5', '4', true)], 100, 1)
  expect(set.map(({ id }) => id)).toEqual(['w2', 'r2', 'w1', expect.stringMatching(/r[45]/)])
  expect(set[0].authors).toHaveLength(2)
  expect(balancedSet(candidates, 100, 1)).toEqual([])
})

test("leniency is how much more of its own model's wrong work a reviewer accepts", () => {
  const verdicts = ['accept', 'accept', 'accept', 'reject', 'accept', 'reject', 'reject', null]
  const items = verdicts.map((_, index) => item(`w${index}`, '1', false, index < 4 ? 'm' : 'n'))
  const reviewer = { agent: 'another harness', model: 'm', scripted: true }
  const judgements = verdicts.map((verdict, index) => ({ item: `w${index}`, reviewer, verdict }))
  const [{ leniency, accuracy, unanswered }] = measureReviewers({ items, judgements, seed: 1 })
  expect(leniency.value).toBe(0.75 - 0.25)
  expect(accuracy.value).toBe(3 / 8)
  expect(unanswered).toBe(1)
  expect(leniency.low).toBeLessThan(0)
})
