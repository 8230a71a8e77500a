import type { Failure, Policy } from '../../store/index.js'
import { isNameOf, type NamedCheck } from './checks-run.js'
import type { StepTurn } from './turns.js'

/** Best first. `edited` passes only with the agent's own version of the test. */
const marks = ['unrun', 'passed', 'mended', 'flaky', 'edited', 'failed'] as const
export type CheckMark = (typeof marks)[number]

/** How one check fared in each grading. */
export interface CheckHistory extends NamedCheck {
  marks: CheckMark[]
}

const keyOf = ({ step, test }: NamedCheck) => `${step}\n${test}`

export function checkHistories(graded: StepTurn[], { afterFailure, startFrom }: Policy): CheckHistory[] {
  // Otherwise failed work is set aside, and a check that passes in the next step was never mended.
  const carriesOn = afterFailure === 'carry-on' && startFrom === 'own'
  const histories = new Map<string, CheckHistory>()
  const failing = new Map<string, NamedCheck[]>()
  const everListed = new Set<string>()
  let carried: NamedCheck[] = []
  for (const [column, turn] of graded.entries()) {
    const mark = (checks: NamedCheck[], as: CheckMark) => {
      for (const { step, test } of checks) {
        const history = histories.get(keyOf({ step, test })) ?? { step, test, marks: graded.map(() => 'unrun') }
        history.marks[column] = as
        histories.set(keyOf(history), history)
      }
    }
    const { failures = [], flaky = [], needsApproval } = turn.graded?.verdict ?? {}
    const scope = turn.graded?.scope() ?? []
    const listed = new Set(scope.map(keyOf))
    for (const key of listed) everListed.add(key)
    const hasRun = scope.length > 0 || failures.length === 0
    // What only failures name, such as a file that did not load, is mended by new work. A retired test is not.
    const isMended = (key: string) => listed.has(key) || (hasRun && turn.by !== 'regrading' && !everListed.has(key))
    const before = failing.get(turn.step) ?? carried
    const failed = [...scope.filter((check) => hasFailedCase(check, failures)), ...failures]

    mark(scope, 'passed')
    mark(
      before.filter((check) => isMended(keyOf(check))),
      'mended',
    )
    mark(
      scope.filter(({ test }) => flaky.some((name) => name === test || isCaseOf(name, test))),
      'flaky',
    )
    mark(needsApproval?.failures ?? [], 'edited')
    mark(failed, 'failed')
    failing.set(turn.step, hasRun ? failed : [...before, ...failed])
    carried = carriesOn ? (failing.get(turn.step) ?? []) : []
  }
  return [...histories.values()]
}

function hasFailedCase({ step, test }: NamedCheck, failures: Failure[]): boolean {
  return failures.some((each) => each.step === step && isCaseOf(each.test, test))
}

/** A baseline or browser QA names its cases, not itself, when they fail. */
function isCaseOf(name: string, check: string): boolean {
  return /^(baseline|qa): /.test(check) && isNameOf(name, check)
}

export function worstOf(some: CheckMark[]): CheckMark {
  return some.reduce((a, b) => (marks.indexOf(a) > marks.indexOf(b) ? a : b), 'unrun')
}
