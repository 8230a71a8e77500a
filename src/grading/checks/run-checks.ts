import type { Check } from '../../plan/index.js'
import type { Verdict } from '../../store/index.js'
import { hashOf } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import type { CaseOutcome, CheckContext, CheckOutcome } from './check-runner.js'
import { hasCheckRunner, loadCheckRunner } from './load-runner.js'

/** An occasion for all of a step's checks, with all that checks have handed back so far. */
export type StepCheckContext = Omit<CheckContext, 'given'> & Pick<Verdict, 'sealed'>

export function createCheckContext(
  { base, journalFolder: folder, kept, earlierVerdicts: tried = [] }: GradeRequest,
  moment: CheckContext['phase'],
  owner: string,
) {
  const sealed: NonNullable<Verdict['sealed']> = {}
  for (const verdict of [...kept.map((entry) => entry.verdict), ...tried]) Object.assign(sealed, verdict.sealed)
  return { phase: moment, owner, base, folder, sealed }
}

/** What a check's handed-back files are kept under. A check that has been reworded starts with none. */
export function savedFilesKeyOf(owner: string, check: Check): string {
  return hashOf([owner, check])
}

export interface CheckResult extends Omit<CheckOutcome, 'failure'> {
  check: Check
  /** Its position among its step's checks. */
  index: number
  /** Never empty: a check that names no cases is its own. */
  cases: CaseOutcome[]
}

/** Runs one step's checks in order, on a tree that no other step's checks have written to. */
export async function runChecks(
  grader: GradingContext,
  stage: PreparedTree,
  checks: Check[],
  sitting: StepCheckContext,
): Promise<CheckResult[]> {
  if (!checks.some(hasCheckRunner)) return []
  const { sealed, ...occasion } = sitting
  return stage.use(async (site) => {
    const judged: CheckResult[] = []
    for (const [index, check] of checks.entries()) {
      const judge = await loadCheckRunner(check)
      if (!judge) continue
      const name = judge.name(check)
      grader.runtime.onActivity(name)
      const given = new Map(Object.entries(sealed?.[savedFilesKeyOf(occasion.owner, check)] ?? {}))
      const outcome = await judge.run(check, site, stage, grader, { ...occasion, given })
      judged.push({ ...outcome, check, index, cases: casesOf(name, outcome) })
    }
    return judged
  })
}

/** `runChecks` for one tree, on which steps that have the very same commands, such as `npm test`, share one run of them. */
export function shareCommandRuns(): typeof runChecks {
  const runs = new Map<string, CheckResult[]>()
  return async (grader, stage, checks, sitting) => {
    const key = commandsKeyOf(checks)
    if (key === undefined) return runChecks(grader, stage, checks, sitting)
    const judged = runs.get(key) ?? (await runChecks(grader, stage, checks, sitting))
    runs.set(key, judged)
    return judged.map((each) => ({ ...each, check: checks[each.index] ?? each.check }))
  }
}

/** Equal for checks that are the very same commands. Undefined if any is of another kind. */
export function commandsKeyOf(checks: Check[]): string | undefined {
  const commands = checks.flatMap((check) => (check.kind === 'command' ? [[check.command, check.prints]] : []))
  return commands.length === checks.length ? JSON.stringify(commands) : undefined
}

function casesOf(name: string, { cases = [], rewards = {}, ...outcome }: CheckOutcome): CaseOutcome[] {
  const short = Object.entries(rewards).find(([, reward]) => reward < 1)
  const failure = outcome.failure ?? (short && `${short[0]} is ${short[1]}, not 1`)
  return failure === undefined && cases.length > 0 ? cases : [{ name, failure }, ...cases]
}

export const hasFailed = ({ failure }: CaseOutcome) => failure !== undefined
