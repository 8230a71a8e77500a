import { CannotRunError } from '../../support/index.js'
import type { Report } from '../../test-results/index.js'
import { type DriverFile, pathOfDriver, runTitle, writeDriver } from './drivers.js'
import {
  type BatchResult,
  type FileRun,
  type FileRunResult,
  nameOf,
  type ObservedTest,
  type RunBatch,
  resultOf,
} from './file-run.js'
import { type FileRunLog, readLog, withObservations } from './log.js'

let driversMade = 0

/** Writes the drivers, and returns what runs them. `isShared` says whether a file's rounds may share a process. */
export function prepareScripts(
  batch: RunBatch,
  isShared: (file: string) => boolean,
  selfContained: ReadonlySet<string>,
): () => Promise<BatchResult> {
  const { suite, site, runs, log } = batch
  let nextId = runs.length
  // Vitest starts a process for each driver, which costs more than most files do. Its settings go by folder and ending.
  const driverKeyOf = ({ file }: FileRun) =>
    suite.name === 'Vitest' && isShared(file) && selfContained.has(file)
      ? file.replace(/[^./]*(?=\.[^/]*$)/, '*')
      : file
  const drivers = [...new Set(runs.map(driverKeyOf))].flatMap((driverKey): DriverFile[] => {
    const own = [...runs.entries()].filter(([, run]) => driverKeyOf(run) === driverKey)
    const first = own[0]?.[1].file ?? ''
    const path = () => pathOfDriver(suite.name, first, driversMade++)
    if (!isShared(first)) return own.map((run) => ({ path: path(), runs: [run], isShared: false }))
    const mutated = new Set(own.flatMap(([, { file, mutant }]) => (mutant === undefined ? [] : file)))
    const controls = [...mutated].map((file): [number, FileRun] => [nextId++, { file }])
    return [{ path: path(), runs: [...own, ...controls], isShared: true }]
  })
  for (const driver of drivers) writeDriver(batch, driver)

  return async () => {
    const suiteRun = await suite.run(site, { all: false, files: drivers.map(({ path }) => path) })
    if (suiteRun.kind === 'missing') throw new CannotRunError(suiteRun.message)
    const report = suiteRun.kind === 'ran' ? suiteRun.report : { tests: [], problems: [] }
    const logs = readLog(log)
    const ending: BatchResult = { finished: new Map(), suspects: [], isTimedOut: suiteRun.kind === 'timed-out' }
    for (const driver of drivers) {
      const finished = readDriverResults(driver, report, logs)
      const controlOf = ({ file }: FileRun) =>
        finished.get(driver.runs.find(([id, run]) => id >= runs.length && run.file === file)?.[0] ?? -1)
      for (const [id, run] of driver.runs) {
        const own = finished.get(id)
        if (own && id < runs.length) ending.finished.set(run, { ...own, control: controlOf(run) })
      }
      const [latest] = driver.runs.toSorted(([a], [b]) => (logs.get(b)?.begun ?? -1) - (logs.get(a)?.begun ?? -1))
      if (latest && logs.has(latest[0]) && !finished.has(latest[0])) ending.suspects.push(latest[1])
    }
    return { ...ending, problem: report.problems[0]?.message.replace(/tieoff-\d+-/g, '') }
  }
}

function readDriverResults(
  { path, runs }: DriverFile,
  report: Report,
  logs: Map<number, FileRunLog>,
): Map<number, FileRunResult> {
  const reported = new Map(runs.map(([id]) => [id, new Map<string, ObservedTest>()]))
  for (const test of report.tests.filter(({ file }) => file === path)) {
    const id = Number(runTitle.exec(nameOf(test))?.[1] ?? runs[0]?.[0])
    const name = nameOf(test).replace(runTitle, '')
    if (name && !runTitle.test(name)) reported.get(id)?.set(name, resultOf(test))
  }
  const finished = new Map<number, FileRunResult>()
  for (const [id, tests] of reported) {
    const log = logs.get(id)
    const hasHung = log?.tests.some(({ hung }) => hung)
    const isComplete = log?.outside && [...tests.values()].some(({ outcome }) => outcome !== 'unclear')
    if (!log || !(isComplete || log.ending || hasHung)) continue
    finished.set(id, { tests: withLoggedFacts(tests, log), outside: log.outside, ending: log.ending ?? hangOf(log) })
  }
  return finished
}

function hangOf({ tests }: FileRunLog): FileRunResult['ending'] {
  const hung = tests.find((test) => test.hung)
  return hung && { outcome: hung.starved ? 'unclear' : 'time-out' }
}

/** Runners join titles in different ways, and reports number the repeats of a title. */
function withLoggedFacts(tests: Map<string, ObservedTest>, log: FileRunLog): Map<string, ObservedTest> {
  const keyOf = (name: string) => name.replace(runTitle, '').replace(/[\s>\p{Cc}]/gu, '')
  const left = new Map<string, FileRunLog['tests']>()
  for (const entry of log.tests) left.set(keyOf(entry.name), [...(left.get(keyOf(entry.name)) ?? []), entry])
  const take = (name: string) => (left.get(keyOf(name)) ?? left.get(keyOf(name.replace(/ \(\d+\)$/, ''))))?.shift()
  return new Map(
    [...tests].map(([name, result]) => [
      name,
      result.outcome === 'skipped' ? result : withObservations(result, take(name)),
    ]),
  )
}
