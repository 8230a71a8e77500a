import { writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { normaliseOutput } from '../../runners/index.js'
import { CannotRunError } from '../../support/index.js'
import type { BatchResult, FileRun, FileRunResult, ObservedTest, RunBatch } from './file-run.js'
import { readLog, withObservations } from './log.js'

export async function runInPytest(batch: RunBatch): Promise<BatchResult> {
  const { suite, execContext, runs, folder, log, limitMs } = batch
  const job = {
    log,
    limitMs,
    rounds: runs.map(({ file, mutant, traces = false, mostTurns, only, isEarly = false }, id) => {
      return { id, file: join(execContext.root, file), mutant, traces, mostTurns, isEarly, names: only?.names }
    }),
  }
  writeFileSync(join(folder, 'job.json'), JSON.stringify(job))
  const plugins = { PYTEST_PLUGINS: [execContext.env.PYTEST_PLUGINS, 'tieoff_audit'].filter(Boolean).join(',') }
  const suiteRun = await suite.run(
    {
      ...execContext,
      env: { ...execContext.env, PYTHONPATH: [execContext.env.PYTHONPATH, folder].filter(Boolean).join(delimiter) },
      exec: (argv, options) => execContext.exec(argv, { ...options, env: { ...options?.env, ...plugins } }),
    },
    { all: false, files: [...new Set(runs.map(({ file }) => file))] },
  )
  if (suiteRun.kind === 'missing') throw new CannotRunError(suiteRun.message)
  const problems = suiteRun.kind === 'ran' ? suiteRun.report.problems : []
  const logs = readLog(log)
  const finished = new Map<FileRun, FileRunResult>()
  for (const [id, run] of runs.entries()) {
    const { tests = [], outside, ending } = logs.get(id) ?? {}
    if (!outside && !ending) continue
    const problem = tests.length === 0 && problems.find(({ file }) => file === run.file)
    const seen = tests.map((test): [string, ObservedTest] => {
      const message = test.message ? normaliseOutput(test.message, execContext) : undefined
      return [test.name, withObservations({ outcome: test.outcome ?? 'unclear', message }, test)]
    })
    finished.set(run, {
      tests: new Map(seen),
      outside,
      ending: ending ?? (problem ? { outcome: 'crash', message: problem.message } : undefined),
    })
  }
  return {
    finished,
    suspects: runs.filter((run, id) => logs.has(id) && !finished.has(run)),
    isTimedOut: suiteRun.kind === 'timed-out',
    problem: problems[0]?.message,
  }
}
