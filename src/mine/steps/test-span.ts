import { changedPaths, type Files } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { versionsOf } from '../chain/test-tracker.js'
import { failing, passing, type TreeResults, whyUnusable } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange, Drop, StepSpan } from './commit-range.js'
import { confirm } from './confirm-failures.js'

export const ailing = 'its tests do not run in this environment'

/** Runs the end's tests on the base's code and on its own. */
export async function testSpan(stretch: CommitRange, base: Commit, end: Commit): Promise<StepSpan | Drop> {
  const { dig, lab, paths } = stretch
  const [old, now] = await Promise.all([dig.trees.of(base), dig.trees.of(end)])
  const changed = changedPaths(old, now)
  if (!changed.some(paths.isSource))
    return { kind: 'it changes no source', detail: 'since the previous step', awaitsSource: true }
  const earlier = await lab.run('finding', old)
  const mixed = await paths.under(old, now)
  const files = filesAtIssue(stretch, changed, now, earlier)
  const before = await lab.run('finding', mixed, { files })
  const isGreen =
    before.problems.length === 0 &&
    [...before.tests.values()].every(
      ({ id, outcome }) =>
        outcome === 'passed' || (outcome === 'skipped' && earlier.tests.get(id)?.outcome === outcome),
    )
  const noFailure = {
    kind: 'no test fails before it and passes after',
    detail: "its tests pass on the previous step's code",
  }
  if (isGreen) return noFailure

  const after = await lab.run('finding', now)
  const ailment = whyUnusable(after, paths)
  if (ailment) return { kind: ailing, detail: clip(oneLine(ailment), 300), awaitsSource: true }
  const standings = [
    { tree: old, run: earlier },
    ...(before.problems.length > 0 ? await meanwhile(stretch, base, end, earlier) : []),
  ]
  const { fresh, suspects, companions, hidden } = await sortTests(
    stretch,
    now,
    before,
    standings,
    passing(after, paths).filter(({ file }) => files?.includes(file) ?? true),
  )
  if (fresh.length + suspects.length === 0) {
    const isRed = [...after.tests.values()].some(
      ({ id, outcome }) => outcome === 'failed' && earlier.tests.get(id)?.outcome !== 'failed',
    )
    if (hidden > 0)
      return {
        kind: 'it only changes what its tests import',
        detail: `${hidden} unchanged tests fail to load beforehand`,
      }
    return isRed || after.problems.length > earlier.problems.length
      ? { ...noFailure, detail: 'its new tests fail on its own code too', awaitsSource: true }
      : noFailure
  }
  const found = await confirm(stretch, { mixed, now, before, fresh, suspects, companions })
  return 'kind' in found ? found : { base, end, hidden, ...found }
}

/** Some version of the tests, and how it ran on the base's code. */
interface Standing {
  tree: Files
  run: TreeResults
}

/** The tests of the span's last dropped candidate. What passed there is not new, even if its file no longer loads. */
async function meanwhile(stretch: CommitRange, base: Commit, end: Commit, earlier: TreeResults): Promise<Standing[]> {
  const { dig, lab, paths, commits } = stretch
  const last = commits
    .slice(commits.indexOf(base) + 1, commits.indexOf(end))
    .findLast((commit) => commit.paths.some(paths.isTest))
  if (!last) return []
  const [old, tree] = await Promise.all([dig.trees.of(base), dig.trees.of(last)])
  const files = filesAtIssue(stretch, changedPaths(old, tree), tree, earlier)
  return [{ tree, run: await lab.run('finding', await paths.under(old, tree), { files }) }]
}

/** Sorts the tests that pass on the end's code by how they fared on the base's. */
async function sortTests(
  { library, paths }: CommitRange,
  now: Files,
  before: TreeResults,
  standings: Standing[],
  tests: TestRef[],
) {
  const sorted = { fresh: [] as TestRef[], suspects: [] as TestRef[], companions: [] as TestRef[], hidden: 0 }
  // By title and text, since a test may have moved.
  const passed = await Promise.all(standings.map(({ tree, run }) => versionsOf(library, tree, passing(run, paths))))
  const prints = new Set(passed.flat().map(({ print }) => print))
  const failed = await Promise.all(
    standings.slice(0, 1).map(({ tree, run }) => versionsOf(library, tree, failing(run, paths))),
  )
  const wasRed = new Set(failed.flat().map(({ print }) => print))
  for (const { id, file, print } of await versionsOf(library, now, tests)) {
    const isSame = prints.has(print)
    const outcome = before.tests.get(id)?.outcome
    if (outcome === 'passed' || outcome === 'flaky') {
      if (!isSame) sorted.companions.push({ id, file })
    } else if (!isSame && wasRed.has(print) && outcome === 'failed') sorted.suspects.push({ id, file })
    else if (!isSame) sorted.fresh.push({ id, file })
    else if (outcome === 'failed' && !before.problems.some((problem) => problem.file === file))
      sorted.suspects.push({ id, file })
    else sorted.hidden++
  }
  return sorted
}

/** The test files whose results the span can have changed for the better. Undefined for all of them. */
function filesAtIssue(
  { paths }: CommitRange,
  changed: string[],
  now: Files,
  earlier: TreeResults,
): string[] | undefined {
  const tests = changed.filter(paths.isTest)
  const red = [...[...earlier.tests.values()].filter(({ outcome }) => outcome === 'failed'), ...earlier.problems].map(
    ({ file }) => file,
  )
  // A helper or a fixture may bring cases for any file.
  if (!tests.every(paths.holdsTests) || red.some((file) => !file) || earlier.tests.size === 0) return undefined
  if ([...earlier.tests.values()].some(({ file }) => file === '')) return undefined
  return [...new Set([...tests, ...red])].flatMap((file) => (file && now.has(file) && paths.isTest(file) ? file : []))
}
