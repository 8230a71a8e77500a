import type { Step } from '../chain/chain.js'
import { isScriptLike } from '../runners/usual-surface.js'
import type { Failure, Probe, Verdict } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import { type Judged, type Sitting, sealKeyOf, sharingRuns, sittingOf } from './checks.js'
import type { Suspect } from './flaky.js'
import { idTest } from './ids.js'
import { judgeOf } from './judges.js'
import type { Layout } from './layout.js'
import { loosenedRules } from './loosened-rules.js'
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

type Outcome = Pick<Verdict, 'proof' | 'notes' | 'rewards' | 'findings' | 'sealed'> & { found: Found[] }

/** Runs the checks that are not test files: the step's own, then each earlier step's. */
export async function examineChecks(grader: Grader, assignment: Assignment, scene: Scene): Promise<Outcome> {
  const { step, kept } = assignment
  const { stage, layout, probe, earlier } = scene
  const outcome: Outcome = { found: [], proof: [], notes: [] }
  const runChecks = sharingRuns()
  for (const owner of [step, ...earlier]) {
    const isOwn = owner === step
    const sitting = sittingOf(assignment, isOwn ? 'own' : 'later', owner.id)
    const verified = kept.find((entry) => entry.step === owner.id)?.verdict.proof ?? []
    const isRetired = idTest([step, ...earlier].flatMap((other) => patternsSince(grader, owner, other)))
    for (const judged of await runChecks(grader, stage, owner.checks, sitting)) {
      const { check, index } = judged
      await takeEvidence(grader, judged, sitting, outcome)
      for (const { name, failure, verifies } of judged.cases) {
        if (check.kind !== 'command' && isRetired(name)) continue
        const fail = (message: string, suspect?: Suspect) =>
          outcome.found.push({ test: name, step: owner.id, message, suspect })
        if (failure !== undefined) fail(failure, isOwn ? undefined : { step: owner, index, name })
        const failedBefore = verifies ?? (probe.failedChecks.includes(index) && !probe.passedCases?.includes(name))
        if (failure !== undefined || !(isOwn ? failedBefore : verified.includes(name))) continue

        const changed = (await (await judgeOf(check))?.changed?.(check, layout, grader)) ?? []
        if (isOwn && check.kind === 'command')
          changed.push(...(await loosenedRules(check.command, layout, assignment.base, grader)))
        const script = changed.find(isScriptLike)
        if (isOwn && changed.length === 0) outcome.proof.push(name)
        else if (isOwn)
          outcome.notes.push(
            `\`${name}\` passed, but does not verify the step: it depends on ${changed[0]}, which the agent changed.`,
          )
        else if (script)
          fail(`depends on ${script}, which has been changed since it verified that step. Undo that change.`)
      }
    }
  }
  return outcome
}

/** What `other` retires of `owner`'s cases: nothing, if it comes before it. */
function patternsSince({ chain: { steps } }: Grader, owner: Step, other: Step): string[] {
  return steps.indexOf(other) >= steps.indexOf(owner) ? other.replaces.patterns : []
}

/** Adds what a check gave beside its cases. */
async function takeEvidence({ host }: Grader, judged: Judged, sitting: Sitting, outcome: Outcome): Promise<void> {
  const { check, rewards, findings, notes = [], seal = {} } = judged
  if (rewards && sitting.moment === 'own') outcome.rewards = { ...outcome.rewards, ...rewards }
  if (findings?.length) outcome.findings = [...(outcome.findings ?? []), ...findings]
  outcome.notes.push(...notes)
  const key = sealKeyOf(sitting.owner, check)
  const files = { ...sitting.sealed?.[key] }
  for (const [name, content] of Object.entries(seal)) files[name] = await host.store.add(content)
  if (Object.keys(files).length > 0) outcome.sealed = { ...outcome.sealed, [key]: files }
}
