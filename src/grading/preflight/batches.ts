import type { Step } from '../../plan/index.js'
import { type PreparedTree, RunnerMissing, runTestsOn, suiteFor } from '../../test-environment/index.js'
import type { GradingContext, TestedContext } from '../context.js'
import { stepTestPaths } from '../required/step-test-files.js'

/** The steps in order, with those side by side whose test files one start of the runner can preview. */
export function batchSteps(context: TestedContext): Step[][] {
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
export async function tryBatch(context: TestedContext, prepared: PreparedTree, steps: Step[]) {
  const files = steps.flatMap((step) => stepTestPaths(context, step))
  const results = await runTestsOn(prepared, { files, isOneTry: true }).catch((error) => {
    if (!(error instanceof RunnerMissing)) throw error
    return undefined
  })
  const isSound = results?.problems.every(({ file }) => file !== undefined) && prepared.tampered.size === 0
  return isSound ? results : undefined
}
