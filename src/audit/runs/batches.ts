import { writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { normaliseOutput } from '../../runners/index.js'
import { CannotRunError, groupBy } from '../../support/index.js'
import type { Report } from '../../test-results/index.js'
import { type DriverFile, driverPath, driverStyleOf, runTitle, writeDriver } from './drivers.js'
import {
  type BatchResult,
  type FileRun,
  type FileRunResult,
  nameInFile,
  type ObservedTest,
  type RunBatch,
  resultOf,
} from './file-run.js'
import { type FileRunLog, readLog, withObservations } from './log.js'

let driversMade = 0

/** Writes the drivers, and returns what runs them. `isShared` says whether a file's runs may share a process. */
export function prepareJavaScriptBatch(
  batch: RunBatch,
  isShared: (file: string) => boolean,
  selfContained: ReadonlySet<string>,
): () => Promise<BatchResult> {
  const { suite, execContext, runs, log } = batch
  let nextId = runs.length
  // Vitest starts a process for each driver, which costs more than most files do. Files with one folder and extension have the same settings.
  const driverKeyOf = ({ file }: FileRun) =>
    driverStyleOf(suite)?.sharing === 'files' && isShared(file) && selfContained.has(file)
      ? file.replace(/[^./]*(?=\.[^/]*$)/, '*')
      : file
  const groups = groupBy(runs.entries(), ([, run]) => driverKeyOf(run))
  const drivers = [...groups.values()].flatMap((own): DriverFile[] => {
    const first = own[0][1].file
    const path = () => driverPath(suite, first, driversMade++)
    if (!isShared(first)) return own.map((run) => ({ path: path(), runs: [run], isShared: false }))
    const mutated = new Set(own.flatMap(([, { file, mutant }]) => (mutant === undefined ? [] : file)))
    const controls = [...mutated].map((file): [number, FileRun] => [nextId++, { file }])
    return [{ path: path(), runs: [...own, ...controls], isShared: true }]
  })
  for (const driver of drivers) writeDriver(batch, driver)

  return async () => {
    const suiteRun = await suite.run(execContext, { all: false, files: drivers.map(({ path }) => path) })
    if (suiteRun.kind === 'missing') throw new CannotRunError(suiteRun.message)
    const report = suiteRun.kind === 'ran' ? suiteRun.report : { tests: [], problems: [] }
    const logs = readLog(log)
    const result: BatchResult = { finished: new Map(), suspects: [], isTimedOut: suiteRun.kind === 'timed-out' }
    for (const driver of drivers) {
      const finished = readDriverResults(driver, report, logs)
      const controlOf = ({ file }: FileRun) =>
        finished.get(driver.runs.find(([id, run]) => id >= runs.length && run.file === file)?.[0] ?? -1)
      for (const [id, run] of driver.runs) {
        const own = finished.get(id)
        if (own && id < runs.length) result.finished.set(run, { ...own, control: controlOf(run) })
      }
      const [latest] = driver.runs.toSorted(([a], [b]) => (logs.get(b)?.begun ?? -1) - (logs.get(a)?.begun ?? -1))
      if (latest && logs.has(latest[0]) && !finished.has(latest[0])) result.suspects.push(latest[1])
    }
    return { ...result, problem: report.problems[0]?.message.replace(/tieoff-\d+-/g, '') }
  }
}

function readDriverResults({ path, runs }: DriverFile, report: Report, logs: Map<number, FileRunLog>) {
  const reported = new Map(runs.map(([id]) => [id, new Map<string, ObservedTest>()]))
  for (const test of report.tests.filter(({ file }) => file === path)) {
    const id = Number(runTitle.exec(nameInFile(test))?.[1] ?? runs[0]?.[0])
    const name = nameInFile(test).replace(runTitle, '')
    if (name && !runTitle.test(name)) reported.get(id)?.set(name, resultOf(test))
  }
  const finished = new Map<number, FileRunResult>()
  for (const [id, tests] of reported) {
    const log = logs.get(id)
    const hung = log?.tests.find((test) => test.hung)
    const isComplete = log?.outside && [...tests.values()].some(({ outcome }) => outcome !== 'unclear')
    if (!log || !(isComplete || log.ending || hung)) continue
    const ending = log.ending ?? (hung && { outcome: hung.starved ? 'unclear' : 'time-out' })
    addObservations(tests, log)
    finished.set(id, { tests, outside: log.outside, ending })
  }
  return finished
}

/** Runners join titles in different ways, and reports number the repeats of a title. */
function addObservations(tests: Map<string, ObservedTest>, log: FileRunLog): void {
  const keyOf = (name: string) => name.replace(runTitle, '').replace(/[\s>\p{Cc}]/gu, '')
  const left = groupBy(log.tests, ({ name }) => keyOf(name))
  const take = (name: string) => (left.get(keyOf(name)) ?? left.get(keyOf(name.replace(/ \(\d+\)$/, ''))))?.shift()
  for (const [name, result] of tests)
    if (result.outcome !== 'skipped') tests.set(name, withObservations(result, take(name)))
}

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
