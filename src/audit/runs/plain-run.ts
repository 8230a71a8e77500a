import type { Files } from '../../store/index.js'
import { groupBy } from '../../support/index.js'
import { type AuditContext, prepareAuditTree } from '../context.js'
import { type MutantResult, nameInFile, resultOf } from './file-run.js'
import { machineLoad } from './watchdog.js'

export interface PlainRun {
  /** By file, then by name. */
  results: Map<string, Map<string, MutantResult>>
  /** By file, why it did not load. */
  problems: Map<string, string>
}

/** Runs test files on a tree as it is, with no instrumentation. */
export async function runPlain(context: AuditContext, tree: Files, testFiles: string[]): Promise<PlainRun> {
  const { environment, change, budgetMs } = context
  const limitMs = environment.settings.checkTimeoutMs ?? Math.max(budgetMs / 5, 30_000 * machineLoad())
  const prepared = prepareAuditTree(context, tree, limitMs)
  const { results, problems }: PlainRun = { results: new Map(), problems: new Map() }
  for (const [suite, files] of groupBy(testFiles, (file) => change.suiteOf(file))) {
    if (!suite) continue
    const run = await prepared.use(async (execContext) =>
      prepared.buildFailure ? undefined : suite.run(execContext, { all: false, files }),
    )
    const report = run?.kind === 'ran' ? run.report : { tests: [], problems: [] }
    const fallback = prepared.buildFailure ? `The build ${prepared.buildFailure}` : 'The run did not finish.'
    for (const file of files) {
      const tests = report.tests.filter((test) => test.file === file)
      if (tests.length > 0) results.set(file, new Map(tests.map((test) => [nameInFile(test), resultOf(test)])))
      else problems.set(file, report.problems.find((problem) => problem.file === file)?.message ?? fallback)
    }
  }
  return { results, problems }
}
