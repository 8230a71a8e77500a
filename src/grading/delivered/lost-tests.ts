import { hasTestName, inlineRustTestText, type ProjectFiles } from '../../runners/index.js'
import { type Failure, suiteOwner } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import type { StepEdits } from '../protection/step-edits.js'
import { alteredFiles, filesWithFewerTests, filesWithLostExamples } from '../protection/test-edits.js'

/**
 * Losses that no run can show: an example that was edited in a source file, inline tests that changed as they moved, or a
 * test of a command that is judged as a whole. `absent` are the tests of `suite` that are no longer where they were.
 */
export async function lostFromText(
  { surface, suites }: GradingContext,
  edits: StepEdits,
  suite: TestRef[],
  absent: TestRef[],
): Promise<Failure[]> {
  const holders = new Set(suite.map(({ file }) => file))
  const sources = edits.changed.filter(
    (file) => holders.has(file) && !surface.has(file) && !edits.exempt.includes(file),
  )
  const isWhole = suites.some(({ name }) => suite.some(({ id }) => id.endsWith(name)))
  const unlisted = edits.mayWeaken.filter((file) => isWhole && hasTestName(file) && !holders.has(file))
  const left = sources.filter((path) => path.endsWith('.rs') && absent.some(({ file }) => file === path))
  const files = [
    ...(await filesWithLostExamples(edits.all, sources)),
    ...(await filesWithFewerTests(edits.all, unlisted)),
    ...(await alteredInlineTests(edits, left)),
  ]
  return [...new Set(files)].map((test) => ({ test, step: suiteOwner, message: 'has lost or changed a test' }))
}

/** The test modules of `files` may have gone to any changed file, so they are looked for in all of those together. */
async function alteredInlineTests({ all: { before, after, paths } }: StepEdits, files: string[]): Promise<string[]> {
  if (files.length === 0) return []
  const testsIn = async ({ read }: ProjectFiles, path: string) => inlineRustTestText((await read(path)) ?? '')
  const now = await Promise.all(paths.filter((path) => path.endsWith('.rs')).map((path) => testsIn(after, path)))
  return alteredFiles({
    before: { files, read: (path) => testsIn(before, path) },
    after: { files, read: async () => now.join('\n') },
    paths: files,
  })
}
