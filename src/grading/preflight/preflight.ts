import { checkKindOf, type Step, testFilesOf } from '../../plan/index.js'
import type { Failure, StartResults } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import { idSet, type PreparedTree, pathMatcher, RunnerMissing, testIdMatcher } from '../../test-environment/index.js'
import { shareCommandRuns } from '../checks/run-checks.js'
import { type GradingContext, stepsBefore, type TestedContext, testsAtStart } from '../context.js'
import { changesTrees } from '../trees/grading-trees.js'
import { prepareLayers } from '../trees/prepare.js'
import { batchSteps, tryBatch } from './batches.js'
import { previewStep, type StepPreview } from './preview.js'
import { runOwnChecks } from './probe.js'
import { testStartTree } from './start-results.js'

export interface Preflight {
  startResults: StartResults
  /** The `always` commands that fail already. */
  always: Failure[]
  previews: StepPreview[]
}

/** Tries everything in the plan on the start tree, so that a mistake shows now and not in the night. */
export async function preflight(opened: GradingContext): Promise<Preflight> {
  const { startResults, always } = await testStartTree(opened)
  const context = { ...opened, startResults }
  const seen = idSet(...testsAtStart(context))
  const previews: StepPreview[] = []
  const reportedServices = new Set<string>()
  for await (const { step, prepared, run } of trySteps(context)) {
    if (run instanceof RunnerMissing) {
      const warning = `The checks of step ${step.id} cannot run unless an earlier step installs their runner. ${run.message}`
      previews.push({ step, failing: testFilesOf(step), passing: [], warnings: [warning] })
      continue
    }
    for (const { check, cases } of run.checkResults)
      if (checkKindOf(check).hasNamedCases) for (const { name } of cases) seen.add(name)
    const preview = previewStep(context, step, run)
    preview.warnings.push(...takeWarnings(prepared, reportedServices), ...unmatchedReplaces(context, step, seen))
    for (const id of run.results.tests.keys()) seen.add(id)
    previews.push(preview)
  }
  return { startResults, always, previews }
}

/** Runs each step's checks, with as few builds and starts of a runner as will do. */
async function* trySteps(context: TestedContext) {
  const prepareUpTo = (last: Step) => {
    const steps = [...stepsBefore(context, last), last]
    return prepareLayers(context, { steps, extraSealed: context.startResults.held }, { isQuick: true })
  }
  let prepared: PreparedTree | undefined
  let runChecks = shareCommandRuns()
  for (const batch of batchSteps(context)) {
    const last = batch.at(-1)
    if (last && batch.length > 1) {
      prepared = await prepareUpTo(last)
      runChecks = shareCommandRuns()
      const results = await tryBatch(context, prepared, batch)
      if (results) {
        for (const step of batch) yield { step, prepared, run: { results, checkResults: [] } }
        continue
      }
      prepared = undefined
    }
    for (const step of batch) {
      if (!prepared || changesTrees(step)) {
        prepared = await prepareUpTo(step)
        runChecks = shareCommandRuns()
      }
      const checkContext = { phase: 'preview' as const, owner: step.id, base: context.start.tree }
      const run = await runOwnChecks(context, prepared, step, checkContext, runChecks).catch((error) => {
        // An earlier step may be the one that brings the runner in.
        const mayCome = stepsBefore(context, step).some(({ replaces }) => replaces.patterns.length > 0)
        if (error instanceof RunnerMissing && mayCome) return error
        throw error
      })
      yield { step, prepared, run }
    }
  }
}

/** What has gone wrong on a tree since it was last asked. Each service is reported once. */
function takeWarnings({ downServices, tampered }: PreparedTree, reportedServices: Set<string>): string[] {
  const warnings: string[] = []
  for (const { name, message, isUnwritten } of downServices.values()) {
    if (!isUnwritten || reportedServices.has(name)) continue
    reportedServices.add(name)
    warnings.push(`The service ${name} does not start yet, so a step must write it: it ${clip(oneLine(message), 300)}`)
  }
  for (const path of tampered)
    warnings.push(`The build or a check changes ${path}, which fails a step. Work on a copy of it.`)
  tampered.clear()
  return warnings
}

function unmatchedReplaces(context: GradingContext, step: Step, testIds: Set<string>): string[] {
  const sealed = [...stepsBefore(context, step), step].flatMap(({ files }) => files.map(({ to }) => to))
  const matches = (pattern: string) =>
    [...context.startFiles.keys(), ...sealed].some(pathMatcher([pattern])) ||
    [...testIds].some(testIdMatcher([pattern]))
  return step.replaces.patterns
    .filter((pattern) => !matches(pattern))
    .map((pattern) => `Replaces names ${pattern}, which matches no file or test yet.`)
}
