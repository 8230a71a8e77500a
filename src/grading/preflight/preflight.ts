import type { Step } from '../../plan/index.js'
import type { Failure, Files, StartResults } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import { listIds, type PreparedTree, pathMatcher, RunnerMissing, testIdMatcher } from '../../test-environment/index.js'
import { shareCommandRuns } from '../checks/run-checks.js'
import type { GradingContext } from '../context.js'
import { changesTrees, composeTrees, testFilesOf } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'
import { batchesOf, tryBatch } from './batches.js'
import { type CheckRun, previewOf, type StepPreview } from './preview.js'
import { tryChecks } from './probe.js'
import { testStartTree } from './start-results.js'

export interface Preflight {
  startResults: StartResults
  /** The `always` commands that fail already. */
  always: Failure[]
  previews: StepPreview[]
}

/** Tries everything in the plan on the start tree, so that a mistake shows now and not in the night. */
export async function preflight(grader: GradingContext): Promise<Preflight> {
  const { survey, always } = await testStartTree(grader)
  const start = await grader.runtime.store.files(grader.start.tree)
  const seen = new Set([survey.passed, survey.failed, survey.skipped].flatMap(listIds).map(({ id }) => id))
  const previews: StepPreview[] = []
  const unserved = new Set<string>()
  for await (const { step, stage, tried } of trySteps(grader, start, survey)) {
    if (tried instanceof RunnerMissing) {
      const warning = `The checks of step ${step.id} cannot run unless an earlier step installs their runner. ${tried.message}`
      previews.push({ step, failing: testFilesOf(step), passing: [], warnings: [warning] })
      continue
    }
    for (const { check, cases } of tried.judged)
      if (check.kind !== 'command') for (const { name } of cases) seen.add(name)
    const preview = previewOf(grader, step, tried, survey)
    preview.warnings.push(...warningsOf(stage, unserved), ...idleReplaces(grader, step, start, seen))
    for (const id of tried.results.tests.keys()) seen.add(id)
    previews.push(preview)
  }
  return { startResults: survey, always, previews }
}

/** Runs each step's checks, with as few builds and starts of a runner as will do. */
async function* trySteps(grader: GradingContext, start: Files, survey: StartResults) {
  const sceneFor = async (last: Step) => {
    const steps = [...stepsBefore(grader, last), last]
    const layout = await composeTrees(grader, { snapshot: start, frozen: start, steps, extraSealed: survey.held })
    return { stage: await prepareForChecks(grader, layout, survey, { isQuick: true }), run: shareCommandRuns() }
  }
  let scene: Awaited<ReturnType<typeof sceneFor>> | undefined
  for (const batch of batchesOf(grader, survey)) {
    const last = batch.at(-1)
    if (last && batch.length > 1) {
      scene = await sceneFor(last)
      const results = await tryBatch(grader, scene.stage, batch, survey)
      if (results) {
        for (const step of batch) yield { step, stage: scene.stage, tried: { results, judged: [] } satisfies CheckRun }
        continue
      }
      scene = undefined
    }
    for (const step of batch) {
      if (!scene || changesTrees(step)) scene = await sceneFor(step)
      const sitting = { phase: 'preview' as const, owner: step.id, base: grader.start.tree }
      const tried = await tryChecks(grader, scene.stage, step, survey, sitting, scene.run).catch((error) => {
        // An earlier step may be the one that brings the runner in.
        const mayCome = stepsBefore(grader, step).some(({ replaces }) => replaces.patterns.length > 0)
        if (error instanceof RunnerMissing && mayCome) return error
        throw error
      })
      yield { step, stage: scene.stage, tried }
    }
  }
}

function stepsBefore({ chain: { steps } }: GradingContext, step: Step): Step[] {
  return steps.slice(0, steps.indexOf(step))
}

/** What a stage has noticed since it was last asked. `unserved` are the services that have been told of. */
function warningsOf({ downServices: down, tampered }: PreparedTree, unserved: Set<string>): string[] {
  const unwritten = [...down.values()].filter(({ name, isUnwritten }) => isUnwritten && !unserved.has(name))
  const warnings = [
    ...unwritten.map(
      ({ name, message }) =>
        `The service ${name} does not start yet, so a step must write it: it ${clip(oneLine(message), 300)}`,
    ),
    ...[...tampered].map((path) => `The build or a check changes ${path}, which fails a step. Work on a copy of it.`),
  ]
  for (const { name } of unwritten) unserved.add(name)
  tampered.clear()
  return warnings
}

function idleReplaces(grader: GradingContext, step: Step, start: Files, seen: Set<string>): string[] {
  const laid = [...stepsBefore(grader, step), step].flatMap(({ files }) => files.map(({ to }) => to))
  return step.replaces.patterns
    .filter(
      (pattern) =>
        ![...start.keys(), ...laid].some(pathMatcher([pattern])) && ![...seen].some(testIdMatcher([pattern])),
    )
    .map((pattern) => `Replaces names ${pattern}, which matches no file or test yet.`)
}
