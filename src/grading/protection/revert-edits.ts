import { checkKindOf } from '../../plan/index.js'
import { disableSuppression, hasTestName, packageFolders } from '../../runners/index.js'
import {
  changedPaths,
  type Failure,
  type FileEntry,
  type Files,
  filterFiles,
  foldersOf,
  type TreeId,
  takeFrom,
} from '../../store/index.js'
import { isWithin, memoize } from '../../support/index.js'
import { filesOf, pathMatcher } from '../../test-environment/index.js'
import { createCheckContext, shareCommandRuns } from '../checks/run-checks.js'
import type { Grading } from '../context.js'
import { requiredParts, runAlways, runParts } from '../delivered/always.js'
import type { BranchRun } from '../delivered/run-branch.js'
import { buildFailures, checkFailures } from '../failures/report-failures.js'
import type { RequiredRun } from '../required/run-required.js'
import { prepareForAlways, prepareForChecks } from '../trees/grading-trees.js'
import { withRenamesFollowed } from '../trees/renamed-modules.js'
import { type CommandTrees, withoutInputEdits } from './command-inputs.js'
import { withoutNewSuppressions } from './suppressions.js'

/** Files as they would be without the edits in question. One that the agent added has no entry. */
export type FilesBefore = Map<string, FileEntry | undefined>

/** Commands that pass only with the agent's edits, and each file concerned as it would be without them. */
export interface RevertedRun {
  failures: Failure[]
  before: FilesBefore
}

/** A tree on which commands have passed, without the agent's edits to what they read. */
interface RevertedTree {
  /** In these, a new comment that silences a linter no longer does. */
  files: Files
  /** The tree that passed, and where they differ from it. */
  passedOn: Files
  paths: string[]
  /** The same files without those comments, for a person to read. */
  show(): Promise<Files>
}

/** A reverted tree, and how to run its commands on it. */
type Experiment = [RevertedTree, (files: Files) => Promise<Failure[]>]

/**
 * Runs every command that has passed once more, with the agent's edits to its scripts, settings and data reverted, and
 * without the comments that silence it. No command runs where there is nothing to revert.
 */
export async function runWithEditsReverted(run: RequiredRun, branch: BranchRun): Promise<RevertedRun> {
  const found: RevertedRun = { failures: [], before: new Map() }
  const experiments = [...(await planForChecks(run)), ...(await planForBranch(run, branch))]
  for (const [{ files, passedOn, paths, show }, runCommands] of experiments) {
    if (paths.length === 0) continue
    const failures = (await runCommands(files)).filter(({ test }) => !run.verdict.flaky.includes(test))
    if (failures.length === 0) continue
    found.failures.push(...failures)
    const shown = await show()
    // What earlier steps changed is asked about only if the commands need that too.
    const own = paths.filter((path) => run.edits.changed.includes(path))
    const isMixed = own.length > 0 && own.length < paths.length
    const needsOnlyOwn = isMixed && (await runCommands(takeFrom(files, passedOn, own))).length === 0
    for (const path of needsOnlyOwn ? own : paths) found.before.set(path, shown.get(path))
  }
  return found
}

/** One experiment for the command checks of each step in force. Steps with the same commands share the work. */
async function planForChecks(run: RequiredRun): Promise<Experiment[]> {
  const { grading, trees, earlier, edits } = run
  const frozen = withReplaced(run, edits.frozen)
  const commandTrees = { files: trees.graded, frozen, sealed: trees.sealed, agentFolders: [] }
  const revertFor = memoize((commands: string) => revertEdits(grading, JSON.parse(commands), commandTrees))
  const prepareOnce = memoize(async (tree: TreeId) => ({
    prepared: await prepareForChecks(grading, trees, { afterBuild: await grading.runtime.store.files(tree) }),
    runChecks: shareCommandRuns(),
  }))
  const experiments: Experiment[] = []
  for (const step of [grading.step, ...earlier.steps]) {
    const checks = step.checks.filter((check) => checkKindOf(check).decidingCommands)
    if (checks.length === 0) continue
    const commands = checks.flatMap((check) => checkKindOf(check).decidingCommands?.(check) ?? [])
    const runCommands = async (files: Files) => {
      const { prepared, runChecks } = await prepareOnce(await grading.runtime.store.write(files))
      const results = await runChecks(grading, prepared, checks, createCheckContext(grading, 'later', step.id))
      return checkFailures(results, step)
    }
    experiments.push([await revertFor(JSON.stringify(commands)), runCommands])
  }
  return experiments
}

