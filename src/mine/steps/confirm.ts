import type { TestRef } from '../../grading/ids.js'
import type { Files } from '../../store/files.js'
import { passes, type Run } from '../environment/lab.js'
import { type Drop, filesOf, type Span, type Stretch } from './stretch.js'

interface Sighting {
  /** The base's code under the end's tests, and how that ran. */
  mixed: Files
  before: Run
  now: Files
  /** Tests that failed beforehand: new or changed ones, and those that are neither. */
  fresh: TestRef[]
  suspects: TestRef[]
  /** New or changed tests that passed beforehand, which may have been luck. */
  companions: TestRef[]
}

const seeds = [2, 3, 4, 5]

/** Runs the tests that went from failing to passing again, under other seeds and without their neighbours. */
export async function confirm(
  { lab, paths }: Stretch,
  { mixed, before, now, fresh, suspects, companions }: Sighting,
): Promise<Pick<Span, 'failToPass' | 'unsteady'> | Drop> {
  const alone = (files: Files, tests: TestRef[], seed: number) =>
    lab.run('repeats', files, { files: filesOf(tests), tests: tests.map(({ id }) => id), seed })
  const unsteady = new Map<string, string>()
  // Elsewhere no seed can be set and no test be run alone, so the proof's second run of each side is all there is to learn.
  const canVary = paths.suites.some(({ name }) => /^(pytest|unittest|Django|go test)$/.test(name))
  // An unchanged test may fail for a new fixture, which counts, or for a neighbour's leak, which does not.
  const apart = suspects.length > 0 ? await alone(mixed, suspects, 2) : before
  const tests = [...fresh, ...suspects.filter(({ id }) => !passes(apart, id))]
  if (tests.length === 0)
    return { kind: 'its tests do not fail every time beforehand', detail: 'they pass when run alone' }

  if (!canVary) return { failToPass: tests, unsteady }

  // Code that does not load, or that hangs, does so under any seed.
  const couldVary = ({ id }: TestRef) =>
    before.tests.has(id) && !before.tests.get(id)?.message?.includes('within its time limit')
  const watched = [...tests.filter(couldVary), ...companions]
  const repeats: Run[] = []
  const varies = () => repeats.some((run) => watched.some(({ id }) => passes(run, id) !== passes(before, id)))
  // Two seeds often agree by chance. New tests that pass beside ones that fail are the usual sign of one that matters.
  const least = !fresh.some(couldVary) ? 0 : companions.length > 0 ? 3 : 1
  for (const seed of seeds) if (repeats.length < least || varies()) repeats.push(await alone(mixed, watched, seed))
  tests.push(...companions.filter(({ id }) => repeats.some((run) => run.tests.get(id)?.outcome === 'failed')))
  for (const seed of varies() ? seeds : seeds.slice(0, 1)) {
    const run = await alone(now, tests, seed)
    for (const { id } of tests)
      if (!passes(run, id)) unsteady.set(id, 'it does not pass on the reference alone and under every seed')
  }
  const failToPass = tests.filter(({ id }) => !unsteady.has(id))
  if (failToPass.length === 0) return { kind: 'its tests do not pass every time', detail: tests[0]?.id }
  if (repeats.some((run) => failToPass.every(({ id }) => passes(run, id))))
    return { kind: 'its tests do not fail every time beforehand', detail: 'they pass under another seed, or alone' }
  return { failToPass, unsteady }
}
