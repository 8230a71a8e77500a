import { posix } from 'node:path'
import { changedPaths } from '../../store/index.js'
import { titlesOf } from '../code/source-index.js'
import { linesOnlyIn } from '../history/patches.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import type { Spoilers } from './scrub.js'

const testName = /\b(test_\w+|[Tt]est[A-Z]\w*)\b/
const notStatement = /^(#|\/\/|\*|>>>|(export |pub |public |async )*(def|func|fn|function|class) )/

/** What a step's request must not give away. */
export async function findSpoilers(
  { trees, paths, commits }: CommitRange,
  { base, end, failToPass }: StepSpan,
): Promise<Spoilers> {
  const [old, now] = await Promise.all([trees.of(base), trees.of(end)])
  const changed = changedPaths(old, now)
  const addedTo = async (counts: (path: string) => boolean) => {
    const lines = changed
      .filter(counts)
      .map(async (path) => linesOnlyIn(await trees.text(now, path), await trees.text(old, path)))
    return (await Promise.all(lines)).flat().map((line) => line.trim())
  }
  const [sourceLines, tests] = await Promise.all([addedTo(paths.isSource), addedTo(paths.isTest)])
  // A heading is a part of the interface, and prose in a comment is no code.
  const statements = sourceLines.filter((line) => line.length >= 12 && /[=(]/.test(line) && !notStatement.test(line))
  // A short title is often just the name of what it tests.
  const titles = failToPass
    .flatMap(titlesOf)
    .flatMap((title) => testName.exec(title)?.[1] ?? (title.split(' ').length >= 5 ? title : []))
  const texts = await Promise.all(
    changed.filter(paths.holdsTests).flatMap((path) => [trees.text(old, path), trees.text(now, path)]),
  )
  const others = texts.flatMap((text) => text.match(/(?<=(def|func|fn|void) )(test_|[Tt]est[A-Z])\w+/g) ?? [])
  const files = [...changed.filter(paths.holdsTests), ...failToPass.map(({ file }) => file)].filter(Boolean)
  return {
    tests: [...new Set([...titles, ...others, ...files.map((file) => posix.basename(file))])].sort(
      (a, b) => b.length - a.length,
    ),
    isCommit: (word) => commits.some(({ id }) => id.startsWith(word)),
    code: new Set(statements),
    isSolution: (expression) =>
      statements.some((line) => line.includes(expression)) && !tests.some((line) => line.includes(expression)),
  }
}
