import {
  type AttemptState,
  newFailures,
  roundUsage,
  type StepState,
  stateOfStep,
  transcriptPath,
} from '../../engine/index.js'
import type { EventOf, Failure, Usage } from '../../store/index.js'

type EndedRound = EventOf<'round-ended'>

/** Usage in which what is unknown is null. */
export type UsageSummary = Record<keyof Usage, number | null>

export interface RoundSummary extends Pick<EndedRound, 'round' | 'claim' | 'claimedDone' | 'ending'> {
  /** Whether the round was given failures to mend. One that asks, gets an answer or settles a conflict is no repair. */
  isRepair: boolean
  /** Whether its work failed, and the very same tree has passed since. The fault was then not the work's. */
  isOverturned: boolean
  /** What the agent asked in place of finishing. */
  question: string | null
  testRun: EndedRound['testRun'] | null
  usage: UsageSummary
  /** What the first grading of the round's work found. */
  failures: Failure[]
  transcript: string
}

export function summarizeRound(folder: string, state: AttemptState, ended: EndedRound): RoundSummary {
  const { step, round, claim, claimedDone, ending, testRun = null, question = null } = ended
  const stepState = stateOfStep(state, step)
  return {
    round,
    claim,
    claimedDone,
    ending,
    isRepair: gradingRepairedBy(stepState, ended) !== undefined,
    isOverturned: isOverturned(stepState, ended),
    question,
    testRun,
    usage: summarizeUsage(roundUsage(state, step, round)),
    failures: gradingsAfter(stepState, ended)[0]?.verdict.failures ?? [],
    transcript: transcriptPath(folder, step, round),
  }
}

/** The failed grading that a round set out to repair, if it is a repair. */
export function gradingRepairedBy(step: StepState, round: EndedRound): EventOf<'graded'> | undefined {
  const previous = step.rounds[step.rounds.indexOf(round) - 1]
  const grading = previous && gradingsAfter(step, previous).at(-1)
  if (!grading || round.question !== undefined || newFailures(grading.verdict).length === 0) return undefined
  // Work that was moved goes to the agent without a new grading only when it has a conflict to settle.
  return grading.base === round.base ? grading : undefined
}

/** A tree has one verdict, its latest: a check may have been mended since, or the agent's change to a test allowed. */
export function isOverturned(step: StepState, round: EndedRound): boolean {
  const [first] = gradingsAfter(step, round)
  if (!first || round.tree === round.base || newFailures(first.verdict).length === 0) return false
  return step.gradings.findLast(({ tree }) => tree === first.tree)?.verdict.failures.length === 0
}

/** The gradings between a round and the next. A round that asked a question has none. */
function gradingsAfter({ rounds, gradings }: StepState, round: EndedRound): EventOf<'graded'>[] {
  const end = rounds[rounds.indexOf(round) + 1]?.sequence ?? Number.POSITIVE_INFINITY
  return gradings.filter(({ sequence }) => sequence > round.sequence && sequence < end)
}

export function summarizeUsage({ input, cacheRead, cacheWrite, output, calls, cost }: Usage): UsageSummary {
  return {
    input: input ?? null,
    cacheRead: cacheRead ?? null,
    cacheWrite: cacheWrite ?? null,
    output: output ?? null,
    calls: calls ?? null,
    cost: cost ?? null,
  }
}