/** The experiments for what ran on the branch's tree: `always` with the test command's parts, later linters, and the build. */
async function planForBranch(run: RequiredRun, { files, linters, changes }: BranchRun): Promise<Experiment[]> {
  const { grading, edits, isReviewed } = run
  const { always, build } = grading.settings
  const parts = requiredParts(grading)
  const checksBuild = build && !grading.hiddenTestsOnly
  if (always.length + parts.length + linters.length === 0 && !checksBuild) return []
  const frozen = withReplaced(run, edits.frozen)
  // A new package has no old rules to go back to.
  const oldFolders = foldersOf(frozen.keys()).add('.')
  const agentFolders = [...packageFolders(files.keys())].filter((folder) => !oldFolders.has(folder))
  const sealed = filterFiles(files, (path, entry) => entry !== edits.snapshot.get(path))
  const commandTrees = { files, frozen, sealed, agentFolders }
  const trees = { ...run.trees, asLeft: files }
  const experiments: Experiment[] = []
  if (always.length + parts.length > 0) {
    const commands = [...always, ...parts.map(({ command }) => command)]
    const withOldTests = isReviewed ? files : await withTestsAsFound(run, files, agentFolders)
    const reverted = await revertEdits(grading, commands, { ...commandTrees, files: withOldTests }, files)
    // A command that still fails has the start's settings back, and so may have the start's errors.
    const atStart = Object.entries(grading.startResults.redAlways ?? {})
    const red = Object.fromEntries(
      atStart.flatMap(([command, errors]) => {
        const now = changes.redAlways?.[command]
        return now ? [[command, { ...now, ...errors }]] : []
      }),
    )
    const rerun = async (afterBuild: Files) => (await runAlways(grading, trees, { parts, afterBuild, red })).failures
    experiments.push([reverted, rerun])
  }
  // A linter that an earlier step added or mended came with its settings, so only this step's edits are reverted.
  if (linters.length > 0) {
    const commands = linters.map(({ command }) => command)
    const reverted = await revertEdits(grading, commands, { ...commandTrees, frozen: withReplaced(run, edits.base) })
    const rerun = async (afterBuild: Files) => runParts(await prepareForAlways(grading, trees, afterBuild), linters)
    experiments.push([reverted, rerun])
  }
  // A build may check types too. It keeps the agent's settings, and loses only the comments.
  if (checksBuild) {
    const runBuild = async (asLeft: Files) => {
      const prepared = await prepareForAlways(grading, { ...trees, asLeft })
      await prepared.start()
      return buildFailures(prepared)
    }
    experiments.push([await revertEdits(grading, [], commandTrees), runBuild])
  }
  return experiments
}

async function revertEdits(grading: Grading, commands: string[], trees: CommandTrees, passedOn = trees.files) {
  const reverted = await withoutInputEdits(grading, commands, trees)
  const frozen = takeFrom(trees.frozen, reverted, trees.sealed.keys())
  const neutralise = (replace: (suppression: string) => string) =>
    withoutNewSuppressions(grading.runtime.store, { files: reverted, frozen }, replace)
  const files = await neutralise(disableSuppression)
  return { files, passedOn, paths: changedPaths(passedOn, files), show: () => neutralise(() => '') }
}

/** What the step's `Replaces` names stays as the agent left it. */
function withReplaced({ grading, edits }: RequiredRun, files: Files): Files {
  const replaced = changedPaths(edits.frozen, edits.snapshot).filter(pathMatcher(grading.step.replaces.patterns))
  return takeFrom(files, edits.snapshot, replaced)
}

/**
 * `always` may run tests that the suite does not, so those are put back. Tests that were only added stay, since a coverage
 * threshold may well need them.
 */
async function withTestsAsFound({ grading, earlier, edits }: RequiredRun, files: Files, agentFolders: string[]) {
  const delivered = changedPaths(edits.snapshot, files)
  const inSuite = filesOf(earlier.delivered.values())
  const isOutsideSuite = (path: string) => hasTestName(path) && !inSuite.has(path) && !delivered.includes(path)
  const isChangedHelper = (path: string) =>
    !hasTestName(path) && !inSuite.has(path) && (edits.altered.includes(path) || !edits.base.has(path))
  // New tests may need a new hook or helper, so they go with it.
  const ofNewPackages = edits.own.filter((path) => agentFolders.some((folder) => isWithin(path, folder)))
  let version = edits.mayWeaken.some((path) => isChangedHelper(path) && !ofNewPackages.includes(path))
    ? takeFrom(edits.base, files, [...edits.exempt, ...delivered, ...ofNewPackages])
    : takeFrom(files, edits.base, edits.mayWeaken.filter(isOutsideSuite))
  for (const { tree, paths } of earlier.pinned.toReversed()) {
    const pinnedPaths = paths.filter((path) => isOutsideSuite(path) && files.has(path))
    version = takeFrom(version, await grading.runtime.store.files(tree), pinnedPaths)
  }
  return withRenamesFollowed(grading, await grading.surface.freeze(files, version), files)
}
