import { judgeMergedStep } from '../grading/index.js'
import { keepsBehaviour, waitsForPerson } from '../plan/index.js'
import {
  describeFullDisk,
  type Finding,
  itemsToApprove,
  type JournalEvent,
  reapply,
  type TreeId,
} from '../store/index.js'
import { Interrupted, isOperationalError, messageOf, whileWaiting } from '../support/index.js'
import { type Attempt, gradeRequest } from './attempt.js'
import { updateBranches } from './branches.js'
import { recordChange } from './change/summarize-change.js'
import { precheckStep } from './checks-before-work.js'
import { keepStep, rebuildCommits, saveWork } from './commit-work.js'
import { eventAfterDecisions, mayTakeDecisions } from './live-decisions.js'
import { type Action, type GradeAction, next } from './next.js'
import { applyPreparation, applyReference } from './prepared-trees.js'
import { compareWork } from './probes/compare-work.js'
import { examineStep } from './probes/examine-step.js'
import { listProbes } from './probes/step-inputs.js'
import { ensureUntampered, voidIfTampered } from './recorder.js'
import { whyUnfinished } from './round/claims.js'
import { abandonRound, runRound } from './round/round.js'
import { pendingStep } from './schedule.js'
import { stateOfStep } from './state.js'

/**
 * Performs the ready actions in turn until there is none, an attended run needs a round, or the caller wants a pause.
 * An action ends with `recorder.record(event)`, which adds the event to the journal and updates `recorder.state` through
 * `applyEvent` in fold.ts. That changes what is ready, so `next` is asked again after every action.
 */
export async function runLoop(attempt: Attempt, pausesBefore?: (action: Action) => boolean): Promise<void> {
  const { recorder, context } = attempt
  await rebuildCommits(attempt)
  // The branch is moved while the following action runs, so that nothing waits for git.
  let isBranchBehind = false
  const updateBranchIfBehind = async () => {
    if (!isBranchBehind) return
    isBranchBehind = false
    await updateBranches(attempt)
  }
  for (;;) {
    if (await takeDecisions(attempt)) isBranchBehind = true
    const [action] = next(recorder.state)
    if (!action) break
    if ((action.kind === 'call' && !attempt.agent) || pausesBefore?.(action)) return updateBranchIfBehind()
    try {
      if (context.runtime.signal.aborted && action.kind !== 'abandon') throw new Interrupted()
      await whileWaiting(perform(attempt, action), updateBranchIfBehind)
      isBranchBehind ||= action.kind === 'keep'
    } catch (error) {
      if (!isOperationalError(error) || action.kind === 'abandon') throw error
      if (error instanceof Interrupted) await halt(attempt, 'Stopped on request. Run `tieoff resume` to go on.', true)
      else await halt(attempt, describeFullDisk(recorder.journal.path) ?? messageOf(error))
    }
  }
  if (recorder.state.surveyed) await updateBranches(attempt)
  recorder.record({ type: 'finished' })
}

/** Only between two actions, so that each is recorded against the state that it began on. Says whether any decision held. */
async function takeDecisions({ recorder, recordDecisions }: Attempt): Promise<boolean> {
  const { state, journal } = recorder
  if (!recordDecisions || !mayTakeDecisions(state)) return false
  const known = journal.events.length
  await recordDecisions()
  const event = eventAfterDecisions(state, journal.events.slice(known))
  if (event) recorder.record(event)
  return event !== undefined
}

