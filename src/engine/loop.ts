import { describeFullDisk, type JournalEvent, questionsOf, reapply } from '../store/index.js'
import { Interrupted, isOperationalError, messageOf, whileWaiting } from '../support/index.js'
import { auditWork } from './advice.js'
import { type Attempt, assignmentOf } from './attempt.js'
import { addFilesToTree, commitStep, rebuildCommits, saveWork, updateBranch } from './branch.js'
import { probeStep } from './checks-before-work.js'
import { type Action, next } from './next.js'
import { applyPreparation, applyReference } from './prepared-trees.js'
import { abandonRound, runRound } from './round/round.js'
import { whyUnfinished } from './round/unfinished.js'
import { type StepWork, stateOfStep } from './state.js'
import { pendingStep } from './status.js'
import { ensureUntampered, voidIfTampered } from './tampering.js'

/**
 * Performs one action after another until nothing more can be done, an attended run needs a round, or the caller wants
 * a pause before an action.
 */
export async function runLoop(
  attempt: Attempt,
  pausesBefore: (action: Action) => boolean = () => false,
): Promise<void> {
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
      if (grader.runtime.signal.aborted && action.kind !== 'abandon') throw new Interrupted()
      await whileWaiting(perform(attempt, action), catchUp)
      isBranchBehind ||= action.kind === 'keep'
    } catch (error) {
      if (!isOperationalError(error) || action.kind === 'abandon') throw error
      if (error instanceof Interrupted) await halt(attempt, 'Stopped on request. Run `tieoff resume` to go on.', true)
      else await halt(attempt, describeFullDisk(recorder.journal.path) ?? messageOf(error))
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
  if (action.kind === 'call') return agent && runRound({ ...attempt, agent }, action)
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
): Promise<JournalEvent> {
  const { grader, recorder, gradings } = attempt
  if (action.kind === 'survey') {
    return { type: 'surveyed', key: recorder.state.launch.outline.settingsKey, survey: await gradings.testStartTree() }
  }
  const { step, base } = action
  switch (action.kind) {
    case 'reference':
      return { type: 'referenced', step, tree: await applyReference(attempt, step, base) }
    case 'advise':
      return { type: 'advised', step, tree: action.tree, findings: await auditWork(grader, base, action.tree) }
    case 'prepare':
      return { type: 'prepared', step, base, tree: await applyPreparation(attempt, step, base) }
    case 'probe':
      return { type: 'probed', step, key: action.key, probe: await probeStep(attempt, step, action.from) }
    case 'reapply':
      return {
        type: 'reapplied',
        step,
        base,
        ...(await reapply(grader.runtime.store, action.work.base, action.work.tree, base)),
      }
    case 'keep':
      return keep(attempt, action)
    case 'grade':
      return gradeWork(attempt, action)
  }
}

async function gradeWork(attempt: Attempt, action: Extract<Action, { kind: 'grade' }>): Promise<JournalEvent> {
  const { recorder, gradings, commits } = attempt
  const { step, base, key, probe, work } = action
  const { tree, leftOut } = work
  const { marked: conflicts, unsettled, rounds } = stateOfStep(recorder.state, step)
  const assignment = assignmentOf(attempt, step, action.from)
  // A repair would only tell the agent to undo what the request may well call for. A benchmark spends it all the same.
  const mayReview = action.mayReview || (commits !== undefined && recorder.state.launch.policy.afterFailure === 'gate')
  const round = work.by === 'agent' ? rounds.at(-1) : undefined
  const unfinished = round && whyUnfinished(round)
  const { verdict, cached } = await gradings.grade(assignment, {
    tree,
    probe,
    mayReview,
    conflicts,
    leftOut,
    unfinished,
  })
  const waits =
    questionsOf(verdict).length > 0 ||
    unsettled.length > 0 ||
    assignment.step.checks.some(({ kind }) => kind === 'person')
  const isOverwritten = verdict.overwritten && 'a sealed version of a test has taken the place of its own'
  const why = verdict.failures.length > 0 ? 'it failed its checks' : waits ? 'it waits for a person' : isOverwritten
  const ref = why && tree !== base ? await saveWork(attempt, step, base, tree, why) : undefined
  return { type: 'graded', step, base, tree, key, verdict, cached, ref }
}

/** Later steps get the newer version of a test that this one delivers, unless they work in the user's own checkout. */
async function keep(attempt: Attempt, { step, work }: { step: string; work: StepWork }): Promise<JournalEvent> {
  const { recorder, project, commits, grader } = attempt
  const { delivers = {} } = stateOfStep(recorder.state, step).graded?.verdict ?? {}
  const isHandedOver = ([path]: [string, string]) =>
    commits && !recorder.state.launch.attended && !project.isSealed(path)
  const tree = await addFilesToTree(
    grader.runtime.store,
    work.tree,
    Object.fromEntries(Object.entries(delivers).filter(isHandedOver)),
  )
  return { type: 'kept', step, tree, commit: await commitStep(attempt, step, work, { delivers }) }
}
