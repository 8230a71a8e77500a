import { acceptedSteps } from '../../engine/index.js'
import { sealedFilesInForce } from '../../grading/index.js'
import { testFilesOf } from '../../plan/index.js'
import { reopenProject } from '../../project/index.js'
import { Commits, filterFiles, git, splitNul } from '../../store/index.js'
import { InputError, isWithin } from '../../support/index.js'
import type { ReportModel } from '../model/report-model.js'
import { readCurrentChecks } from './current-checks.js'

export interface TestsCommit {
  commit: string
  added: string[]
  /** Files that also hold tests of steps which were not accepted, and would turn the suite red. */
  leftOut: string[]
}

/** Commits the sealed tests of the accepted steps on top of `parent`, as they were when they graded the work. */
export async function commitTests(model: ReportModel, parent: string): Promise<TestsCommit> {
  const { state } = model
  const project = await reopenProject(state)
  const { root, plan } = project
  const { store, sealed, changed } = await readCurrentChecks(model, project)
  const kept = acceptedSteps(state)
  const stale = kept.find(({ step }) => changed.includes(step))
  if (stale)
    throw new InputError(
      `The checks of step ${stale.step} have changed since they graded it. Run \`tieoff resume\` first.`,
    )

  const accepted = plan.chain.steps.filter(({ id }) => kept.some(({ step }) => step === id))
  const unmet = plan.chain.steps
    .filter((step) => !accepted.includes(step))
    .flatMap((step) => step.files.filter(({ to }) => testFilesOf(step).includes(to)))
  // Recordings and replays are for tieoff alone.
  const tests = filterFiles(
    sealedFilesInForce({ sealed }, accepted, {}),
    (path) => !isWithin(path, '.tieoff') && !isWithin(path, plan.chain.settings.checks),
  )
  const leftOut = [...tests].flatMap(([path, entry]) =>
    unmet.some(({ from, to }) => to === path && sealed.get(from) === entry) ? path : [],
  )
  const commit = await new Commits(root, store).commit({
    parent,
    from: await store.write(new Map()),
    to: await store.write(filterFiles(tests, (path) => !leftOut.includes(path))),
    message: 'Add the tests that the work was checked with\n\nThey were sealed during the run, and now join the suite.',
    date: await git(['show', '--no-patch', '--no-show-signature', '--format=%cI', parent], { cwd: root }),
  })
  const added = splitNul(await git(['diff-tree', '-r', '-z', '--name-only', parent, commit], { cwd: root }))
  return { commit: added.length > 0 ? commit : parent, added, leftOut }
}
