import { expect, test, vi } from 'vitest'
import { HistoryTrees } from '../../../src/mine/history/trees.js'

const treeOfSize = (size) => new Map(Array.from({ length: size }, (_, index) => [`${index}.txt`, '100644 blob']))

test('a tree is read once, even if it is empty or is asked for twice at once', async () => {
  const files = vi.fn(async () => new Map())
  const trees = new HistoryTrees({ files })
  await Promise.all([trees.of({ id: 'a' }), trees.of({ id: 'a' })])
  await trees.of({ id: 'a' })
  expect(files).toHaveBeenCalledTimes(1)
})

test('the last 64 large trees are kept, and one that is evicted while being read still arrives', async () => {
  const large = treeOfSize(8000)
  let finishSlow = (_tree) => {}
  const slowRead = new Promise((resolve) => {
    finishSlow = resolve
  })
  const files = vi.fn(async (id) => (id === 'slow' ? slowRead : large))
  const trees = new HistoryTrees({ files })
  const slow = trees.of({ id: 'slow' })
  for (let number = 0; number <= 64; number++) await trees.of({ id: String(number) })
  files.mockClear()
  await trees.of({ id: '1' })
  expect(files).not.toHaveBeenCalled()
  await trees.of({ id: '0' })
  expect(files).toHaveBeenCalledTimes(1)
  finishSlow(treeOfSize(2))
  expect((await slow).size).toBe(2)
})
