import type { Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import type { DropReason } from '../drop-log.js'
import { passes, type TreeResults } from '../environment/results.js'
import { type CommitRange, filesHolding, type StepSpan } from './commit-range.js'

/** The tests that pass on a span's end, by how they did on the base's code. */
export interface SortedTests {
  /** New or changed tests that failed. */
  newFailing: TestRef[]
  /** Unchanged tests that failed, which may only be flaky. */
  unchangedFailing: TestRef[]
  /** New or changed tests that passed, which may have been luck. */
  newPassing: TestRef[]
}

interface FirstRuns extends SortedTests {
  /** The base's code with the end's tests, and how that ran. */
  mixed: Files
  before: TreeResults
  now: Files
}

const seeds = [2, 3, 4, 5]
/** A failure for a name that the code lacks is the same under every seed. */
const lacksName =
  /^(ImportError|ModuleNotFoundError|AttributeError: (?!'NoneType')|TypeError: .* unexpected keyword argument)/

/** Runs the tests that went from failing to passing again, under other seeds and on their own. */
export async function confirmFailures(
  { testRunner, paths }: CommitRange,
  { mixed, before, now, newFailing, unchangedFailing, newPassing }: FirstRuns,
): Promise<Pick<StepSpan, 'failToPass' | 'unreliable'> | DropReason> {
  const runAlone = (files: Files, tests: TestRef[], seed: number) =>
    testRunner.run('repeats', files, { files: filesHolding(tests), tests: tests.map(({ id }) => id), seed })
  const unreliable = new Map<string, string>()
  // With other runners a repeat here shows nothing that the proof's own second run of each side will not.
  const canVary = paths.suites.some(({ runner }) => runner?.variesRuns)
  // Code that does not load, or that hangs, does so under any seed.
  const couldVary = ({ id }: TestRef) =>
    before.tests.has(id) && !before.tests.get(id)?.message?.includes('within its time limit')
  const isLacking = ({ id }: TestRef) => lacksName.test(before.tests.get(id)?.message ?? '')

  // An unchanged test may fail for a new fixture or a known bug, which counts, or by chance or another test's side effect, which does not.
  // Where the step rests on such tests alone, a flaky one has one chance in 256 at most to get through the repeats.
  const schedule = [mixed, now].flatMap((tree) => seeds.map((seed) => [tree, seed] as const))
  let steady = unchangedFailing
  for (const [tree, seed] of newFailing.length > 0 ? schedule.slice(0, 1) : schedule) {
    const toRepeat = steady.filter((test) => couldVary(test) && (seed === seeds[0] || !isLacking(test)))
    if (toRepeat.length === 0) break
    const run = await runAlone(tree, toRepeat, seed)
    const flipped = toRepeat.filter(({ id }) => passes(run, id) !== (tree === now))
    steady = steady.filter((test) => !flipped.includes(test))
    // A test that passes as soon as it runs alone was failed by another test, and is not flaky itself.
    const isSideEffect = canVary && tree === mixed && seed === seeds[0]
    if (!isSideEffect) for (const { id } of flipped) unreliable.set(id, 'it passes and fails on the same code')
  }
  const tests = [...newFailing, ...steady]
  if (tests.length === 0)
    return {
      kind: 'its tests do not fail every time beforehand',
      detail: 'they are unchanged, and pass when run again',
      unreliable,
    }

  if (!canVary) return { failToPass: tests, unreliable }

  const watched = [...tests.filter(couldVary), ...newPassing]
  const repeats: TreeResults[] = []
  const varies = () => repeats.some((run) => watched.some(({ id }) => passes(run, id) !== passes(before, id)))
  // Two seeds often agree by chance. New tests that pass beside ones that fail are the usual sign that the seed matters.
  const least = !newFailing.some(couldVary) || newFailing.some(isLacking) ? 0 : newPassing.length > 0 ? 2 : 1
  for (const seed of seeds) if (repeats.length < least || varies()) repeats.push(await runAlone(mixed, watched, seed))
  tests.push(...newPassing.filter(({ id }) => repeats.some((run) => run.tests.get(id)?.outcome === 'failed')))
  for (const seed of varies() ? seeds : seeds.slice(0, 1)) {
    const run = await runAlone(now, tests, seed)
    for (const { id } of tests)
      if (!passes(run, id)) unreliable.set(id, 'it does not pass on the reference alone and under every seed')
  }
  const failToPass = tests.filter(({ id }) => !unreliable.has(id))
  if (failToPass.length === 0) return { kind: 'its tests do not pass every time', detail: tests[0]?.id, unreliable }
  if (repeats.some((run) => failToPass.every(({ id }) => passes(run, id))))
    return { kind: 'its tests do not fail every time beforehand', detail: 'they pass under another seed, or alone' }
  return { failToPass, unreliable }
}
