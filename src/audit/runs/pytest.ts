import { writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { normaliseOutput } from '../../runners/index.js'
import { CannotRunError } from '../../support/index.js'
import type { BatchResult, FileRun, FileRunResult, ObservedTest, RunBatch } from './file-run.js'
import { readLog, witnessed } from './log.js'

export async function playInPytest(batch: RunBatch): Promise<BatchResult> {
  const { suite, site, rounds, folder, log, limitMs } = batch
  const job = {
    log,
    limitMs,
    rounds: rounds.map(({ file, mutant, traces = false, mostTurns, only, isEarly = false }, id) => {
      return { id, file: join(site.root, file), mutant, traces, mostTurns, isEarly, names: only?.names }
    }),
  }
  writeFileSync(join(folder, 'job.json'), JSON.stringify(job))
  const plugins = { PYTEST_PLUGINS: [site.env.PYTEST_PLUGINS, 'tieoff_audit'].filter(Boolean).join(',') }
  const run = await suite.run(
    {
      ...site,
      env: { ...site.env, PYTHONPATH: [site.env.PYTHONPATH, folder].filter(Boolean).join(delimiter) },
      exec: (argv, options) => site.exec(argv, { ...options, env: { ...options?.env, ...plugins } }),
    },
    { all: false, files: [...new Set(rounds.map(({ file }) => file))] },
  )
  if (run.kind === 'missing') throw new CannotRunError(run.message)
  const problems = run.kind === 'ran' ? run.report.problems : []
  const logs = readLog(log)
  const played = new Map<FileRun, FileRunResult>()
  for (const [id, round] of rounds.entries()) {
    const { tests = [], outside, ending } = logs.get(id) ?? {}
    if (!outside && !ending) continue
    const problem = tests.length === 0 && problems.find(({ file }) => file === round.file)
    const seen = tests.map((test): [string, ObservedTest] => {
      const message = test.message ? normaliseOutput(test.message, site) : undefined
      return [test.name, witnessed({ outcome: test.outcome ?? 'unclear', message }, test)]
    })
    played.set(round, {
      tests: new Map(seen),
      outside,
      ending: ending ?? (problem ? { outcome: 'crash', message: problem.message } : undefined),
    })
  }
  return {
    played,
    suspects: rounds.filter((round, id) => logs.has(id) && !played.has(round)),
    isTimedOut: run.kind === 'timed-out',
    problem: problems[0]?.message,
  }
}
