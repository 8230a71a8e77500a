import type { Step } from '../../plan/index.js'
import { disableSuppression, hasTestName, packageFolders, type SuitePart } from '../../runners/index.js'
import { changedPaths, type Failure, type Files, filterFiles, foldersOf, takeFrom } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import { type PreparedTree, pathMatcher } from '../../test-environment/index.js'
import { createCheckContext, hasFailed, shareCommandRuns } from '../checks/run-checks.js'
import type { GradeRequest } from '../context.js'
import { runAlways } from '../delivered/always.js'
import { requiredParts, runParts } from '../delivered/test-command-parts.js'
import { buildFailures, type RequiredRun } from '../required/run-required.js'
import { prepareForAlways, prepareForChecks } from '../trees/prepare.js'
import { type CommandTrees, withoutInputEdits } from './command-inputs.js'
import { withoutNewSilencers } from './silencers.js'
import type { StepEdits } from './step-edits.js'

/** Commands that pass only with the agent's edits, and each file concerned as it would be without them. */
export interface RevertedRun {
  failures: Failure[]
  before: Map<string, string | undefined>
}

/**
 * Runs every command that has passed once more, with the agent's edits to its scripts, settings and data taken back, and
 * without the comments that silence it. `left` is the tree that `always` has passed on.
 */
export async function runWithEditsReverted(
  assignment: GradeRequest,
  edits: StepEdits,
  examined: RequiredRun,
  { left, linters, isReviewed }: { left: Files; linters: SuitePart[]; isReviewed: boolean },
): Promise<RevertedRun> {
  const { context: grader, trees: layout, earlier: ledger, verdict } = examined
  const { store } = grader.runtime
  const replaced = changedPaths(edits.frozen, edits.snapshot).filter(pathMatcher(assignment.step.replaces.patterns))
  const frozen = takeFrom(edits.frozen, edits.snapshot, replaced)
  const taken: RevertedRun = { failures: [], before: new Map() }
  const attempt = async (
    commands: string[],
    trees: CommandTrees & { tried: Files },
    run: (files: Files) => Promise<Failure[]>,
  ) => {
    const reverted = await withoutInputEdits(grader, commands, { ...trees, files: trees.tried })
    const cleaned = (replace: typeof disableSuppression) =>
      withoutNewSilencers(
        store,
        { files: reverted, frozen: takeFrom(trees.frozen, reverted, trees.sealed.keys()) },
        replace,
      )
    const files = await cleaned(disableSuppression)
    const paths = changedPaths(trees.files, files)
    const failures = paths.length > 0 ? (await run(files)).filter(({ test }) => !verdict.flaky.includes(test)) : []
    if (failures.length === 0) return
    taken.failures.push(...failures)
    const shown = await cleaned(() => '')
    for (const path of paths) taken.before.set(path, shown.get(path))
  }

  const scenes = new Map<string, { stage: PreparedTree; run: ReturnType<typeof shareCommandRuns> }>()
  const runStep = async (step: Step, files: Files) => {
    const key = await store.write(files)
    const scene = scenes.get(key) ?? {
      stage: await prepareForChecks(grader, layout, assignment.startResults, { afterBuild: files }),
      run: shareCommandRuns(),
    }
    scenes.set(key, scene)
    const sitting = createCheckContext(assignment, 'later', step.id)
    const judged = await scene.run(
      grader,
      scene.stage,
      step.checks.filter(({ kind }) => kind === 'command'),
      sitting,
    )
    return judged
      .flatMap(({ cases }) => cases.filter(hasFailed))
      .map(({ name, failure = '' }) => ({ test: name, step: step.id, message: failure }))
  }
  for (const step of [assignment.step, ...ledger.steps]) {
    const commands = step.checks.flatMap((check) => (check.kind === 'command' ? check : []))
    // Where the plan gives the output, the plan does the judging.
    const judges = commands.flatMap(({ command, prints }) => (prints === undefined ? command : []))
    const trees = { files: layout.graded, tried: layout.graded, frozen, sealed: layout.sealed, agentFolders: [] }
    if (commands.length > 0) await attempt(judges, trees, (files) => runStep(step, files))
  }

  const { startResults: survey } = assignment
  const { always, build } = grader.chain.settings
  const parts = requiredParts(grader, survey)
  // A new package has no old rules to go back to.
  const oldFolders = foldersOf(frozen.keys()).add('.')
  const keeps = [...packageFolders(left.keys())].filter((folder) => !oldFolders.has(folder))
  const sealed = filterFiles(left, (path, entry) => entry !== edits.snapshot.get(path))
  const trees = { files: left, tried: left, frozen, sealed, agentFolders: keeps }
  if (always.length + parts.length > 0) {
    const tried = isReviewed ? left : await withTestsAsFound(examined, edits, left, keeps)
    await attempt([...always, ...parts.map(({ command }) => command)], { ...trees, tried }, async (afterBuild) => {
      return (await runAlways(grader, { ...layout, asLeft: left }, survey, { parts, afterBuild })).failures
    })
  }
  // A linter that an earlier step added or mended came with its settings, so only this step's edits are taken back.
  if (linters.length > 0) {
    const commands = linters.map(({ command }) => command)
    await attempt(commands, { ...trees, frozen: takeFrom(edits.base, edits.snapshot, replaced) }, async (files) =>
      runParts(await prepareForAlways(grader, { ...layout, asLeft: left }, survey, files), linters),
    )
  }
  // A build may check types too. It keeps the agent's settings, and loses only the comments.
  if (build && !grader.hiddenTestsOnly) {
    await attempt([], trees, async (files) => {
      const stage = await prepareForAlways(grader, { ...layout, asLeft: files }, survey)
      await stage.use(async () => {})
      return buildFailures(grader, stage)
    })
  }
  return taken
}

/**
 * `always` may run tests that the suite does not, so those are put back. Tests that were only added stay, since a coverage
 * threshold may well need them.
 */
async function withTestsAsFound(
  { context: grader, earlier: ledger }: RequiredRun,
  edits: StepEdits,
  left: Files,
  keeps: string[],
): Promise<Files> {
  const { surface, runtime: host } = grader
  const delivered = changedPaths(edits.snapshot, left)
  const inSuite = new Set([...ledger.delivered.values()].map(({ file }) => file))
  const isOutside = (path: string) => hasTestName(path) && !inSuite.has(path) && !delivered.includes(path)
  const isSupport = (path: string) =>
    !hasTestName(path) && !inSuite.has(path) && (edits.altered.includes(path) || !edits.base.has(path))
  // New tests may need a new hook or helper, so they go with it.
  const kept = edits.own.filter((path) => keeps.some((folder) => isWithin(path, folder)))
  let version = edits.mayWeaken.some((path) => isSupport(path) && !kept.includes(path))
    ? takeFrom(edits.base, left, [...edits.exempt, ...delivered, ...kept])
    : takeFrom(left, edits.base, edits.mayWeaken.filter(isOutside))
  for (const { tree, paths } of ledger.pinned.toReversed())
    version = takeFrom(
      version,
      await host.store.files(tree),
      paths.filter((path) => isOutside(path) && left.has(path)),
    )
  return surface.freeze(left, version)
}
