import { SetupFailed } from '../../environment/index.js'
import { awaitsWork, requestsUpTo } from '../../examiner/index.js'
import { checkTimeLimit, type GradingContext, runChecks } from '../../grading/index.js'
import type { Step } from '../../plan/index.js'
import { findSuites } from '../../runners/index.js'
import { type FileEntry, overlayFiles } from '../../store/index.js'
import { CannotRunError, clip, count, oneLine } from '../../support/index.js'
import { prepareTree, runTestsOn, viewTree } from '../../test-environment/index.js'
import type { Session } from '../examine/session.js'
import { checkOf, type DraftedCheck } from './proposals.js'

export type DraftOutcome = { kind: 'fails'; failure: string } | { kind: 'useless'; reason: string }

const brief = (message = '') => clip(oneLine(message), 300)
const passes: DraftOutcome = { kind: 'useless', reason: 'it passes already' }
const cannotRun = (message: string): DraftOutcome => ({ kind: 'useless', reason: `it cannot run: ${brief(message)}` })

/** Runs a drafted check on the start tree, where it must fail to be of use. */
export async function tryDraftedCheck(
  { context, trial, mask }: Session,
  step: Step,
  drafted: DraftedCheck,
): Promise<DraftOutcome> {
  const [input] = await trial.run(step, drafted.kind === 'command' ? [drafted.command] : [])
  if (input?.whyUseless) return { kind: 'useless', reason: input.whyUseless }
  const outcome = await trial.exclusively(() => gradeOnStartTree(context, step, drafted))
  return outcome.kind === 'fails'
    ? { ...outcome, failure: mask(outcome.failure) }
    : { ...outcome, reason: mask(outcome.reason) }
}

async function gradeOnStartTree(context: GradingContext, step: Step, drafted: DraftedCheck): Promise<DraftOutcome> {
  const tried = await runOnStartTree(context, step, drafted).catch((error) => {
    if (error instanceof CannotRunError && !(error instanceof SetupFailed)) return error
    throw error
  })
  if (tried instanceof CannotRunError) return cannotRun(tried.message)
  const { results, checkResults, tampered } = tried
  const paths = [...context.startFiles.keys()]
  if (tampered.length > 0) return { kind: 'useless', reason: `it writes to ${tampered[0]}, which would fail the step` }
  if (drafted.kind === 'command') {
    const failure = checkResults[0]?.cases[0]?.failure
    return failure === undefined ? passes : { kind: 'fails', failure: brief(failure) }
  }
  const [problem] = results.problems
  if (problem) {
    return awaitsWork(problem.message, requestsUpTo(context, step), paths)
      ? { kind: 'fails', failure: brief(problem.message) }
      : cannotRun(problem.message)
  }
  const tests = [...results.tests.values()]
  const failed = tests.filter(({ outcome }) => outcome === 'failed')
  if (tests.length === 0) return cannotRun('it holds no test')
  if (tests.some(({ outcome }) => outcome === 'skipped')) return cannotRun('it skips a test, and a skip never passes')
  if (!failed[0]) return passes
  return { kind: 'fails', failure: `${failed.length} of ${count(tests.length, 'test')}: ${brief(failed[0].message)}` }
}

async function runOnStartTree(context: GradingContext, step: Step, drafted: DraftedCheck) {
  const { runtime, settings, startFiles, start } = context
  const sealed = new Map<string, FileEntry>()
  for (const [path, text] of drafted.kind === 'tests' ? Object.entries(drafted.files) : [])
    sealed.set(path, await runtime.store.add(text))
  const files = overlayFiles(startFiles, sealed)
  const [testFiles, commands] = drafted.kind === 'tests' ? [[drafted.path], []] : [[], [drafted.command]]
  // A project's first test may be this one.
  const suites = await findSuites(viewTree(runtime.store, files), settings.suite, testFiles)
  const options = { sealed, forSetup: startFiles, limitMs: checkTimeLimit(context, 0) }
  const prepared = await prepareTree({ ...context, suites, commands }, files, options)
  const results = await runTestsOn(prepared, { files: testFiles })
  const purpose = { phase: 'preview' as const, owner: step.id, base: start.tree }
  const checkResults = await runChecks(context, prepared, [checkOf(drafted)], purpose)
  return { results, checkResults, tampered: [...prepared.tampered] }
}
