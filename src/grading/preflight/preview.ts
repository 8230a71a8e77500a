import type { Step } from '../../plan/index.js'
import { clip, count, oneLine } from '../../support/index.js'
import { idSet, namesTest, type SuiteResults, testIdMatcher } from '../../test-environment/index.js'
import type { TestedContext } from '../context.js'
import { type StepTestFile, stepTestFiles } from '../required/step-test-files.js'
import type { OwnChecksRun } from './probe.js'

/** How one step's checks fare before any work is done. */
export interface StepPreview {
  step: Step
  failing: string[]
  passing: string[]
  warnings: string[]
}

export function previewStep(context: TestedContext, step: Step, { results, checkResults }: OwnChecksRun): StepPreview {
  const warnings = checkResults.flatMap(({ notes = [] }) => notes)
  const preview: StepPreview = { step, failing: [], passing: [], warnings }
  const skippedAtStart = idSet(context.startResults.skipped)
  const isRetired = testIdMatcher(step.replaces.patterns)
  const maySkip = (id: string) => skippedAtStart.has(id) || isRetired(id)
  for (const testFile of stepTestFiles(context, step)) addFile(preview, testFile, results, maySkip)
  for (const { check, cases } of checkResults) {
    const shouldPass = 'keeps' in check && check.keeps && step.buildsOn.length === 0
    for (const { name, failure } of cases) {
      preview[failure === undefined ? 'passing' : 'failing'].push(name)
      if (shouldPass && failure !== undefined)
        preview.warnings.push(`\`${name}\` is marked keeps:, but fails already: ${clip(oneLine(failure), 200)}`)
    }
  }
  return preview
}

function addFile(
  preview: StepPreview,
  { file, only }: StepTestFile,
  results: SuiteResults,
  maySkip: (id: string) => boolean,
) {
  const all = [...results.tests.values()]
  const inFile = all.some((test) => test.file !== '') ? all.filter((test) => test.file === file) : all
  const { required } = preview.step
  const tests = inFile.filter(({ id }) => required?.includes(id) ?? only?.some((name) => namesTest(name, id)) ?? true)
  const problem = results.problems.find((found) => found.file === file || (!found.file && tests.length === 0))
  const skipped = tests.filter(({ id, outcome }) => outcome === 'skipped' && !maySkip(id))
  const passes =
    !problem && tests.length > 0 && !tests.some(({ outcome }) => outcome === 'failed') && skipped.length === 0
  preview[passes ? 'passing' : 'failing'].push(
    problem ? `${file} (${clip(oneLine(problem.message.replace(/^#.*$/gm, '')), 140)})` : file,
  )
  if (!problem && tests.length === 0)
    preview.warnings.push(`${file} has no test${only ? ` named ${only.join(' or ')}` : ''}, so it cannot pass.`)
  if (skipped[0]) {
    const names = `${count(skipped.length, 'test')} in ${file}, such as ${skipped[0].id}`
    preview.warnings.push(
      `A skip is not a pass, and the runner skips ${names}. Remove any that will stay skipped, or name them in Replaces.`,
    )
  }
}
