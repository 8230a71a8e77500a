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
const isHeading = (line: string) =>
  /^\s*((async )?def |func |fn |(public )?void |(it|test|describe)[.(].*(=>|function)[^;]*\{$|#|\/\/|"""|[^\w'"]*$)/.test(
    line,
  )

/** Runs the previous step's tests on this step's code. `required` are those that an agent had to pass until now. */
export async function findReversals(
  { trees, testRunner, paths, sourceIndex }: CommitRange,
  span: StepSpan,
  required: TestRef[],
): Promise<Reversal[]> {
  const [old, now] = await readEnds(trees, span)
  const after = await testRunner.run('finding', now)
  const cut: string[] = []
  for (const path of changedPaths(old, now).filter(paths.isTest))
    if (linesOnlyIn(await trees.text(old, path), await trees.text(now, path)).length > 0) cut.push(path)
  // Where no line was taken away, the old tests have just run on the new code.
  const atRisk = required.filter(
    ({ id, file }) => !passes(after, id) || file === '' || cut.includes(file) || !cut.every(paths.holdsTests),
  )
  if (atRisk.length === 0 || (cut.length === 0 && atRisk.every(({ id }) => passes(after, id)))) return []
  const run = await testRunner.run('fairness', await paths.withTestsOf(now, old), {
    files: filesHolding(atRisk),
    explainsAsserts: true,
  })

  // A test may be moved and reversed at once.
  const known = new Set(required.map(({ id }) => id))
  const newcomers = new Map(
    [...after.tests.values()].filter(({ id }) => !known.has(id)).map((test) => [titlesOf(test).join(), test]),
  )
  const reversals = new Map<string, Reversal>()
  for (const test of atRisk.filter(({ id }) => !passes(run, id))) {
    const heir = after.tests.get(test.id) ?? newcomers.get(titlesOf(test).join()) ?? test
    const [was, is] = await Promise.all([sourceIndex.readTestBody(old, test), sourceIndex.readTestBody(now, heir)])
    const fileNow = await trees.text(now, await sourceIndex.findTestFile(old, test))
    // A test that is gone may be mistaken for the group that held it, or for the method that its class inherited.
    const name = (titlesOf(test).at(-1) ?? '').replace(/\[.*/s, '')
    const isThere =
      after.tests.has(heir.id) || (is.text !== fileNow && was.text.includes(name) === is.text.includes(name))
    const [gone, come] = [shown(was.text, isThere ? is.text : fileNow), isThere ? shown(is.text, was.text) : '']
    const failure =
      run.tests.get(test.id)?.message ?? run.problems.find(({ file }) => !file || file === test.file)?.message ?? ''
    // A test that did not load and has not changed was not reversed: what its file imports is a matter of names.
    if (!gone && !run.tests.has(test.id)) continue
    const line =
      gone || come
        ? [gone && `No longer: ${gone}.`, come && `Now: ${come}.`].filter(Boolean).join(' ')
        : `An earlier expectation no longer holds, and now ends in: ${codeSpan(clip(oneLine(failure), 240))}`
    const words = come ? is.strings.filter((text) => text.length > 1 && !was.strings.includes(text)) : []
    const reversal = reversals.get(line) ?? { tests: [], line, words }
    reversals.set(line, { ...reversal, tests: [...reversal.tests, test.id] })
  }
  return [...reversals.values()]
}

/** The lines that one version of a test has and the other lacks. Where some were only wrapped anew, those are left out. */
function shown(text: string, other: string): string {
  const wordsIn = (part: string) => part.match(/\w+/g) ?? []
  const known = new Set(wordsIn(other))
  const lines = linesOnlyIn(text, other).filter((line) => !isHeading(line))
  const telling = lines.filter((line) => wordsIn(line).some((word) => !known.has(word)))
  return (lines.length > mostLines && telling.length > 0 ? telling : lines)
    .slice(0, mostLines)
    .map((line) => codeSpan(clip(line.trim(), 200)))
    .join(', ')
}
