import type { Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { passes, type TreeResults } from '../environment/results.js'
import { type CommitRange, type Drop, filesOf, type StepSpan } from './commit-range.js'

interface Sighting {
  /** The base's code under the end's tests, and how that ran. */
  mixed: Files
  before: TreeResults
  now: Files
  /** New or changed tests that failed beforehand. */
  fresh: TestRef[]
  /** Tests that failed beforehand and are neither, so they may only be flaky. */
  suspects: TestRef[]
  /** New or changed tests that passed beforehand, which may have been luck. */
  companions: TestRef[]
}

const seeds = [2, 3, 4, 5]
/** No seed makes up for a name that the code lacks. */
const lacksName =
  /^(ImportError|ModuleNotFoundError|AttributeError: (?!'NoneType')|TypeError: .* unexpected keyword argument)/

/** Runs the tests that went from failing to passing again, under other seeds and without their neighbours. */
export async function confirm(
  { lab, paths }: CommitRange,
  { mixed, before, now, fresh, suspects, companions }: Sighting,
): Promise<Pick<StepSpan, 'failToPass' | 'unsteady'> | Drop> {
  const alone = (files: Files, tests: TestRef[], seed: number) =>
    lab.run('repeats', files, { files: filesOf(tests), tests: tests.map(({ id }) => id), seed })
  const unsteady = new Map<string, string>()
  // Elsewhere no seed can be set and no test be run alone, so the proof's second run of each side is all there is to learn.
  const canVary = paths.suites.some(({ name }) => /^(pytest|unittest|Django|go test)$/.test(name))
  // Code that does not load, or that hangs, does so under any seed.
  const couldVary = ({ id }: TestRef) =>
    before.tests.has(id) && !before.tests.get(id)?.message?.includes('within its time limit')
  const isLacking = ({ id }: TestRef) => lacksName.test(before.tests.get(id)?.message ?? '')

  // An unchanged test may fail for a new fixture or a known bug, which counts, or by chance or a neighbour's leak, which does not.
  // Where the step rests on such tests alone, a flaky one has one chance in 256 at most to get through the repeats.
  const rounds = [mixed, now].flatMap((tree) => seeds.map((seed) => [tree, seed] as const))
  let steady = suspects
  for (const [tree, seed] of fresh.length > 0 ? rounds.slice(0, 1) : rounds) {
    const doubted = steady.filter((test) => couldVary(test) && (seed === seeds[0] || !isLacking(test)))
    if (doubted.length === 0) break
    const run = await alone(tree, doubted, seed)
    const turned = doubted.filter(({ id }) => passes(run, id) !== (tree === now))
    steady = steady.filter((test) => !turned.includes(test))
    const isNeighbours = canVary && tree === mixed && seed === seeds[0]
    if (!isNeighbours) for (const { id } of turned) unsteady.set(id, 'it passes and fails on the same code')
  }
  const tests = [...fresh, ...steady]
  if (tests.length === 0)
    return {
      kind: 'its tests do not fail every time beforehand',
      detail: 'they are unchanged, and pass when run again',
      unsteady,
    }

  if (!canVary) return { failToPass: tests, unsteady }

  const watched = [...tests.filter(couldVary), ...companions]
  const repeats: TreeResults[] = []
  const varies = () => repeats.some((run) => watched.some(({ id }) => passes(run, id) !== passes(before, id)))
  // Two seeds often agree by chance. New tests that pass beside ones that fail are the usual sign of one that matters.
  const least = !fresh.some(couldVary) || fresh.some(isLacking) ? 0 : companions.length > 0 ? 2 : 1
  for (const seed of seeds) if (repeats.length < least || varies()) repeats.push(await alone(mixed, watched, seed))
  tests.push(...companions.filter(({ id }) => repeats.some((run) => run.tests.get(id)?.outcome === 'failed')))
  for (const seed of varies() ? seeds : seeds.slice(0, 1)) {
    const run = await alone(now, tests, seed)
    for (const { id } of tests)
      if (!passes(run, id)) unsteady.set(id, 'it does not pass on the reference alone and under every seed')
  }
  const failToPass = tests.filter(({ id }) => !unsteady.has(id))
  if (failToPass.length === 0) return { kind: 'its tests do not pass every time', detail: tests[0]?.id, unsteady }
  if (repeats.some((run) => failToPass.every(({ id }) => passes(run, id))))
    return { kind: 'its tests do not fail every time beforehand', detail: 'they pass under another seed, or alone' }
  return { failToPass, unsteady }
}
