import { hasTestName, inlineRustTestText, type ProjectFiles } from '../../runners/index.js'
import type { Failure } from '../../store/index.js'
import { filesOf, type TestRef } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { suiteFailure } from '../failures/report-failures.js'
import type { StepEdits } from '../protection/step-edits.js'
import { findAlteredFiles, findFilesWithFewerTests, findLostExamples } from '../protection/test-edits.js'

/**
 * Losses that no run can show: an example that was edited in a source file, inline tests that changed as they moved, or a
 * test of a command that is judged as a whole. `absent` are the tests of `suite` that are no longer where they were.
 */
export async function findLostInText(
  { surface, suites }: GradingContext,
  edits: StepEdits,
  suite: TestRef[],
  absent: TestRef[],
): Promise<Failure[]> {
  const testFiles = filesOf(suite)
  const sources = edits.changed.filter(
    (file) => testFiles.has(file) && !surface.has(file) && !edits.exempt.includes(file),
  )
  const isWhole = suites.some(({ name }) => suite.some(({ id }) => id.endsWith(name)))
  const unlisted = edits.mayWeaken.filter((file) => isWhole && hasTestName(file) && !testFiles.has(file))
  const rustSources = sources.filter((path) => path.endsWith('.rs') && absent.some(({ file }) => file === path))
  const files = [
    ...(await findLostExamples(edits.all, sources)),
    ...(await findFilesWithFewerTests(edits.all, unlisted)),
    ...(await findAlteredInlineTests(edits, rustSources)),
  ]
  return [...new Set(files)].map((test) => suiteFailure(test, 'has lost or changed a test'))
}

/** The test modules of `files` may have gone to any changed file, so they are looked for in all of those together. */
async function findAlteredInlineTests(
  { all: { before, after, paths } }: StepEdits,
  files: string[],
): Promise<string[]> {
  if (files.length === 0) return []
  const readTests = async ({ read }: ProjectFiles, path: string) => inlineRustTestText((await read(path)) ?? '')
  const now = await Promise.all(paths.filter((path) => path.endsWith('.rs')).map((path) => readTests(after, path)))
  return findAlteredFiles({
    before: { files, read: (path) => readTests(before, path) },
    after: { files, read: async () => now.join('\n') },
    paths: files,
  })
}
