import { relative, resolve } from 'node:path'
import { SetupFailed } from '../../environment/index.js'
import type { CheckContext } from '../../grading/index.js'
import { compare, type Expectation, type Observation } from '../../masks/index.js'
import { captureStart, resolveCommit, type TreeId } from '../../store/index.js'
import { CannotRunError, InputError, isWithin } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { Baseline, BaselineSpec } from '../format.js'
import { observe } from '../observe/observe.js'
import { recordRepeatedly } from '../record/repeat.js'
import { outputExcerpt, refuseMostlyMasked, statusOf } from '../record/validate.js'

/** How the reference runs the same cases. */
export function referenceSpec(spec: BaselineSpec): BaselineSpec {
  const { command = spec.command, sealed = spec.sealed } = spec.against ?? {}
  return { ...spec, command, sealed }
}

/** The tree that the reference runs on. It is never one that the agent has worked on. */
export async function captureReferenceTree({ against }: BaselineSpec, context: CheckContext): Promise<TreeId> {
  const { runtime, chain, start } = context
  if (!against?.commit) return start.tree
  const { root, sealed, copies } = runtime.setupConfig
  if (!(await resolveCommit(root, against.commit)))
    throw new CannotRunError(
      `A baseline compares with commit ${against.commit}, which this repository lacks. Fetch it, or record again.`,
    )
  const leftOut = [chain.settings.checks, ...sealed, ...copies].map((path) => relative(root, resolve(root, path)))
  const isLeftOut = (path: string) => leftOut.some((other) => isWithin(path, other))
  return (await captureStart(root, runtime.store, { isLeftOut, sealedTests: [] }, against.commit)).tree
}

/** The reference of a differential check, ready to run. What goes wrong with it is never the candidate's fault. */
export interface Reference {
  run(runIndex?: number): Promise<Observation[]>
  /** What it gives here and now. */
  expectations(): Promise<Expectation[]>
}

/** Runs `use` with the reference built in a checkout of its own. */
export async function withReference<T>(
  { name, baseline, tree }: { name: string; baseline: Baseline; tree: TreeId },
  context: CheckContext,
  use: (reference: Reference) => Promise<T>,
): Promise<T> {
  const broken = (how: string) =>
    new CannotRunError(`The reference of baseline ${name} no longer runs as it was recorded: ${how}`)
  let isReady = false
  try {
    return await context.withOtherTree(tree, (other) => {
      if (other.buildFailure) throw broken(`its build ${other.buildFailure}`)
      isReady = true
      return use(createReference(baseline, other, broken))
    })
  } catch (error) {
    // Left as it is, this would be blamed on the candidate.
    throw error instanceof SetupFailed && !isReady ? broken(error.message) : error
  }
}

function createReference(baseline: Baseline, tree: PreparedTree, broken: (how: string) => Error): Reference {
  const { cases } = baseline
  const since = Date.now()

  async function run(runIndex = 0): Promise<Observation[]> {
    const observed = await observe(referenceSpec(baseline), tree, runIndex)
    for (const [index, seen] of observed.entries()) {
      const { parts } = cases[index] ?? {}
      const recorded = Number((parts?.['exit code'] ?? parts?.status)?.[0])
      // A candidate that fails in the same way would agree with a broken reference.
      if (!seen.trouble && statusOf(seen) === recorded) continue
      const how = seen.trouble ?? `gives ${statusOf(seen)}, not ${recorded}\n${outputExcerpt(seen)}`
      throw broken(`${seen.name} ${how}`.trim())
    }
    return observed
  }

  async function expectations(): Promise<Expectation[]> {
    // While it gives what was recorded, one run is enough.
    if (compare(cases, await run()).every(({ failure }) => failure === undefined)) return cases
    try {
      const learnt = await recordRepeatedly(run, since)
      refuseMostlyMasked(learnt.cases, learnt.recordings[0] ?? [])
      return learnt.cases
    } catch (error) {
      throw error instanceof InputError ? broken(error.message) : error
    }
  }

  return { run, expectations }
}
