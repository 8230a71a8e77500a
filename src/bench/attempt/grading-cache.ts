import type { z } from 'zod'
import {
  type GradeRequest,
  type Grader,
  type GradingContext,
  grade,
  precheck,
  testStartTree,
  unrunnableTests,
} from '../../grading/index.js'
import { checkKindOf } from '../../plan/index.js'
import type { Sandbox } from '../../sandbox/index.js'
import { preStepResultsSchema, startResultsSchema, type Verdict, verdictSchema } from '../../store/index.js'
import { DiskCache } from '../../support/index.js'

const toolVariables = /^(PATH|TZ|LANG|LC_ALL|NODE_(PATH|OPTIONS|ENV)|PYTHON\w+|GO[A-Z]+|RUST\w+|CARGO_\w+|JAVA_\w+)$/

/** Remembers the results of a benchmark's gradings, so that no attempt repeats another's. */
export class GradingCache {
  readonly #cache: DiskCache

  constructor(folder: string) {
    this.#cache = new DiskCache(folder)
  }

  /** `chainKey` stands for the checks and the settings. `monitor` must have been given to the context when it was opened. */
  wrapGrader(grading: GradingContext, chainKey: string, monitor: InstabilityMonitor): Grader {
    const { runtime, start, roundLimitMs, chain } = grading
    const tools = Object.entries(process.env).filter(([name]) => toolVariables.test(name))
    const conditions = [chainKey, start.tree, roundLimitMs, runtime.sandbox.name, process.version, tools.sort()]
    const isCacheable = chain.steps.every(({ checks }) => checks.every((check) => checkKindOf(check).isCacheable))
    const once = async <T>(key: unknown, schema: z.ZodType<T>, run: () => Promise<T>, isSteady = (_: T) => true) => {
      let incidentsBefore: number | undefined
      const compute = () => {
        incidentsBefore = monitor.incidents
        return run()
      }
      const retention = (value: T) =>
        isCacheable && monitor.incidents === incidentsBefore && isSteady(value) ? 'disk' : 'none'
      const value = await this.#cache.getOrCompute([conditions, key], schema, compute, retention)
      return { value, wasCached: incidentsBefore === undefined }
    }
    return {
      testStartTree: async () =>
        (await once('start', startResultsSchema, async () => (await testStartTree(grading)).startResults)).value,
      precheck: async (request) =>
        (await once(requestKey(request), preStepResultsSchema, () => precheck(grading, request))).value,
      async grade(request, work) {
        const key = [requestKey(request), work]
        const { value, wasCached } = await once(key, verdictSchema, () => grade(grading, request, work), isSteady)
        return { verdict: value, cached: wasCached || undefined }
      },
    }
  }
}

/** Counts what may go otherwise next time: commands that ran out of time or were killed, and checks that passed on a retry. */
export class InstabilityMonitor {
  incidents = 0
  readonly onFlake = () => this.incidents++

  watch(sandbox: Sandbox): Sandbox {
    const run: Sandbox['run'] = async (command, spec) => {
      const exit = await sandbox.run(command, spec)
      // A service is ended on purpose, and 137 without a reason is usually the machine running out of memory.
      if (exit.ended === 'timed-out' || (!exit.ended && exit.code === 137)) this.incidents++
      return exit
    }
    return { ...sandbox, run }
  }
}

const transientFailure = /timed? ?out|timeout (of|>|\()|exceeded timeout|passed only on a retry/i

/** A runner has time limits and retries of its own, and `setup` depends on a registry. */
function isSteady({ flaky, failures }: Verdict): boolean {
  if (flaky.length > 0) return false
  return !failures.some(({ test, message }) => test === unrunnableTests.setup || transientFailure.test(message))
}

/** All that a grading may take from an attempt's past. Only what is there for reports is left out. */
export function requestKey({ step, base, kept, startResults, earlierVerdicts = [] }: GradeRequest): unknown {
  const past = kept.map(({ step: id, tree, verdict }) => {
    const { failures, notes, flaky, editedTests, findings, ...rest } = verdict
    const failing = failures.map(({ test, step: owner }) => [test, owner])
    return [id, tree === base || verdict.adopted.length > 0 || verdict.delivers ? tree : '', failing, rest]
  })
  const sealed = earlierVerdicts.flatMap((verdict) => (verdict.sealed ? [verdict.sealed] : []))
  return [step.id, base, past, { ...startResults, slowestMs: 0 }, sealed]
}
