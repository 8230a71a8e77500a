import { SetupFailed } from '../environment/index.js'
import { composeTrees, type GradingContext, prepareForChecks, tryChecks } from '../grading/index.js'
import type { Step } from '../plan/index.js'
import { findSuites } from '../runners/index.js'
import { overlayFiles, type StartResults } from '../store/index.js'
import { CannotRunError, clip, count, oneLine } from '../support/index.js'
import { viewTree } from '../test-environment/index.js'
import { awaitsWork } from './awaits-work.js'
import { checkOf, type DraftedCheck } from './proposal.js'

export type DraftOutcome = { kind: 'fails'; failure: string } | { kind: 'useless'; reason: string }

const noSurvey: StartResults = { suites: [], passed: {}, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 0 }
const broken =
  /^actual: (did not finish|exited with 12[67])|sh: .*[Ss]yntax error|SyntaxError|(Cannot find (module|package)|No module named) '/m
const brief = (message = '') => clip(oneLine(message), 300)
const passes: DraftOutcome = { kind: 'useless', reason: 'it passes already' }
const cannotRun = (message: string): DraftOutcome => ({ kind: 'useless', reason: `it cannot run: ${brief(message)}` })

/** Runs an idea on the start tree, as the only check of its step. */
export async function tryDraftedCheck(grader: GradingContext, step: Step, idea: DraftedCheck): Promise<DraftOutcome> {
  const tried = await run(grader, step, idea).catch((error) => {
    if (error instanceof CannotRunError && !(error instanceof SetupFailed)) return error
    throw error
  })
  if (tried instanceof CannotRunError) return cannotRun(tried.message)
  const { results, judged, tampered, paths } = tried
  if (tampered.length > 0) return { kind: 'useless', reason: `it writes to ${tampered[0]}, which would fail the step` }
  if (idea.kind === 'command') {
    const failure = judged[0]?.cases[0]?.failure
    if (failure === undefined) return passes
    return broken.test(failure) && !awaitsWork(failure, step.request, paths)
      ? cannotRun(failure.replace(/^expected: .*\nactual: /, ''))
      : { kind: 'fails', failure: brief(failure) }
  }
  const [problem] = results.problems
  if (problem) {
    return awaitsWork(problem.message, step.request, paths)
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

async function run(grader: GradingContext, step: Step, idea: DraftedCheck) {
  const { store } = grader.runtime
  const start = await store.files(grader.start.tree)
  const sealed = new Map<string, string>()
  for (const [path, text] of idea.kind === 'tests' ? Object.entries(idea.files) : [])
    sealed.set(path, await store.add(text))
  const alone = {
    ...step,
    checks: [checkOf(idea)],
    files: [...sealed.keys()].map((path) => ({ from: path, to: path })),
  }
  // A project's first test may be this one.
  const named = idea.kind === 'tests' ? [idea.path] : []
  const suites = await findSuites(viewTree(store, overlayFiles(start, sealed)), grader.chain.settings.suite, named)
  const judge = { ...grader, sealed, suites, chain: { ...grader.chain, steps: [alone] } }
  const layout = await composeTrees(judge, { snapshot: start, frozen: start, steps: [alone], extraSealed: {} })
  const sitting = { phase: 'preview' as const, owner: step.id, base: grader.start.tree }
  const stage = await prepareForChecks(judge, layout, noSurvey)
  return {
    ...(await tryChecks(judge, stage, alone, noSurvey, sitting)),
    tampered: [...stage.tampered],
    paths: [...start.keys()],
  }
}
