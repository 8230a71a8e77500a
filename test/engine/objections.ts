/** Worked out from the events alone: why the step has no right to its pass, if so. */
export function objectionTo({ id, buildsOn, tasks }, status, state, events) {
  const last = (...types) => events.findLast((event) => types.includes(event.type) && event.step === id)
  const { steps } = state.launch.outline
  const index = steps.findIndex((step) => step.id === id)
  const before = state.kept.slice(
    0,
    state.kept.findIndex(({ step }) => step === id),
  )
  const [graded, work, approved] = [last('graded'), last('round-ended', 'mended'), last('approved')]
  const keysAt = (sequence) =>
    events
      .slice(0, sequence)
      .findLast(({ type }) => type === 'launched')
      .outline.steps.filter((step) => step.id === id || before.some((kept) => kept.step === step.id))
      .map((step) => [step.keys.checks, step.id === id && step.keys.probes])
      .join()
  const needed = [...buildsOn, ...steps.slice(0, index).flatMap((step) => (step.foundation ? step.id : []))]
  const hasChangedNothing = (other) =>
    events.some(({ type, step, verdict }) => type === 'graded' && step === other && verdict.needsPerson)
  const isMissing = (other) => !before.some(({ step }) => step === other) && !hasChangedNothing(other)
  const isApproved = approved?.sequence > Math.max(work.sequence, last('rejected')?.sequence ?? 0)
  const verdictBefore = ({ sequence }) =>
    events.slice(0, sequence).findLast(({ type, step }) => type === 'graded' && step === id).verdict
  const approvedDiffs = events
    .slice(last('rejected', 'mended')?.sequence ?? 0)
    .filter(({ type, step }) => type === 'approved' && step === id)
    .map((event) => verdictBefore(event).needsApproval?.diff)
  const { needsApproval, needsPerson } = graded.verdict
  const objections = {
    'its last verdict failed': graded.verdict.failures.length > 0,
    'another tree was graded': graded.tree !== last('kept').tree || graded.sequence < work.sequence,
    'it was graded on another base': graded.base !== (before.at(-1)?.tree ?? state.started.start.tree),
    'a check has changed since': keysAt(graded.sequence) !== keysAt(events.length),
    'it was rejected since': last('rejected')?.sequence > work.sequence,
    'it builds on a step that was not kept': needed.some(isMissing),
    'it rests on a provisional step': before.some(({ isProvisional }) => isProvisional),
    'nobody approved it': (tasks.length > 0 || needsPerson) && !isApproved,
    'nobody approved this diff': needsApproval && !approvedDiffs.includes(needsApproval.diff),
    'its question has no answer': work.question !== undefined,
    'nothing verifies it': status === 'verified' && graded.verdict.proof.length === 0 && !isApproved,
    'the run is void': events.some(({ type }) => type === 'voided'),
  }
  return Object.keys(objections).find((name) => objections[name])
}
