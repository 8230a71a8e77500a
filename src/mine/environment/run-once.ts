import { SetupFailed } from '../../environment/index.js'
import { type GradingContext, prepareForChecks } from '../../grading/index.js'
import type { ExecContext, Suite } from '../../runners/index.js'
import type { Files } from '../../store/index.js'
import { runTests } from '../../test-environment/index.js'
import type { StoredResults } from './results.js'

/** Which tests to run, and how. */
export interface TreeRunOptions {
  /** The whole suite when absent. */
  files?: string[]
  tests?: string[]
  /** The hash seed. Runs that differ in it are also cached apart, so it stands for a repeat in any language. */
  seed?: number
  /** Whether a failed `assert` has to show its values. */
  explainsAsserts?: boolean
}

export function stageFor(grader: GradingContext, files: Files) {
  return prepareForChecks(grader, { asLeft: files, forSetup: files, graded: files, sealed: new Map() }, undefined)
}

/** A setup or a build that fails is a result too. */
export async function runOnce(
  grader: GradingContext,
  files: Files,
  { files: chosen, tests, seed = 1, explainsAsserts }: TreeRunOptions,
): Promise<StoredResults> {
  // Rewriting asserts and printing traces take a third of a short run of pytest, and change no outcome.
  const hastened = (env: ExecContext['env']) => ({
    PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ''} --tb=no${explainsAsserts ? '' : ' --assert=plain'}`,
  })
  const seeded = (site: ExecContext): ExecContext => ({
    ...site,
    env: { ...site.env, PYTHONHASHSEED: String(seed) },
    exec: (argv, options) =>
      site.exec(argv, { ...options, env: { ...options?.env, ...hastened({ ...site.env, ...options?.env }) } }),
  })
  const suites = grader.suites.map(
    (suite): Suite => ({ ...suite, run: (site, selection) => suite.run(seeded(site), { ...selection, tests }) }),
  )
  const stage = await stageFor(grader, files)
  const stopped = (message: string) => ({
    tests: [],
    problems: [{ message }],
    timedOut: false,
    isUnbuilt: true,
    slowestMs: 0,
  })
  try {
    await stage.use(async () => {})
    if (stage.buildFailure) return stopped(`The build ${stage.buildFailure}`)
    const results = await runTests({ ...grader, suites }, stage, { whole: chosen ? [] : suites, files: chosen ?? [] })
    return {
      tests: [...results.tests.values()].map(({ id, file, outcome, message }) => ({
        id,
        file,
        outcome,
        message: message?.slice(0, 1000),
      })),
      problems: results.problems.map(({ file, message }) => ({ file, message })),
      timedOut: results.timedOut,
      slowestMs: stage.slowestMs,
    }
  } catch (error) {
    // An outage says nothing about the tree, so it must not be remembered.
    if (error instanceof SetupFailed && !error.failure.isOutage)
      return stopped(error.failure.message.replace(/^`.*?` (?=exited with|did not finish)/s, 'The setup '))
    throw error
  }
}
