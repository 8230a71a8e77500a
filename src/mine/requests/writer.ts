import { z } from 'zod'
import { askAgent } from '../../engine/index.js'
import { changedPaths, takeFrom } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'
import { cacheEntry, type MineOptions } from '../context.js'
import { makePatch } from '../history/patches.js'
import { type CommitRange, readEnds, type StepSpan } from '../steps/commit-range.js'

type Writer = NonNullable<MineOptions['writer']>

const answerFile = 'REQUEST.md'
const prompt = `Write the request that a developer would be given to make one change to this project.

- before/ holds the project before the change.
- change.patch is the change, and tests.patch is what it did to the tests.
- tests.txt names the tests that will judge the work. The developer will not see them.
- notes.md holds what the authors said, and the names, texts and reversals that those tests rely on.

Specify behaviour: what must hold afterwards, with an example where that helps. Give each new name, signature and
message that the tests rely on exactly, and say which earlier behaviour changes on purpose. Ask for nothing that the
tests do not need. Leave out how to implement it, all code of the solution, the names of tests and their files, commit
ids, and issue or pull request numbers.

Write the request, and nothing else, to ${answerFile}.
`

/** Has an agent write a step's request. `notes` is the request that would be composed without it. */
export function askWriter(range: CommitRange, writer: Writer, span: StepSpan, notes: string): Promise<string> {
  const { trees, cache, testRunner } = range
  const tests = span.failToPass.map(({ id }) => `${id}\n`).join('')
  const key = ['request', writer.key, prompt, span.base.id, span.end.id, tests, notes]
  return cache.getOrCompute(key, cacheEntry(z.string()), async () => {
    const files = await buildWriterTree(range, span, { 'tests.txt': tests, 'notes.md': notes })
    const answer = await testRunner.pool.use(({ runtime }) => {
      // The writer only reads, so nothing is installed for it.
      const setupConfig = { ...runtime.setupConfig, setup: undefined, python: undefined }
      return askAgent({ ...runtime, setupConfig }, writer.agent, { about: span.end.id, prompt, files })
    })
    const text = ((await trees.text(answer.files, answerFile)) || answer.text).trim()
    if (answer.isComplete && text) return text
    throw new CannotRunError(
      `The writer gave no request for commit ${span.end.id.slice(0, 10)}. Run the command again to go on from here.\n${answer.text.slice(-1000)}`.trim(),
    )
  })
}

/** The files that the prompt describes. */
async function buildWriterTree({ trees, paths }: CommitRange, span: StepSpan, texts: Record<string, string>) {
  const [old, now] = await readEnds(trees, span)
  const patchOnly = (isWanted: (path: string) => boolean) =>
    makePatch(trees.store, old, takeFrom(old, now, changedPaths(old, now).filter(isWanted)))
  const patches = {
    'change.patch': await patchOnly((path) => !paths.isTest(path)),
    'tests.patch': await patchOnly(paths.isTest),
  }
  const files = new Map([...old].map(([path, entry]) => [`before/${path}`, entry]))
  for (const [name, text] of Object.entries({ ...patches, ...texts })) files.set(name, await trees.store.add(text))
  return files
}
