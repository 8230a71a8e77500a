import type { ParsedProject } from '../change/parsed-project.js'
import { type FileRun, type FileRunResult, isFailure, type ObservedTest, retried } from '../runs/file-run.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import type { TestAssertion, TestDefinition } from '../tests/test-file.js'

/** A test as its runner knows it, and what it does with no mutant switched on. */
export interface TracedTest {
  file: string
  name: string
  isNew: boolean
  definition?: TestDefinition
  /** Those that it executed, in helpers too. Absent if its code was not instrumented. */
  assertions?: TestAssertion[]
  /** The mutants that run between its start and its end, and those that run outside any test of its file. */
  reach: ReadonlySet<number>
  outside: ReadonlySet<number>
  ms: number
  turns: number
  /** Why nothing can be learned from it. */
  unusable?: { kind: 'failing' | 'flaky' | 'skipped' | 'unfinished' | 'broken-by-audit'; message?: string }
}

/** How many times to run each test file. */
export type RepeatCounts = Map<string, number>

export interface TracedTests {
  tests: TracedTest[]
  /** By file, why it did not load. */
  problems: Map<string, string>
}

/** Runs each file so many times, to learn what its tests reach and whether they always pass. */
export async function traceTests(
  runner: MutantRunner,
  parsed: ParsedProject,
  repeats: RepeatCounts,
  deadline: number,
): Promise<TracedTests> {
  const runAll = async (files: string[]) => {
    const runs = files.flatMap((file) =>
      Array.from({ length: repeats.get(file) ?? 1 }, (): FileRun => ({ file, traces: true })),
    )
    const finished = await runner.runAll(runs, deadline)
    return new Map(files.map((file) => [file, runs.flatMap((run) => (run.file === file && finished.get(run)) || [])]))
  }
  const first = await runAll([...repeats.keys()])
  const doubtful = [...first].flatMap(([file, fileResults]) =>
    runner.isShared(file) && fileResults.some((each) => failuresIn(each) > 0) ? file : [],
  )
  for (const file of doubtful) runner.unshared.add(file)
  const second = await runAll(doubtful)

  const { tests, problems }: TracedTests = { tests: [], problems: new Map() }
  for (const [file, shared] of first) {
    const alone = second.get(file) ?? []
    const isBetterAlone = alone.length > 0 && Math.max(...alone.map(failuresIn)) < Math.max(...shared.map(failuresIn))
    // A module that a test loads for itself would be loaded once for all runs.
    const loadsLate = shared.some((each) =>
      [...each.tests.values()].some(({ reach = [] }) => reach.some((id) => parsed.mutants[id]?.isInFunction === false)),
    )
    if (loadsLate) runner.unshared.add(file)
    else if (!isBetterAlone) runner.unshared.delete(file)
    const fileResults = isBetterAlone ? alone : [...shared, ...alone]
    const own = testsIn(file, fileResults, parsed)
    for (const test of isBetterAlone ? own : []) if (comesAndGoes(shared, test.name)) test.unusable = { kind: 'flaky' }
    tests.push(...own)
    const ending = fileResults.find((each) => each.ending)?.ending
    if (own.length === 0 && ending) problems.set(file, ending.message ?? 'It never ended.')
  }
  return { tests: withoutGroups(tests), problems }
}

/** node:test reports a test that only holds other tests as one more. */
function withoutGroups(tests: TracedTest[]): TracedTest[] {
  const groupsOf = (name: string) => [...name.matchAll(/ > /g)].map(({ index }) => name.slice(0, index))
  const groups = new Set(tests.flatMap(({ file, name }) => groupsOf(name).map((group) => `${file} ${group}`)))
  return tests.filter(
    ({ file, name, definition }) => !groups.has(`${file} ${name}`) || definition?.assertions.length !== 0,
  )
}

function failuresIn({ tests, ending }: FileRunResult): number {
  return ending ? 1e9 : [...tests.values()].filter(isFailure).length
}

/** State that a reload leaves behind fails a test from then on. Only chance lets it pass again. */
function comesAndGoes(fileResults: FileRunResult[], name: string): boolean {
  return /fp/.test(fileResults.map(({ tests }) => (isFailure(tests.get(name)) ? 'f' : 'p')).join(''))
}

function testsIn(file: string, fileResults: FileRunResult[], { mutants, testFiles }: ParsedProject): TracedTest[] {
  const seen = fileResults.flatMap(({ tests }) => [...tests.values()])
  // A module loads once, for the first test that asks for it, though the others depend on it as much.
  const loading = seen.flatMap(({ reach = [] }) => reach.filter((id) => mutants[id]?.isInFunction === false))
  const outside = new Set([...fileResults.flatMap((each) => each.outside?.reach ?? []), ...loading])
  const parsedFiles = [...testFiles.values()]
  const assertions = new Map(parsedFiles.flatMap((each) => each.assertions).map((each) => [each.id, each]))
  // A file may inherit tests that are written in another.
  const definitions = new Map(parsedFiles.flatMap((each) => each.definitions).map((each) => [each.id, each]))
  const turnsOutside = fileResults.map((each) => each.outside?.turns ?? 0)
  const assertsOutsideTests = fileResults.some((each) => each.outside?.assertions.length)
  return [...(fileResults[0]?.tests.keys() ?? [])].map((name) => {
    const observations = fileResults.map(({ tests }): ObservedTest => tests.get(name) ?? { outcome: 'unclear' })
    const executedIds = new Set(observations.flatMap((observed) => observed.assertions ?? []))
    const executed = [...executedIds].flatMap((id) => assertions.get(id) ?? [])
    const [definition] = observations.flatMap((observed) => definitions.get(observed.definition ?? -1) ?? [])
    // That no assertion was seen says something only of a test whose code was found.
    const isWatched = executed.length > 0 || (definition !== undefined && !assertsOutsideTests)
    return {
      file,
      name,
      isNew: false,
      definition,
      assertions: isWatched ? executed : undefined,
      reach: new Set(observations.flatMap(({ reach = [] }) => reach.filter((id) => mutants[id]?.isInFunction))),
      outside,
      ms: Math.min(...observations.map(({ ms = 0 }) => ms)),
      turns: Math.max(...observations.map(({ turns = 0 }) => turns), ...turnsOutside),
      unusable: whyUnusable(observations),
    }
  })
}

function whyUnusable(all: ObservedTest[]): TracedTest['unusable'] {
  if (all.some(({ message }) => message === retried)) return { kind: 'flaky', message: retried }
  const observations = all.filter(({ outcome }) => outcome !== 'unclear')
  if (observations.length === 0) return { kind: 'unfinished' }
  if (observations.every(({ outcome }) => outcome === 'passed')) return undefined
  if (observations.every(({ outcome }) => outcome === 'skipped')) return { kind: 'skipped' }
  const message = observations.find(isFailure)?.message
  return { kind: observations.some(({ outcome }) => outcome === 'passed') ? 'flaky' : 'failing', message }
}
