import { count, oneLine, someOf } from '../../support/index.js'
import type { RunCommands } from './commands.js'
import { nameSteps } from './step-names.js'
import type { StepSummary } from './step-summary.js'
import type { Summary } from './summary.js'

const mostNotes = 2

/** What a person should know of a run, though it stopped nothing. */
export function cautions(steps: StepSummary[], commands: RunCommands): string[] {
  const listed = (label: string, items: string[]) =>
    items.length > 0 ? [`${label}: ${someOf([...new Set(items)], 8)}`] : []
  const bySteps = (some: StepSummary[], itemsOf: (step: StepSummary) => string[]) =>
    some.flatMap((step) => itemsOf(step).map((item) => `${item} (step ${step.id})`))
  const committed = steps.filter(({ commit, pendingCommit }) => (commit ?? pendingCommit) !== null)
  // Edits that wait for approval are shown in full with their step.
  const edited = bySteps(committed, ({ editedTests, needsApproval }) =>
    editedTests.filter((path) => !needsApproval?.paths.includes(path)),
  )
  const flaky = steps.flatMap((step) => step.flaky)
  const leftOut = (isStored: boolean) =>
    bySteps(steps, (step) => step.leftOut.flatMap((file) => (file.isStored === isStored ? file.path : [])))
  const notes = steps.flatMap(({ id, notes }) => notes.map((note) => `Step ${id}: ${oneLine(note)}`))
  const moreNotes = `${count(notes.length - mostNotes, 'more note')}: \`${commands.forRun('report --open')}\``
  return [
    ...listed('Existing tests that the agent changed', edited),
    ...listed('Excused as flaky', flaky),
    ...listed(commands.inMessage('Ignored, and so not delivered (`tieoff open STEP` has them)'), leftOut(true)),
    ...listed("Ignored, and kept only in the run's workspace", leftOut(false)),
    ...notes.slice(0, mostNotes),
    ...(notes.length > mostNotes ? [moreNotes] : []),
  ]
}

/** Which steps are on the result branch, and which only on the pending one. */
export function branchLines({ steps, branch, pendingBranch, voided }: Summary): string[] {
  if (voided) return []
  const line = (lead: string, name: string | null, some: StepSummary[]) =>
    name && some.length > 0 ? [`${lead} ${name}: ${nameSteps(some, steps)}.`] : []
  const committed = steps.filter(({ commit }) => commit !== null)
  const provisional = steps.filter(({ pendingCommit }) => pendingCommit !== null)
  return [...line('On the branch', branch, committed), ...line('Not accepted yet, on', pendingBranch, provisional)]
}
