import { type Check, checkKindOf, checkNameOf, hasCheckRunner } from '../../plan/index.js'
import type { ExecContext } from '../../runners/index.js'
import type { TreeId, Verdict } from '../../store/index.js'
import { CannotRunError, hashOf } from '../../support/index.js'
import { type PreparedTree, withOwnCheckouts } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { behaviourRunner } from '../probes/behaviour-runner.js'
import { prepareLayers } from '../trees/grading-trees.js'
import type {
  CaseOutcome,
  CheckContext,
  CheckOutcome,
  CheckPurpose,
  CheckRunner,
  CheckRunners,
} from './check-runner.js'
import { commandRunner } from './command-runner.js'
import { createExampleRunner } from './example-runner.js'

type CheckPhase = CheckPurpose['phase']

/** Why a step's checks are run, with all the files that checks have saved so far. */
export type StepCheckContext = CheckPurpose & Pick<Verdict, 'sealed'>

export interface CheckResult extends Omit<CheckOutcome, 'failure'> {
  check: Check
  /** Its position among its step's checks. */
  index: number
  /** Never empty: a check that names no cases is its own only case. */
  cases: CaseOutcome[]
}

export function createCheckContext(request: GradeRequest, phase: CheckPhase, owner: string): StepCheckContext {
  const { base, journalFolder, kept, earlierVerdicts = [] } = request
  const sealed: Verdict['sealed'] = {}
  for (const verdict of [...kept.map((entry) => entry.verdict), ...earlierVerdicts])
    Object.assign(sealed, verdict.sealed)
  return { phase, owner, base, folder: journalFolder, sealed }
}

/** What a check's saved files are kept under. A check that has been reworded starts with none. */
export function savedFilesKeyOf(owner: string, check: Check): string {
  return hashOf([owner, check])
}

/** Runs one step's checks in order, on a tree that no other step's checks have written to. */
export async function runChecks(
  grading: GradingContext,
  tree: PreparedTree,
  checks: Check[],
  { sealed: savedByCheck, ...purpose }: StepCheckContext,
  examples = createExampleRunner(checks),
): Promise<CheckResult[]> {
  if (!checks.some(hasCheckRunner)) return []
  return tree.use(async (execContext) => {
    const results: CheckResult[] = []
    for (const [index, check] of checks.entries()) {
      if (!hasCheckRunner(check)) continue
      const runner = await loadCheckRunner(check, { ...grading.checkRunners, example: async () => examples })
      const name = runner.name?.(check) ?? checkNameOf(check)
      grading.runtime.onActivity(name)
      const context: CheckContext = {
        ...grading,
        ...purpose,
        name,
        tree,
        execContext,
        withOtherTree: (id, use) => withOtherTree(grading, tree, id, use),
        savedFiles: new Map(Object.entries(savedByCheck?.[savedFilesKeyOf(purpose.owner, check)] ?? {})),
      }
      const outcome = await runner.run(check, context)
      results.push({ ...outcome, check, index, cases: casesOf(name, outcome) })
    }
    return results
  })
}

/** `runChecks` for one tree, on which steps that have the very same commands, such as `npm test`, share one run of them. */
export function shareCommandRuns(): typeof runChecks {
  const runs = new Map<string, CheckResult[]>()
  return async (grading, tree, checks, context, examples) => {
    const key = commandsKeyOf(checks)
    if (key === undefined) return runChecks(grading, tree, checks, context, examples)
    const results = runs.get(key) ?? (await runChecks(grading, tree, checks, context))
    runs.set(key, results)
    return results.map((result) => ({ ...result, check: checks[result.index] ?? result.check }))
  }
}

/** Equal for lists of checks that can share one run. Undefined if any of them cannot. */
export function commandsKeyOf(checks: Check[]): string | undefined {
  const keys = checks.map((check) => [check.kind, checkKindOf(check).sharingKey?.(check)])
  return keys.every(([, key]) => key !== undefined) ? JSON.stringify(keys) : undefined
}

function casesOf(name: string, { cases = [], rewards = {}, ...outcome }: CheckOutcome): CaseOutcome[] {
  const short = Object.entries(rewards).find(([, reward]) => reward < 1)
  const failure = outcome.failure ?? (short && `${short[0]} is ${short[1]}, not 1`)
  return failure === undefined && cases.length > 0 ? cases : [{ name, failure }, ...cases]
}

export const hasFailed = ({ failure }: CaseOutcome) => failure !== undefined

/** Throws if there is none, because a check that nothing can run must never count as passed. */
export async function loadCheckRunner(check: Check, given: CheckRunners = {}): Promise<CheckRunner> {
  const { run } = checkKindOf(check)
  if (run) return { run: (each, { execContext }) => run(each, execContext) }
  const runners: CheckRunners = { command: async () => commandRunner, behaviour: async () => behaviourRunner, ...given }
  const load = runners[check.kind]
  if (load) return load()
  throw new CannotRunError(
    `This tieoff cannot run a check of the kind "${check.kind}". Upgrade it, or remove the check.`,
  )
}

/**
 * Runs `work` on another tree, installed and built, with the sealed files of `beside`. It gets a checkout of its own, so
 * both trees can be used in turn. Look at its `buildFailure` first.
 */
async function withOtherTree<T>(
  context: GradingContext,
  beside: PreparedTree,
  tree: TreeId,
  work: (prepared: PreparedTree, execContext: ExecContext) => Promise<T>,
): Promise<T> {
  const { sealed = [], startResults } = beside.options
  const extraSealed = Object.fromEntries(sealed.map((path) => [path, beside.files.get(path) ?? '']))
  const snapshot = await context.runtime.store.files(tree)
  using other = withOwnCheckouts({ ...context, startResults })
  const prepared = await prepareLayers(other, { snapshot, extraSealed })
  return await prepared.use((execContext) => work(prepared, execContext))
}
