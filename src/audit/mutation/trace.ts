import type { ParsedProject } from '../change/parsed-project.js'
import { type FileRun, type FileRunResult, groupsOf, isFailure, type ObservedTest, retried } from '../runs/file-run.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import type { TestAssertion, TestDefinition } from '../tests/test-file.js'

/** A test as its runner knows it, and what it does with no mutant switched on. */
export interface TracedTest {
  file: string
  name: string
  isNew: boolean
  definition?: TestDefinition
  /** Those that it executed, in helpers too. Absent if it could not be watched. */
  assertions?: TestAssertion[]
  /** The mutants that run between its start and its end, and those that run outside any test of its file. */
  reach: ReadonlySet<number>
  outside: ReadonlySet<number>
  ms: number
  turns: number
  /** Why nothing can be learned from it. */
  trouble?: { kind: 'red' | 'flaky' | 'skipped' | 'unfinished' | 'unwatched'; message?: string }
}

export interface TracedTests {
  tests: TracedTest[]
  /** By file, why it did not load. */
  problems: Map<string, string>
}

/** Runs each file so many times, to learn what its tests reach and whether they always pass. */
export async function trace(
  lab: MutantRunner,
  specimen: ParsedProject,
  times: Map<string, number>,
  deadline: number,
): Promise<TracedTests> {
  const play = async (files: string[]) => {
    const rounds = files.flatMap((file) =>
      Array.from({ length: times.get(file) ?? 1 }, (): FileRun => ({ file, traces: true })),
    )
    const played = await lab.play(rounds, {}, deadline)
    return new Map(
      files.map((file) => [file, rounds.flatMap((round) => (round.file === file && played.get(round)) || [])]),
    )
  }
  const first = await play([...times.keys()])
  const doubtful = [...first].flatMap(([file, plays]) =>
    lab.isShared(file) && plays.some((each) => failuresIn(each) > 0) ? file : [],
  )
  for (const file of doubtful) lab.unshared.add(file)
  const second = await play(doubtful)

  const { tests, problems }: TracedTests = { tests: [], problems: new Map() }
  for (const [file, shared] of first) {
    const alone = second.get(file) ?? []
    const isBetterAlone = alone.length > 0 && Math.max(...alone.map(failuresIn)) < Math.max(...shared.map(failuresIn))
    // A module that a test loads for itself would be loaded once for all rounds.
    const loadsLate = shared.some((each) =>
      [...each.tests.values()].some(({ reach = [] }) =>
        reach.some((id) => specimen.mutants[id]?.isInFunction === false),
      ),
    )
    if (loadsLate) lab.unshared.add(file)
    else if (!isBetterAlone) lab.unshared.delete(file)
    const plays = isBetterAlone ? alone : [...shared, ...alone]
    const own = testsIn(file, plays, specimen)
    for (const test of isBetterAlone ? own : []) if (comesAndGoes(shared, test.name)) test.trouble = { kind: 'flaky' }
    tests.push(...own)
    const ending = plays.find((each) => each.ending)?.ending
    if (own.length === 0 && ending) problems.set(file, ending.message ?? 'It never ended.')
  }
  return { tests: withoutGroups(tests), problems }
}

/** node:test reports a test that only holds other tests as one more. */
function withoutGroups(tests: TracedTest[]): TracedTest[] {
  const groups = new Set(tests.flatMap(({ file, name }) => groupsOf(name).map((group) => `${file} ${group}`)))
  return tests.filter(
    ({ file, name, definition }) => !groups.has(`${file} ${name}`) || definition?.assertions.length !== 0,
  )
}

function failuresIn({ tests, ending }: FileRunResult): number {
  return ending ? 1e9 : [...tests.values()].filter(isFailure).length
}

/** State that a reload leaves behind fails a test from then on. Only chance lets it pass again. */
function comesAndGoes(plays: FileRunResult[], name: string): boolean {
  return /fp/.test(plays.map(({ tests }) => (isFailure(tests.get(name)) ? 'f' : 'p')).join(''))
}

function testsIn(file: string, plays: FileRunResult[], { mutants, testFiles }: ParsedProject): TracedTest[] {
  const seen = plays.flatMap(({ tests }) => [...tests.values()])
  // A module loads once, for the first test that asks for it, though the others depend on it as much.
  const loading = seen.flatMap(({ reach = [] }) => reach.filter((id) => mutants[id]?.isInFunction === false))
  const outside = new Set([...plays.flatMap((each) => each.outside?.reach ?? []), ...loading])
  const assertions = new Map([...testFiles.values()].flatMap((each) => each.assertions).map((each) => [each.id, each]))
  // A file may inherit tests that are written in another.
  const definitions = new Map(
    [...testFiles.values()].flatMap((each) => each.definitions).map((each) => [each.id, each]),
  )
  const isAstray = plays.some((each) => each.outside?.assertions.length)
  return [...(plays[0]?.tests.keys() ?? [])].map((name) => {
    const runs = plays.map(({ tests }): ObservedTest => tests.get(name) ?? { outcome: 'unclear' })
    const executed = [...new Set(runs.flatMap((run) => run.assertions ?? []))].flatMap((id) => assertions.get(id) ?? [])
    const [definition] = runs.flatMap((run) => definitions.get(run.definition ?? -1) ?? [])
    // That no assertion was seen says something only of a test whose code was found.
    const isWatched = executed.length > 0 || (definition !== undefined && !isAstray)
    return {
      file,
      name,
      isNew: false,
      definition,
      assertions: isWatched ? executed : undefined,
      reach: new Set(runs.flatMap(({ reach = [] }) => reach.filter((id) => mutants[id]?.isInFunction))),
      outside,
      ms: Math.min(...runs.map(({ ms = 0 }) => ms)),
      turns: Math.max(...runs.map(({ turns = 0 }) => turns), ...plays.map((each) => each.outside?.turns ?? 0)),
      trouble: troubleIn(runs),
    }
  })
}

function troubleIn(all: ObservedTest[]): TracedTest['trouble'] {
  if (all.some(({ message }) => message === retried)) return { kind: 'flaky', message: retried }
  const runs = all.filter(({ outcome }) => outcome !== 'unclear')
  if (runs.length === 0) return { kind: 'unfinished' }
  if (runs.every(({ outcome }) => outcome === 'passed')) return undefined
  if (runs.every(({ outcome }) => outcome === 'skipped')) return { kind: 'skipped' }
  const message = runs.find(isFailure)?.message
  return { kind: runs.some(({ outcome }) => outcome === 'passed') ? 'flaky' : 'red', message }
}
