import type { EventOf, Failure, OutlineStep } from '../../store/index.js'
import { pathMatcher, testIdMatcher } from '../../test-environment/index.js'
import type { AttemptHistory, StepHistory } from './history.js'
import type { CheckColumns, Foundation } from './row.js'
import {
  assignBlame,
  failsIn,
  failureName,
  failuresSince,
  fileOf,
  noFailures,
  type TreeCondition,
  treeCondition,
} from './tree-condition.js'

/** Sees each grading, with its failures as the rows judge them. */
type GradingVisitor = (grading: EventOf<'graded'>, failures: Failure[]) => void

/** The failures of each grading as the rows judge them, by the number of its event. */
export function measuredFailures(history: AttemptHistory): Map<number, Failure[]> {
  const bySequence = new Map<number, Failure[]>()
  checkedSteps(history, ({ sequence }, failures) => bySequence.set(sequence, failures))
  return bySequence
}

/** What the checks found at each step that was graded. */
export function checkedSteps({ launch, steps }: AttemptHistory, visit?: GradingVisitor): Map<string, CheckColumns> {
  const checked = new Map<string, CheckColumns>()
  const repairs = new Repairs()
  let base = noFailures
  let foundation: Foundation = 'reference'
  let hasFailed = false
  for (const history of steps) {
    const { id, probe, gradings, isKept, replaces } = history
    const conditions = gradings.map(({ verdict }) => treeCondition(verdict, id, base, probe?.broken ?? []))
    const [first, last] = [conditions[0], conditions.at(-1)]
    if (!first || !last) continue
    const step: CheckColumns & RepairCounts = {
      foundation,
      unnoticed: base.owners.size,
      ownPassed: !last.owners.has(id),
      ownPassedFirst: !first.owners.has(id),
      ...findRegressions(history, conditions, base),
      newFailures: failuresSince(base, last).filter((failure) => failure.step !== id).length,
      failingTests: last.tests.length,
      testsFailed: 0,
      testsRepaired: 0,
    }
    checked.set(id, step)
    repairs.startFrom(base)
    repairs.retire(replacedBy(replaces, base))
    for (const [index, grading] of gradings.entries()) {
      const condition = conditions[index] ?? noFailures
      repairs.retire(grading.verdict.retired)
      repairs.grade(condition, step)
      visit?.(grading, assignBlame(grading.verdict, id, base, condition))
    }
    if (!isKept || launch.policy.startFrom === 'reference') continue
    hasFailed ||= conditions.some(isBroken)
    foundation = isBroken(last) ? 'broken' : hasFailed ? 'repaired' : 'verified'
    base = last
  }
  return checked
}

/** A regression is a test that passed on the tree that the step began on, or at its previous grading, and then failed. */
function findRegressions({ id, probe, gradings }: StepHistory, conditions: TreeCondition[], base: TreeCondition) {
  // A step may bring tests that are not its own, and that the agent's code never passed.
  const failedBefore = ({ test }: Failure) => Object.values(probe?.failed ?? {}).some((ids) => ids.includes(test))
  const broken = conditions.flatMap((condition, index) => {
    const [previous, proof] = [conditions[index - 1], gradings[index - 1]?.verdict.proof]
    const sinceBase = gradings[index]?.tree === gradings[index]?.base ? [] : failuresSince(base, condition)
    const sincePrevious = previous ? failuresSince(previous, condition) : []
    return [
      ...sinceBase.filter((failure) => failure.step !== id && !failedBefore(failure)),
      ...sincePrevious.filter(({ step, test }) => step !== id || proof?.includes(test)),
    ]
  })
  const last = conditions.at(-1) ?? noFailures
  return { regressed: broken.length > 0, regressionLeft: broken.some((failure) => failsIn(last, failure)) }
}

/** The failing tests that a step retires. */
function replacedBy(replaces: OutlineStep['replaces'], { tests }: TreeCondition): string[] {
  if (!replaces || tests.length === 0) return []
  const [isFile, isTest] = [pathMatcher(replaces.patterns), testIdMatcher(replaces.patterns)]
  return tests
    .filter(({ test, step }) => replaces.steps.includes(step) || isFile(fileOf(test)) || isTest(test))
    .map(failureName)
}

const isBroken = ({ tests }: TreeCondition) => tests.length > 0

/** The counts of the step at which a test first failed. */
interface RepairCounts {
  testsFailed: number
  testsRepaired: number
}

/** Follows each test of an attempt from its first failure to its first repair. */
class Repairs {
  readonly #seen = new Set<string>()
  readonly #open = new Map<string, RepairCounts>()

  /** Goes back to a tree. Failures that are left behind with other work were not repaired. */
  startFrom(base: TreeCondition): void {
    if (base.hasRun) this.retire(this.#absentFrom(base))
  }

  /** Nor were tests that are no longer required. */
  retire(names: string[]): void {
    for (const name of names) this.#open.delete(name)
  }

  grade(condition: TreeCondition, counts: RepairCounts): void {
    if (condition.hasRun) for (const name of this.#absentFrom(condition)) this.#repair(name)
    for (const name of condition.tests.map(failureName)) {
      if (this.#seen.has(name)) continue
      this.#seen.add(name)
      // A file that did not load stands for its tests until they have all passed.
      if (this.#open.has(fileOf(name))) continue
      this.#open.set(name, counts)
      counts.testsFailed++
    }
  }

  #repair(name: string): void {
    const counts = this.#open.get(name)
    if (counts) counts.testsRepaired++
    this.#open.delete(name)
  }

  #absentFrom({ names }: TreeCondition): string[] {
    if (this.#open.size === 0) return []
    const files = new Set([...names].map(fileOf))
    return [...this.#open.keys()].filter((name) => !names.has(name) && !names.has(fileOf(name)) && !files.has(name))
  }
}