/** Apart from a round, an action changes nothing until its event is recorded, so one that was cut short is done again. */
async function perform(attempt: Attempt, action: Action): Promise<void> {
  const { agent, recorder, grader, context } = attempt
  const record = (event: JournalEvent) => {
    ensureUntampered(attempt)
    recorder.record(event)
  }
  if (action.kind === 'test-start-tree') {
    const { outline, attended } = recorder.state.launch
    const survey = await grader.testStartTree()
    // Only a run that has just begun halts for this, and a benchmark has nobody to mend it.
    const stop = attempt.commits && !attended && !recorder.state.surveyed ? survey.halt : undefined
    // Under a key that no settings have, a resume tests again, and so finds a cure that is not in the plan too.
    record({ type: 'surveyed', key: stop ? 'halted' : outline.settingsKey, survey })
    return stop ? record({ type: 'halted', message: stop.message }) : updateBranches(attempt)
  }
  if (action.kind === 'halt')
    return action.step ? halt(attempt, action.message) : record({ type: 'halted', message: action.message })
  const { step, base } = action
  switch (action.kind) {
    case 'apply-reference':
      return record({ type: 'referenced', step, tree: await applyReference(attempt, step, base) })
    case 'prepare':
      return record({ type: 'prepared', step, base, tree: await applyPreparation(attempt, step, base) })
    case 'reapply': {
      const merged = await reapply(context.runtime.store, action.work.base, action.work.tree, base)
      return record({ type: 'reapplied', step, base, ...merged })
    }
    case 'precheck':
      return record({
        type: 'probed',
        step,
        key: action.key,
        probe: await precheckStep(attempt, step, action.prepared),
      })
    case 'call':
      return agent && runRound({ ...attempt, agent }, action)
    case 'abandon':
      return abandonRound(attempt, action)
    case 'grade':
      return record(await gradeWork(attempt, action))
    case 'keep':
      return record(await keepStep(attempt, action))
    case 'skip': {
      const { verdict, hasFailingChecks } = await judgeMergedStep(context, gradeRequest(attempt, step, base))
      if (!hasFailingChecks || !action.hasNewChecks) return record({ type: 'skipped', step, verdict })
      // The merged work has never passed these checks. Once prechecked, the step is done like any other.
      return record({ type: 'probed', step, key: action.key, probe: await precheckStep(attempt, step, base) })
    }
    case 'examine':
      return record(await examineStep(attempt, action))
    case 'compare':
      return record(await compareWork(attempt, action))
    case 'audit':
      return record({ type: 'advised', step, tree: action.tree, findings: await auditWork(attempt, base, action.tree) })
  }
}

/** The verdict comes from grading/grade.ts, through `grader`. Work that may not reach the branch is saved under a ref. */
async function gradeWork(attempt: Attempt, action: GradeAction): Promise<JournalEvent> {
  const { recorder, grader, commits } = attempt
  const { step, base, key, precheck, work, mayReview, mayBeUnchanged } = action
  const { tree, leftOut } = work
  const { everInConflict: conflicts, rounds, examined } = stateOfStep(recorder.state, step)
  const request = gradeRequest(attempt, step, action.prepared)
  const round = work.by === 'agent' ? rounds.at(-1) : undefined
  const unfinished = round && whyUnfinished(round)
  const { verdict, cached } = await grader.grade(request, {
    tree,
    precheck,
    mayReview,
    mayBeUnchanged,
    conflicts,
    leftOut,
    unfinished,
    probes: keepsBehaviour(request.step)
      ? listProbes(recorder.state, [step, ...request.kept.map((kept) => kept.step)])
      : undefined,
    hasExaminerFailed: examined?.problem !== undefined,
  })

  const waits = itemsToApprove(verdict).length > 0 || work.unsettled.length > 0 || waitsForPerson(request.step)
  const whySaved =
    (verdict.failures.length > 0 && 'it failed its checks') ||
    (waits && 'it waits for a person') ||
    (verdict.overwritten && 'a sealed version of a test has taken the place of its own')
  const ref = whySaved && tree !== base ? await saveWork(attempt, step, base, tree, whySaved) : undefined
  const { mask } = recorder.journal
  const change = commits && (await recordChange(commits.store, base, tree, mask))
  return { type: 'graded', step, base, tree, key, verdict, change, cached, ref }
}

/** The audit decides nothing, so no error comes out of here but the user's own stop. */
async function auditWork({ adviser, context }: Attempt, base: TreeId, tree: TreeId): Promise<Finding[]> {
  try {
    return base === tree ? [] : await adviser(context, base, tree)
  } catch (error) {
    if (error instanceof Interrupted) throw error
    const facts = [{ name: 'Why', text: messageOf(error) }]
    return [{ source: 'audit', title: 'The audit could not run', label: 'unknown', weight: 'advice', facts }]
  }
}

/** Stops the attempt, and saves the pending step's work if no ref holds it yet. */
async function halt(attempt: Attempt, message: string, stopped?: true): Promise<void> {
  const { state } = attempt.recorder
  voidIfTampered(attempt)
  const step = pendingStep(state)?.id
  const { work, grading, pendingRound } = step === undefined ? {} : stateOfStep(state, step)
  const unsaved = pendingRound?.paused ?? (grading?.ref ? undefined : work)
  const ref =
    step && unsaved && unsaved.tree !== unsaved.base
      ? await saveWork(attempt, step, unsaved.base, unsaved.tree, 'the run halted')
      : undefined
  attempt.recorder.record({ type: 'halted', step, message, ref, stopped })
}
