import { checkKindOf, keepsBehaviour, namesExample, type Step, testFilesOf } from '../../plan/index.js'
import type { Failure, StartResults } from '../../store/index.js'
import { count } from '../../support/index.js'
import {
  idSet,
  namesTest,
  type PreparedTree,
  pathMatcher,
  RunnerMissing,
  runTestsOn,
  type SuiteResults,
  suiteFor,
  testIdMatcher,
} from '../../test-environment/index.js'
import { failureGist } from '../../test-results/index.js'
import { shareCommandRuns } from '../checks/run-checks.js'
import { type GradingContext, stepsBefore, type TestedContext, testsAtStart } from '../context.js'
import { type StepTestFile, stepTestFiles, stepTestPaths } from '../required/step-test-files.js'
import { changesTrees, prepareLayers } from '../trees/grading-trees.js'
import { type OwnChecksRun, runOwnChecks } from './precheck.js'
import { testStartTree } from './start-results.js'

export interface Preflight {
  startResults: StartResults
  /** The `always` commands that fail already. */
  always: Failure[]
  /** Why tests of the suite fail already: a line for each of the first few causes. */
  redCauses: string[]
  previews: StepPreview[]
}

/** Tries everything in the plan on the start tree, so that a mistake shows now and not in the night. */
export async function preflight(opened: GradingContext): Promise<Preflight> {
  const { startResults, always, redCauses } = await testStartTree(opened)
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
  return { startResults, always, redCauses, previews }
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
    warnings.push(`The service ${name} does not start yet, so a step must write it: it ${failureGist(message, 300)}`)
  }
  for (const path of tampered)
    warnings.push(`The build or a check changes ${path}, which fails a step. Work on a copy of it.`)
  tampered.clear()
  return warnings
}

function unmatchedReplaces(context: GradingContext, step: Step, testIds: Set<string>): string[] {
  // A pattern may be the command of a probe that the examiner has yet to write.
  if (keepsBehaviour(step)) return []
  const sealed = [...stepsBefore(context, step), step].flatMap(({ files }) => files.map(({ to }) => to))
  const matches = (pattern: string) =>
    [...context.startFiles.keys(), ...sealed].some(pathMatcher([pattern])) ||
    [...testIds].some(testIdMatcher([pattern])) ||
    stepsBefore(context, step).some((earlier) => namesExample(pattern, earlier))
  return step.replaces.patterns
    .filter((pattern) => !matches(pattern))
    .map((pattern) => `Replaces names ${pattern}, which matches no file or test yet.`)
}

/** The steps in order, with those side by side whose test files one start of the runner can preview. */
function batchSteps(context: TestedContext): Step[][] {
  const batches: Step[][] = []
  /** The sealed version, if any, of each file that the last batch brings or runs. Absent when no step can join it. */
  let versions: Map<string, string | undefined> | undefined
  for (const step of context.chain.steps) {
    const brought = step.files.map(({ from, to }) => [to, context.sealed.get(from)] as const)
    const isPlain = bringsOnlyTests(context, step)
    const fits = brought.every(([path, entry]) => !versions?.has(path) || versions.get(path) === entry)
    if (isPlain && versions && fits) batches.at(-1)?.push(step)
    else {
      batches.push([step])
      versions = isPlain ? new Map() : undefined
    }
    for (const file of stepTestPaths(context, step)) versions?.set(file, versions.get(file))
    for (const [path, entry] of brought) versions?.set(path, entry)
  }
  return batches
}

/** Helpers, settings and commands would meet other steps' files, and a compiler fails a whole package for one file. */
function bringsOnlyTests(context: GradingContext, { checks, files, replaces, surface }: Step): boolean {
  const isTestFile = (path: string) => {
    const suite = suiteFor(context, path)
    return suite?.runner?.loadsFilesApart && suite.isTestFile(path)
  }
  return (
    checks.every((check) => check.kind === 'tests' && check.files.every(isTestFile)) &&
    files.every(({ to }) => isTestFile(to)) &&
    replaces.steps.length + replaces.patterns.length + (surface?.deleted.length ?? 0) === 0
  )
}

/** Undefined if the run as a whole had trouble, which only a run for each step can put down to one. */
async function tryBatch(context: TestedContext, prepared: PreparedTree, steps: Step[]) {
  const files = steps.flatMap((step) => stepTestPaths(context, step))
  const results = await runTestsOn(prepared, { files, isOneTry: true }).catch((error) => {
    if (!(error instanceof RunnerMissing)) throw error
    return undefined
  })
  const isSound = results?.problems.every(({ file }) => file !== undefined) && prepared.tampered.size === 0
  return isSound ? results : undefined
}

/** How one step's checks fare before any work is done. */
export interface StepPreview {
  step: Step
  failing: string[]
  passing: string[]
  warnings: string[]
}

function previewStep(context: TestedContext, step: Step, { results, checkResults }: OwnChecksRun): StepPreview {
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
        preview.warnings.push(`\`${name}\` is marked keeps:, but fails already: ${failureGist(failure, 300)}`)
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
    problem ? `${file} (${failureGist(problem.details ?? problem.message, 140)})` : file,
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
