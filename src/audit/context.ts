import type { GradingContext } from '../grading/index.js'
import type { Suite } from '../runners/index.js'
import type { Files } from '../store/index.js'
import { PreparedTree } from '../test-environment/index.js'
import type { AuditedChange } from './change/change.js'
import { type MutantResult, nameOf, resultOf } from './runs/file-run.js'
import { MutantRunner } from './runs/mutant-runner.js'
import { machineLoad, watching } from './runs/watchdog.js'

/** Where, and for how long, an audit may work. */
export interface AuditContext {
  grader: GradingContext
  change: AuditedChange
  jobs: number
  began: number
  budgetMs: number
}

/** The time by which this share of the budget is spent. */
export function deadlineOf({ began, budgetMs }: AuditContext, share: number): number {
  return began + budgetMs * share
}

/** Every tree runs on the dependencies of the one under audit. */
function stageOf({ grader, change }: AuditContext, files: Files, limitMs: number): PreparedTree {
  const host = { ...grader.runtime, sandbox: watching(grader.runtime.sandbox) }
  return new PreparedTree({ ...grader, runtime: host }, change.files, files, limitMs, { guarded: [], withGit: false })
}

export function openMutantRunner(
  context: AuditContext,
  files: Files,
  selfContained: ReadonlySet<string>,
): { runner: MutantRunner; stage: PreparedTree } {
  const stage = stageOf(context, files, Math.max(context.budgetMs, 30 * 60_000))
  const suiteOf = (file: string) => context.change.suiteOf(file) as Suite
  return { runner: new MutantRunner({ stage, suiteOf, selfContained, jobs: context.jobs }), stage }
}

export interface PlainRun {
  /** By file, then by name. */
  results: Map<string, Map<string, MutantResult>>
  /** By file, why it did not load. */
  problems: Map<string, string>
}

/** Runs test files on a tree as it is, with nothing built in. */
export async function runPlain(context: AuditContext, files: Files, tests: string[]): Promise<PlainRun> {
  const { grader, change, budgetMs } = context
  const limitMs = grader.chain.settings.checkTimeoutMs ?? Math.max(budgetMs / 5, 30_000 * machineLoad())
  const stage = stageOf(context, files, limitMs)
  const { results, problems }: PlainRun = { results: new Map(), problems: new Map() }
  for (const suite of new Set(tests.flatMap((file) => change.suiteOf(file) ?? []))) {
    const own = tests.filter((file) => change.suiteOf(file) === suite)
    const run = await stage.use(async (site) =>
      stage.buildFailure ? undefined : suite.run(site, { all: false, files: own }),
    )
    const report = run?.kind === 'ran' ? run.report : undefined
    for (const file of own) {
      const found = report?.tests.filter((test) => test.file === file) ?? []
      if (found.length > 0) results.set(file, new Map(found.map((test) => [nameOf(test), resultOf(test)])))
      const problem = report?.problems.find((each) => each.file === file)?.message
      const failure = stage.buildFailure && `The build ${stage.buildFailure}`
      if (found.length === 0) problems.set(file, problem ?? failure ?? 'The run did not finish.')
    }
  }
  return { results, problems }
}
