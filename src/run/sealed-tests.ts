import { acceptedSteps, writeSubject } from '../engine/index.js'
import { sealedFilesInForce } from '../grading/index.js'
import { testFilesOf } from '../plan/index.js'
import { reopenProject } from '../project/index.js'
import { Commits, filterFiles, git, listTree, splitNul } from '../store/index.js'
import { InputError, isWithin } from '../support/index.js'
import { readCurrentChecks } from './current-checks.js'
import type { Run } from './run-folder.js'

export interface TestsCommit {
  commit: string
  added: string[]
  /** Files that also hold tests of steps which were not accepted, and would turn the suite red. */
  leftOut: string[]
}

/** Commits the sealed tests of the accepted steps on top of `parent`, as they were when they graded the work. */
export async function commitTests(run: Run, parent: string, onlySteps?: string[]): Promise<TestsCommit> {
  const { state } = run
  const project = await reopenProject(state)
  const { root, plan } = project
  const { store, sealed, changed } = await readCurrentChecks(run, project)
  const kept = acceptedSteps(state).filter(({ step }) => onlySteps?.includes(step) ?? true)
  const stale = kept.find(({ step }) => changed.includes(step))
  if (stale)
    throw new InputError(
      `The checks of step ${stale.step} have changed since they graded it. Run \`tieoff resume\` first.`,
    )

  const accepted = plan.chain.steps.filter(({ id }) => kept.some(({ step }) => step === id))
  const isMerged = (id: string) => state.kept.some(({ step, status }) => step === id && status === 'merged')
  const unmet = plan.chain.steps
    .filter((step) => !accepted.includes(step) && !isMerged(step.id))
    .flatMap((step) => step.files.filter(({ to }) => testFilesOf(step).includes(to)))
  // Recordings and replays are for tieoff alone.
  const isTest = (path: string) => !isWithin(path, '.tieoff') && !isWithin(path, plan.chain.settings.checks)
  const [onBranch, atStart] = [await listTree(parent, { cwd: root }), await store.files(state.started.start.tree)]
  const isDelivered = (path: string) => state.kept.some(({ verdict }) => verdict.delivers?.[path])
  // A version that has come onto the branch since the start may hold someone's later changes.
  const isNewerOnBranch = (path: string) =>
    onBranch.has(path) && !project.isSealed(path) && (isDelivered(path) || !atStart.has(path))
  const inForce = sealedFilesInForce({ sealed }, accepted, {})
  const tests = filterFiles(inForce, isTest)
  const leftOut = [...tests].flatMap(([path, entry]) =>
    unmet.some(({ from, to }) => to === path && sealed.get(from) === entry) ? path : [],
  )
  const request = 'Add the tests that the work was checked with'
  const subject = writeSubject({ id: '', request }, [...tests.keys()], state.started.commitStyle)
  const commit = await new Commits(root, store).commit({
    parent,
    from: await store.write(new Map()),
    to: await store.write(filterFiles(tests, (path) => !leftOut.includes(path) && !isNewerOnBranch(path))),
    message: `${subject}\n\nThey were sealed during the run, and now join the suite.`,
    date: await git(['show', '--no-patch', '--no-show-signature', '--format=%cI', parent], { cwd: root }),
  })
  const added = splitNul(await git(['diff-tree', '-r', '-z', '--name-only', parent, commit], { cwd: root }))
  return { commit: added.length > 0 ? commit : parent, added, leftOut }
}
