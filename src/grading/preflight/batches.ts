import type { Step } from '../../plan/index.js'
import { runners } from '../../runners/index.js'
import type { StartResults } from '../../store/index.js'
import {
  type PreparedTree,
  RunnerMissing,
  runTests,
  type SuiteResults,
  suiteFor,
} from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { stepTestFiles } from '../required/step-test-files.js'

/** The steps in order, with those side by side whose test files one start of the runner can preview. */
export function batchesOf(grader: GradingContext, survey: StartResults): Step[][] {
  const batches: Step[][] = []
  /** The sealed version, if any, of each file that the last batch lays or runs. Absent when no step can join it. */
  let versions: Map<string, string | undefined> | undefined
  for (const step of grader.chain.steps) {
    const laid = step.files.map(({ from, to }) => [to, grader.sealed.get(from)] as const)
    const isPlain = bringsOnlyTests(grader, step)
    const fits = laid.every(([path, entry]) => !versions?.has(path) || versions.get(path) === entry)
    if (isPlain && versions && fits) batches.at(-1)?.push(step)
    else {
      batches.push([step])
      versions = isPlain ? new Map() : undefined
    }
    for (const { file } of stepTestFiles(grader, step, survey)) versions?.set(file, versions.get(file))
    for (const [path, entry] of laid) versions?.set(path, entry)
  }
  return batches
}

/** Helpers, settings and commands would meet other steps' files, and a compiler fails a whole package for one file. */
function bringsOnlyTests(grader: GradingContext, { checks, files, replaces, surface }: Step): boolean {
  const isTestFile = (path: string) => {
    const suite = suiteFor(grader, path)
    const language = runners.find(({ name }) => name === suite?.name)?.language
    return (language === 'python' || language === 'javascript') && suite?.isTestFile(path)
  }
  return (
    checks.every((check) => check.kind === 'tests' && check.files.every(isTestFile)) &&
    files.every(({ to }) => isTestFile(to)) &&
    replaces.steps.length + replaces.patterns.length + (surface?.deleted.length ?? 0) === 0
  )
}

/** Undefined if the run as a whole had trouble, which only a run for each step can put down to one. */
export async function tryBatch(grader: GradingContext, stage: PreparedTree, steps: Step[], survey: StartResults) {
  const files = steps.flatMap((step) => stepTestFiles(grader, step, survey).map(({ file }) => file))
  const results: SuiteResults | undefined = await runTests(grader, stage, { whole: [], files, isOneTry: true }).catch(
    (error) => {
      if (!(error instanceof RunnerMissing)) throw error
      return undefined
    },
  )
  const isSound = results?.problems.every(({ file }) => file !== undefined) && stage.tampered.size === 0
  return isSound ? results : undefined
}
