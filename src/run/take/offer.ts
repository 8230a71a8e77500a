import { type AttemptState, acceptedSteps } from '../../engine/index.js'
import { type Head, isLocked, readSettledHead } from '../../store/index.js'
import { hashOf, InputError } from '../../support/index.js'
import { readStateWithDecisions } from '../decisions/stored-decisions.js'
import { openJournal, type Run } from '../run-folder.js'
import { locateAcceptedWork } from './steps-to-take.js'

/** What a take would do now. */
export interface TakeOffer {
  seen: string
  head: Head
  /** The accepted steps that the user's branch lacks, and those that it has. */
  missing: string[]
  present: string[]
}

/** A rejection counts from the moment that it is made, even if the run has yet to take it in. */
export function readRunToTake(folder: string): Run {
  return { folder, isLive: isLocked(folder), state: readStateWithDecisions(folder) }
}

/** Names the run, its accepted work and the branch that would get it. */
export function seenTake(state: AttemptState, { branch }: Head): string {
  const commits = acceptedSteps(state).map(({ commit }) => commit)
  return hashOf([state.started.run, commits, branch ?? null]).slice(0, 12)
}

export function refuseUnseenTake(state: AttemptState, head: Head, seen: string | undefined): void {
  if (seen !== undefined && seen !== seenTake(state, head))
    throw new InputError(
      `The accepted work or the branch that is checked out (now ${head.branch ?? 'a detached HEAD'}) has changed since you looked, so nothing was taken. Look again.`,
    )
}

export async function readTakeOffer({ folder, state }: Run): Promise<TakeOffer> {
  const head = await readSettledHead(state.started.root)
  const accepted = await locateAcceptedWork(state, openJournal(folder).events, head.commit)
  const placed = (wanted: string) => accepted.filter(({ place }) => place === wanted).map(({ step }) => step.id)
  return { seen: seenTake(state, head), head, missing: placed('missing'), present: placed('present') }
}
