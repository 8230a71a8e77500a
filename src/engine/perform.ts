import type { Event } from '../store/events.js'
import { reapply } from '../store/merge.js'
import { lackOfRoom } from '../store/room.js'
import { Interrupted, isTrouble, messageOf } from '../support/errors.js'
import { meanwhile } from '../support/meanwhile.js'
import { adviceOn } from './advice.js'
import { type Attempt, assignmentOf } from './attempt.js'
import { commitStep, rebuildCommits, saveWork, updateBranch } from './branch.js'
import { applyPreparation, applyReference } from './given-trees.js'
import { type Action, next } from './next.js'
import { abandonRound, playRound } from './round.js'
import { stateOfStep } from './state.js'
import { pendingStep } from './status.js'
import { ensureUntampered, voidIfTampered } from './tampering.js'

/**
 * Performs one action after another until nothing more can be done, an attended run needs a round, or the caller wants
 * a pause before an action.
 */
export async function drive(attempt: Attempt, pausesBefore: (action: Action) => boolean = () => false): Promise<void> {
  const { recorder, grader } = attempt
  await rebuildCommits(attempt)
  let isBranchBehind = false
  const catchUp = async () => {
    if (!isBranchBehind) return
    isBranchBehind = false
    await updateBranch(attempt)
  }
  for (let action = next(recorder.state); action.kind !== 'finish'; action = next(recorder.state)) {
    if ((action.kind === 'call' && !attempt.agent) || pausesBefore(action)) return catchUp()
    try {
      if (grader.host.signal.aborted && action.kind !== 'abandon') throw new Interrupted()
      await meanwhile(perform(attempt, action), catchUp)
      isBranchBehind ||= action.kind === 'keep'
    } catch (error) {
      if (!isTrouble(error) || action.kind === 'abandon') throw error
      if (error instanceof Interrupted) await halt(attempt, 'Stopped on request. Run `tieoff resume` to go on.', true)
      else await halt(attempt, lackOfRoom(recorder.journal.path) ?? messageOf(error))
    }
  }
  if (recorder.state.surveyed) await updateBranch(attempt)
  recorder.record({ type: 'finished' })
}

async function halt(attempt: Attempt, message: string, stopped?: true): Promise<void> {
  const { state } = attempt.recorder
  voidIfTampered(attempt)
  const step = pendingStep(state)?.id
  const { work, graded, paused } = step === undefined ? {} : stateOfStep(state, step)
  const unsaved = paused ?? (graded?.ref ? undefined : work)
  const ref =
    step && unsaved && unsaved.tree !== unsaved.base
      ? await saveWork(attempt, step, unsaved.base, unsaved.tree, 'the run halted')
      : undefined
  attempt.recorder.record({ type: 'halted', step, message, ref, stopped })
}

async function perform(attempt: Attempt, action: Exclude<Action, { kind: 'finish' }>): Promise<void> {
  const { agent } = attempt
  if (action.kind === 'call') return agent && playRound({ ...attempt, agent }, action)
  if (action.kind === 'abandon') return abandonRound(attempt, action)
  if (action.kind === 'halt') return halt(attempt, action.message)
  const event = await eventFor(attempt, action)
  ensureUntampered(attempt)
  attempt.recorder.record(event)
  if (event.type === 'surveyed') await updateBranch(attempt)
}

/** These actions change nothing until their event is recorded, so one that was cut short is simply done again. */
async function eventFor(
  attempt: Attempt,
  action: Exclude<Action, { kind: 'finish' | 'call' | 'abandon' | 'halt' }>,
): Promise<Event> {
  const { grader, recorder, gradings } = attempt
  if (action.kind === 'survey') {
    return { type: 'surveyed', key: recorder.state.launch.outline.settingsKey, survey: await gradings.survey() }
  }
  const { step, base } = action
  switch (action.kind) {
    case 'reference':
      return { type: 'referenced', step, tree: await applyReference(attempt, step, base) }
    case 'advise':
      return { type: 'advised', step, tree: action.tree, findings: await adviceOn(grader, base, action.tree) }
    case 'prepare':
      return { type: 'prepared', step, base, tree: await applyPreparation(attempt, step, base) }
    case 'probe':
      return {
        type: 'probed',
        step,
        key: action.key,
        probe: await gradings.probe(assignmentOf(attempt, step, action.from)),
      }
    case 'reapply':
      return {
        type: 'reapplied',
        step,
        base,
        ...(await reapply(grader.host.store, action.work.base, action.work.tree, base)),
      }
    case 'keep':
      return { type: 'kept', step, tree: action.work.tree, commit: await commitStep(attempt, step, action.work) }
    case 'grade': {
      const {
        key,
        mayReview,
        work: { tree, leftOut },
      } = action
      const { marked: conflicts, unsettled } = stateOfStep(recorder.state, step)
      const assignment = assignmentOf(attempt, step, action.from)
      const grading = gradings.grade(assignment, { tree, probe: action.probe, mayReview, conflicts, leftOut })
      // Most work passes, so its commit is made ready. Any trouble with that comes up again when it is kept.
      const { verdict, cached } = await meanwhile(grading, () => commitStep(attempt, step, action.work).catch(() => {}))
      const waits =
        verdict.needsApproval || unsettled.length > 0 || assignment.step.checks.some(({ kind }) => kind === 'person')
      const why = verdict.failures.length > 0 ? 'it failed its checks' : waits && 'it waits for a person'
      return {
        type: 'graded',
        step,
        base,
        tree,
        key,
        verdict,
        cached,
        ref: why && tree !== base ? await saveWork(attempt, step, base, tree, why) : undefined,
      }
    }
  }
}
