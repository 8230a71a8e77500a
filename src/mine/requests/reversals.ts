import { changedPaths } from '../../store/index.js'
import { clip, codeSpan, oneLine } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { titlesOf } from '../code/source-index.js'
import { passes } from '../environment/results.js'
import { linesOnlyIn } from '../history/patches.js'
import { type CommitRange, filesHolding, readEnds, type StepSpan } from '../steps/commit-range.js'

/** Behaviour that a test used to require, and that the step changes on purpose. */
export interface Reversal {
  tests: string[]
  line: string
  /** The new values, which a request that states the reversal has to hold. */
  words: string[]
}

const mostLines = 4
const heading =
  /^\s*((async )?def |func |fn |(public )?void |(it|test|describe)[.(].*(=>|function)[^;]*\{$|#|\/\/|"""|[^\w'"]*$)/

/** Runs the previous step's tests on this step's code. `required` are those that an agent had to pass until now. */
export async function findReversals(
  { trees, testRunner, paths, sourceIndex }: CommitRange,
  span: StepSpan,
  required: TestRef[],
): Promise<Reversal[]> {
  const [old, now] = await readEnds(trees, span)
  const after = await testRunner.run('finding', now)
  const filesWithRemovedLines: string[] = []
  for (const path of changedPaths(old, now).filter(paths.isTest))
    if (linesOnlyIn(await trees.text(old, path), await trees.text(now, path)).length > 0)
      filesWithRemovedLines.push(path)
  // Where no line was taken away, the old tests have just run on the new code.
  const atRisk = required.filter(
    ({ id, file }) =>
      !passes(after, id) ||
      file === '' ||
      filesWithRemovedLines.includes(file) ||
      !filesWithRemovedLines.every(paths.holdsTests),
  )
  if (atRisk.length === 0 || (filesWithRemovedLines.length === 0 && atRisk.every(({ id }) => passes(after, id))))
    return []
  const run = await testRunner.run('fairness', await paths.withTestsOf(now, old), {
    files: filesHolding(atRisk),
    explainsAsserts: true,
  })

  // A test may be moved and reversed at once.
  const known = new Set(required.map(({ id }) => id))
  const newTests = new Map(
    [...after.tests.values()].filter(({ id }) => !known.has(id)).map((test) => [titlesOf(test).join(), test]),
  )
  const reversals = new Map<string, Reversal>()
  for (const test of atRisk.filter(({ id }) => !passes(run, id))) {
    const successor = after.tests.get(test.id) ?? newTests.get(titlesOf(test).join()) ?? test
    const oldBody = await sourceIndex.readTestBody(old, test)
    const newBody = await sourceIndex.readTestBody(now, successor)
    const fileNow = await trees.text(now, await sourceIndex.findTestFile(old, test))
    // A test that is gone may be mistaken for the group that held it, or for the method that its class inherited.
    const name = (titlesOf(test).at(-1) ?? '').replace(/\[.*/s, '')
    const stillExists =
      after.tests.has(successor.id) ||
      (newBody.text !== fileNow && oldBody.text.includes(name) === newBody.text.includes(name))
    const removed = quoteChangedLines(oldBody.text, stillExists ? newBody.text : fileNow)
    const added = stillExists ? quoteChangedLines(newBody.text, oldBody.text) : ''
    const failure =
      run.tests.get(test.id)?.message ?? run.problems.find(({ file }) => !file || file === test.file)?.message ?? ''
    // A test that did not load and has not changed was not reversed: what its file imports is a matter of names.
    if (!removed && !run.tests.has(test.id)) continue
    const line =
      removed || added
        ? [removed && `No longer: ${removed}.`, added && `Now: ${added}.`].filter(Boolean).join(' ')
        : `An earlier expectation no longer holds, and now ends in: ${codeSpan(clip(oneLine(failure), 240))}`
    const words = added ? newBody.strings.filter((text) => text.length > 1 && !oldBody.strings.includes(text)) : []
    const reversal = reversals.get(line) ?? { tests: [], line, words }
    reversals.set(line, { ...reversal, tests: [...reversal.tests, test.id] })
  }
  return [...reversals.values()]
}

/** The lines that one version of a test has and the other lacks. Where some were only wrapped anew, those are left out. */
function quoteChangedLines(text: string, other: string): string {
  const wordsIn = (part: string) => part.match(/\w+/g) ?? []
  const known = new Set(wordsIn(other))
  const lines = linesOnlyIn(text, other).filter((line) => !heading.test(line))
  const withNewWords = lines.filter((line) => wordsIn(line).some((word) => !known.has(word)))
  return (lines.length > mostLines && withNewWords.length > 0 ? withNewWords : lines)
    .slice(0, mostLines)
    .map((line) => codeSpan(clip(line.trim(), 200)))
    .join(', ')
}
