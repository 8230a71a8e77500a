import { expect, test } from 'vitest'
import { stepsOf } from '../../../src/qa/candidates.js'
import { shrink } from '../../../src/qa/replay/shrink.js'

test('shrinking keeps only the segments that the bug needs, and opens the page of one that is cut off', async () => {
  const segments = [...'abcdefg'].map((name, index) => ({
    steps: [{ do: 'click', target: { text: name } }],
    from: `./${index}`,
    to: `./${index + 1}`,
    isNeeded: name === 'g',
  }))
  const shows = async (some) => some.includes(segments[4])
  const kept = await shrink(segments, shows, { mayOpen: true })
  expect(stepsOf(kept).map((step) => step.path ?? step.target.text)).toEqual(['./4', 'e', './6', 'g'])
  expect(await shrink(segments, async () => false, { mayOpen: true })).toBeUndefined()
})
