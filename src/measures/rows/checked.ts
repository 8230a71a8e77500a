import { idTest, pathTest } from '../../grading/ids.js'
import type { OutlineStep } from '../../store/events.js'
import { type Condition, conditionOf, fileOf, nameOf, regresses, sound } from './condition.js'
import type { History } from './history.js'
import { type RepairCounts, Repairs } from './repairs.js'
import type { Checked, Foundation } from './row.js'

/** What the checks found at each step that was graded. */
export function checkedSteps({ launch, steps }: History): Map<string, Checked> {
  const checked = new Map<string, Checked>()
  const repairs = new Repairs()
  let base = sound
  let foundation: Foundation = 'reference'
  let hasFailed = false
  for (const { id, gradings, isKept, replaces } of steps) {
    const conditions = gradings.map(({ verdict }) => conditionOf(verdict, id, base))
    const [first, last] = [conditions[0], conditions.at(-1)]
    if (!first || !last) continue
    const step: Checked & RepairCounts = {
      foundation,
      unnoticed: base.owners.size,
      ownPassed: !last.owners.has(id),
      ownPassedFirst: !first.owners.has(id),
      regressed: regresses(last, id, base),
      regressedInAnyRound: conditions.some((condition) => regresses(condition, id, base)),
      failingTests: last.tests.length,
      testsFailed: 0,
      testsRepaired: 0,
    }
    checked.set(id, step)
    repairs.startFrom(base)
    repairs.retire(replacedBy(replaces, base))
    for (const [index, condition] of conditions.entries()) {
      repairs.retire(gradings[index]?.verdict.retired ?? [])
      repairs.grade(condition, step)
    }
    if (!isKept || launch.policy.startFrom === 'reference') continue
    hasFailed ||= conditions.some(isBroken)
    foundation = isBroken(last) ? 'broken' : hasFailed ? 'repaired' : 'verified'
    base = last
  }
  return checked
}

/** The failing tests that a step retires. */
function replacedBy(replaces: OutlineStep['replaces'], { tests }: Condition): string[] {
  if (!replaces || tests.length === 0) return []
  const [isFile, isTest] = [pathTest(replaces.patterns), idTest(replaces.patterns)]
  return tests
    .filter(({ test, step }) => replaces.steps.includes(step) || isFile(fileOf(test)) || isTest(test))
    .map(nameOf)
}

const isBroken = ({ tests }: Condition) => tests.length > 0
