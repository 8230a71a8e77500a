import { z } from 'zod'
import { askAgent } from '../../engine/index.js'
import { changedPaths, overlayFiles, takeFrom } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'
import type { MineOptions } from '../context.js'
import { makePatch } from '../history/patches.js'
import { type CommitRange, readEnds, type StepSpan } from '../steps/commit-range.js'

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
export function askWriter(
  range: CommitRange,
  writer: NonNullable<MineOptions['writer']>,
  span: StepSpan,
  notes: string,
): Promise<string> {
  const { trees, cache, testRunner, paths } = range
  const tests = span.failToPass.map(({ id }) => `${id}\n`).join('')
  return cache.getOrCompute(
    ['request', writer.key, prompt, span.base.id, span.end.id, tests, notes],
    z.string(),
    async () => {
      const [old, now] = await readEnds(trees, span)
      const patchOf = (counts: (path: string) => boolean) =>
        makePatch(trees.store, old, takeFrom(old, now, changedPaths(old, now).filter(counts)))
      const given = {
        'change.patch': await patchOf((path) => !paths.isTest(path)),
        'tests.patch': await patchOf(paths.isTest),
        'tests.txt': tests,
        'notes.md': notes,
      }
      const entries = await Promise.all(
        Object.entries(given).map(async ([name, text]) => [name, await trees.store.add(text)] as const),
      )
      const files = overlayFiles(new Map([...old].map(([path, entry]) => [`before/${path}`, entry])), new Map(entries))
      const answer = await testRunner.pool.use(({ runtime: host }) =>
        askAgent({ ...host, setupConfig: { ...host.setupConfig, setup: undefined, python: undefined } }, writer.agent, {
          about: span.end.id,
          prompt,
          files,
        }),
      )
      const text = ((await trees.text(answer.files, answerFile)) || answer.text).trim()
      if (answer.isComplete && text) return text
      throw new CannotRunError(
        `The writer gave no request for commit ${span.end.id.slice(0, 10)}. Run the command again to go on from here.\n${answer.text.slice(-1000)}`.trim(),
      )
    },
  )
}
