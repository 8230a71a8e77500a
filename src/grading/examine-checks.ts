import type { Step } from '../chain/chain.js'
import { isScriptLike } from '../runners/usual-surface.js'
import type { Failure, Probe, Verdict } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import { judgeOf, runChecks } from './checks.js'
import type { Suspect } from './flaky.js'
import type { Layout } from './layout.js'
import type { Stage } from './stage.js'

export interface Found extends Failure {
  /** Set when the failure may turn out to be flaky. */
  suspect?: Suspect
}

interface Scene {
  stage: Stage
  layout: Layout
  probe: Probe
  /** The earlier steps whose checks are in force. */
  earlier: Step[]
}

/** Runs the checks that are not test files: the step's own, then each earlier step's. */
export async function examineChecks(
  grader: Grader,
  { step, kept }: Assignment,
  { stage, layout, probe, earlier }: Scene,
) {
  const found: Found[] = []
  const outcome: Pick<Verdict, 'proof' | 'notes' | 'rewards'> = { proof: [], notes: [] }
  for (const owner of [step, ...earlier]) {
    const verified = kept.find((entry) => entry.step === owner.id)?.verdict.proof ?? []
    for (const { check, index, name, failure, rewards } of await runChecks(grader, stage, owner.checks)) {
      const isOwn = owner === step
      if (isOwn && rewards) outcome.rewards = { ...outcome.rewards, ...rewards }
      if (failure !== undefined)
        found.push({
          test: name,
          step: owner.id,
          message: failure,
          suspect: isOwn ? undefined : { step: owner, index },
        })
      if (failure !== undefined || !(isOwn ? probe.failedChecks.includes(index) : verified.includes(name))) continue

      const changed = (await judgeOf(check)?.changed?.(check, layout, grader)) ?? []
      const judge = changed.find(isScriptLike)
      if (isOwn && changed.length === 0) outcome.proof.push(name)
      else if (isOwn)
        outcome.notes.push(
          `\`${name}\` passed, but does not verify the step: it depends on ${changed[0]}, which the agent changed.`,
        )
      else if (judge)
        found.push({
          test: name,
          step: owner.id,
          message: `depends on ${judge}, which has been changed since it verified that step. Undo that change.`,
        })
    }
  }
  return { found, ...outcome }
}
