import { expect, test } from 'vitest'
import { markMergedSteps } from '../../../src/engine/commit-message/step-history.js'
import { formatTrailer, trailerOf } from '../../../src/engine/commit-message/trailer.js'
import { makeRepo } from '../../support/repo.js'

const outlineOf = (requests, title = 'Shop') => ({
  title,
  steps: [...requests].map((request, index) => ({ id: `${index + 1}`, keys: { request } })),
})

/** A repository whose branch `night` has a commit for each of the first `done` steps. */
function makeNight(requests, done) {
  const { git, write, root } = makeRepo({ file: '' })
  const outline = outlineOf(requests)
  git('switch', '-qc', 'night')
  for (const step of outline.steps.slice(0, done)) {
    write({ [step.id]: step.id })
    git('add', '-A')
    git('commit', '-qm', `Make ${step.id}\n\n${formatTrailer(trailerOf(outline, step))}`)
  }
  git('switch', '-q', 'main')
  const merged = async (now = outline) =>
    (await markMergedSteps(now, root, 'HEAD')).steps.flatMap(({ id, mergedAs }) => (mergedAs ? id : [])).join('')
  return { git, merged }
}

test('merged steps are known by title and request, until they are reverted', async () => {
  const { git, merged } = makeNight('abc', 2)
  expect(await merged()).toBe('')
  git('merge', '-q', '--no-ff', '--no-edit', 'night')
  expect(await merged()).toBe('12')
  expect(await merged(outlineOf('xba'))).toBe('23')
  expect(await merged(outlineOf('abc', 'Another plan'))).toBe('')
  git('revert', '--no-edit', '-m1', 'HEAD')
  expect(await merged()).toBe('')
  git('revert', '--no-edit', 'HEAD')
  expect(await merged()).toBe('12')
  git('revert', '--no-edit', 'night~')
  expect(await merged()).toBe('2')
  git('cherry-pick', 'night~')
  expect(await merged()).toBe('12')
})

test('work that a person has taken out again is not merged, whatever their message says', async () => {
  const { git, merged } = makeNight('abcd', 3)
  git('merge', '-q', 'night')
  git('revert', '--no-commit', 'HEAD~2')
  git('mv', '2', 'moved')
  git('commit', '-qm', 'Back that out')
  expect(await merged()).toBe('23')
  git('rm', '-q', '3')
  git('commit', '-qm', `Drop 3\n\n${formatTrailer(trailerOf(outlineOf('d'), outlineOf('d').steps[0]))}`)
  expect(await merged()).toBe('234')
})

test('a squash merge counts, and so does the revert of its pull request', async () => {
  const { git, merged } = makeNight('ab', 2)
  git('merge', '-q', '--squash', 'night')
  git('commit', '-q', '--no-edit')
  expect(await merged()).toBe('12')
  git('commit', '-q', '--amend', '-m', `Night (#4)\n\n${git('log', '--format=* %B', 'main..night')}`)
  expect(await merged()).toBe('12')
  git('commit', '-q', '--allow-empty', '-m', 'Revert "Night" (#5)\n\nReverts shop/shop#4')
  expect(await merged()).toBe('')
})

test('equal requests are told apart, and none is skipped once that is in doubt', async () => {
  const { git, merged } = makeNight('aba', 3)
  git('merge', '-q', 'night~')
  expect(await merged()).toBe('12')
  expect(await merged(outlineOf('a'))).toBe('')
  git('merge', '-q', 'night')
  expect(await merged(outlineOf('abaa'))).toBe('123')
  expect(await merged(outlineOf('a'))).toBe('1')
})
