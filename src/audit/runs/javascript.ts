import { CannotRunError } from '../../support/index.js'
import type { Report } from '../../test-results/index.js'
import { type Driver, pathOfDriver, roundTitle, writeDriver } from './drivers.js'
import {
  type BatchResult,
  type FileRun,
  type FileRunResult,
  nameOf,
  type ObservedTest,
  type RunBatch,
  resultOf,
} from './file-run.js'
import { type RoundLog, readLog, witnessed } from './log.js'

let driversMade = 0

/** Writes the drivers, and returns what runs them. `isShared` says whether a file's rounds may share a process. */
export function prepareScripts(
  batch: RunBatch,
  isShared: (file: string) => boolean,
  selfContained: ReadonlySet<string>,
): () => Promise<BatchResult> {
  const { suite, site, rounds, log } = batch
  let nextId = rounds.length
  // Vitest starts a process for each driver, which costs more than most files do. Its settings go by folder and ending.
  const companyOf = ({ file }: FileRun) =>
    suite.name === 'Vitest' && isShared(file) && selfContained.has(file)
      ? file.replace(/[^./]*(?=\.[^/]*$)/, '*')
      : file
  const drivers = [...new Set(rounds.map(companyOf))].flatMap((company): Driver[] => {
    const own = [...rounds.entries()].filter(([, round]) => companyOf(round) === company)
    const first = own[0]?.[1].file ?? ''
    const path = () => pathOfDriver(suite.name, first, driversMade++)
    if (!isShared(first)) return own.map((round) => ({ path: path(), rounds: [round], isShared: false }))
    const mutated = new Set(own.flatMap(([, { file, mutant }]) => (mutant === undefined ? [] : file)))
    const controls = [...mutated].map((file): [number, FileRun] => [nextId++, { file }])
    return [{ path: path(), rounds: [...own, ...controls], isShared: true }]
  })
  for (const driver of drivers) writeDriver(batch, driver)

  return async () => {
    const run = await suite.run(site, { all: false, files: drivers.map(({ path }) => path) })
    if (run.kind === 'missing') throw new CannotRunError(run.message)
    const report = run.kind === 'ran' ? run.report : { tests: [], problems: [] }
    const logs = readLog(log)
    const ending: BatchResult = { played: new Map(), suspects: [], isTimedOut: run.kind === 'timed-out' }
    for (const driver of drivers) {
      const played = playedBy(driver, report, logs)
      const controlOf = ({ file }: FileRun) =>
        played.get(driver.rounds.find(([id, round]) => id >= rounds.length && round.file === file)?.[0] ?? -1)
      for (const [id, round] of driver.rounds) {
        const own = played.get(id)
        if (own && id < rounds.length) ending.played.set(round, { ...own, control: controlOf(round) })
      }
      const [latest] = driver.rounds.toSorted(([a], [b]) => (logs.get(b)?.begun ?? -1) - (logs.get(a)?.begun ?? -1))
      if (latest && logs.has(latest[0]) && !played.has(latest[0])) ending.suspects.push(latest[1])
    }
    return { ...ending, problem: report.problems[0]?.message.replace(/tieoff-\d+-/g, '') }
  }
}

function playedBy({ path, rounds }: Driver, report: Report, logs: Map<number, RoundLog>): Map<number, FileRunResult> {
  const reported = new Map(rounds.map(([id]) => [id, new Map<string, ObservedTest>()]))
  for (const test of report.tests.filter(({ file }) => file === path)) {
    const id = Number(roundTitle.exec(nameOf(test))?.[1] ?? rounds[0]?.[0])
    const name = nameOf(test).replace(roundTitle, '')
    if (name && !roundTitle.test(name)) reported.get(id)?.set(name, resultOf(test))
  }
  const played = new Map<number, FileRunResult>()
  for (const [id, tests] of reported) {
    const log = logs.get(id)
    const hasHung = log?.tests.some(({ hung }) => hung)
    const isComplete = log?.outside && [...tests.values()].some(({ outcome }) => outcome !== 'unclear')
    if (!log || !(isComplete || log.ending || hasHung)) continue
    played.set(id, { tests: withSightings(tests, log), outside: log.outside, ending: log.ending ?? hangOf(log) })
  }
  return played
}

function hangOf({ tests }: RoundLog): FileRunResult['ending'] {
  const hung = tests.find((test) => test.hung)
  return hung && { outcome: hung.starved ? 'unclear' : 'time-out' }
}

/** Runners join titles in different ways, and reports number the repeats of a title. */
function withSightings(tests: Map<string, ObservedTest>, log: RoundLog): Map<string, ObservedTest> {
  const keyOf = (name: string) => name.replace(roundTitle, '').replace(/[\s>\p{Cc}]/gu, '')
  const left = new Map<string, RoundLog['tests']>()
  for (const entry of log.tests) left.set(keyOf(entry.name), [...(left.get(keyOf(entry.name)) ?? []), entry])
  const take = (name: string) => (left.get(keyOf(name)) ?? left.get(keyOf(name.replace(/ \(\d+\)$/, ''))))?.shift()
  return new Map(
    [...tests].map(([name, result]) => [name, result.outcome === 'skipped' ? result : witnessed(result, take(name))]),
  )
}
