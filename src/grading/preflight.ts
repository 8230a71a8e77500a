import type { Step } from '../chain/chain.js'
import type { Failure, Survey } from '../store/verdict.js'
import { clip, count, oneLine } from '../support/text.js'
import type { Grader } from './assignment.js'
import { type runChecks, sharingRuns } from './checks.js'
import { idSet, idTest, listIds, namesTest, pathTest } from './ids.js'
import { changesLayout, layOut, testFilesOf } from './layout.js'
import { type OwnFile, ownFilesOf } from './own-files.js'
import { tryChecks } from './probe.js'
import { type Results, RunnerMissing } from './run-tests.js'
import type { Stage } from './stage.js'
import { checkStage } from './stages.js'
import { surveyStart } from './survey.js'

/** How one step's checks fare before any work is done. */
export interface Preview {
  step: Step
  failing: string[]
  passing: string[]
  warnings: string[]
}

export interface Preflight {
  survey: Survey
  /** The `always` commands that fail already. */
  always: Failure[]
  previews: Preview[]
}

/** Tries everything in the plan on the start tree, so that a mistake shows now and not in the night. */
export async function preflight(grader: Grader): Promise<Preflight> {
  const { survey, always } = await surveyStart(grader)
  const start = await grader.host.store.files(grader.start.tree)
  const seen = [survey.passed, survey.failed, survey.skipped].flatMap(listIds)
  const previews: Preview[] = []
  const unserved = new Set<string>()
  let scene: { stage: Stage; run: typeof runChecks } | undefined
  for (const [index, step] of grader.chain.steps.entries()) {
    const steps = grader.chain.steps.slice(0, index + 1)
    if (!scene || changesLayout(step)) {
      const layout = await layOut(grader, { snapshot: start, frozen: start, steps, held: survey.held })
      scene = { stage: await checkStage(grader, layout, survey, { isQuick: true }), run: sharingRuns() }
    }
    const { stage, run } = scene
    const sitting = { moment: 'preview' as const, owner: step.id, base: grader.start.tree }
    const tried = await tryChecks(grader, stage, step, survey, sitting, run).catch((error) => {
      // An earlier step may be the one that brings the runner in.
      const mayCome = steps.slice(0, -1).some(({ replaces }) => replaces.patterns.length > 0)
      if (!(error instanceof RunnerMissing && mayCome)) throw error
      const warning = `The checks of step ${step.id} cannot run unless an earlier step installs their runner. ${error.message}`
      previews.push({ step, failing: testFilesOf(step), passing: [], warnings: [warning] })
    })
    if (!tried) continue
    const { results, judged } = tried
    const cases = judged.flatMap(({ check, cases }) => cases.map((each) => ({ ...each, check })))
    for (const { name, check } of cases) if (check.kind !== 'command') seen.push({ id: name, file: '' })
    const preview: Preview = { step, failing: [], passing: [], warnings: judged.flatMap(({ notes = [] }) => notes) }
    for (const { name, message } of [...stage.down.values()].filter(
      (each) => each.isUnwritten && !unserved.has(each.name),
    )) {
      unserved.add(name)
      preview.warnings.push(
        `The service ${name} does not start yet, so a step must write it: it ${clip(oneLine(message), 300)}`,
      )
    }
    for (const path of stage.tampered)
      preview.warnings.push(`The build or a check changes ${path}, which fails a step. Work on a copy of it.`)
    stage.tampered.clear()
    const paths = [...start.keys(), ...steps.flatMap(({ files }) => files.map(({ to }) => to))]
    for (const pattern of step.replaces.patterns) {
      if (paths.some(pathTest([pattern])) || seen.map(({ id }) => id).some(idTest([pattern]))) continue
      preview.warnings.push(`Replaces names ${pattern}, which matches no file or test yet.`)
    }
    for (const own of ownFilesOf(grader, step, survey)) previewFile(own, results, survey, preview)
    for (const { name, failure } of cases) preview[failure === undefined ? 'passing' : 'failing'].push(name)
    for (const { name, failure, check } of cases) {
      if (failure === undefined || !('keeps' in check && check.keeps) || step.buildsOn.length > 0) continue
      preview.warnings.push(`\`${name}\` is marked keeps:, but fails already: ${clip(oneLine(failure), 200)}`)
    }
    for (const test of results.tests.values()) seen.push(test)
    previews.push(preview)
  }
  return { survey, always, previews }
}

function previewFile({ file, only }: OwnFile, results: Results, survey: Survey, preview: Preview): void {
  const all = [...results.tests.values()]
  const inFile = all.some((test) => test.file !== '') ? all.filter((test) => test.file === file) : all
  const { required } = preview.step
  const tests = inFile.filter(({ id }) => required?.includes(id) ?? only?.some((name) => namesTest(name, id)) ?? true)
  const problem = results.problems.find((found) => found.file === file || (!found.file && tests.length === 0))
  const isExcused = (id: string) => idSet(survey.skipped).has(id) || idTest(preview.step.replaces.patterns)(id)
  const skipped = tests.filter(({ id, outcome }) => outcome === 'skipped' && !isExcused(id))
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
