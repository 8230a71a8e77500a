import { relative, resolve } from 'node:path'
import { SetupFailed } from '../../environment/index.js'
import { type GradingContext, withOtherTree } from '../../grading/index.js'
import { captureStart, resolveCommit, type TreeId } from '../../store/index.js'
import { CannotRunError, InputError, isWithin } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { Baseline, BaselineSpec, Expectation } from '../format.js'
import { compare } from '../masks/compare.js'
import { observe } from '../observe/observe.js'
import type { Observation } from '../observe/output.js'
import { recordRepeatedly } from '../record/repeat.js'
import { outputExcerpt, refuseMostlyMasked, statusOf } from '../record/validate.js'

/** How the reference runs the same cases. */
export function referenceSpec(recipe: BaselineSpec): BaselineSpec {
  const { command = recipe.command, sealed = recipe.sealed } = recipe.against ?? {}
  return { ...recipe, command, sealed }
}

/** The tree that the reference runs on. It is never one that the agent has worked on. */
export async function captureReferenceTree(
  { runtime: host, chain, start }: GradingContext,
  { against }: BaselineSpec,
): Promise<TreeId> {
  if (!against?.commit) return start.tree
  const { root, sealed, copies } = host.setupConfig
  if (!(await resolveCommit(root, against.commit)))
    throw new CannotRunError(
      `A baseline compares with commit ${against.commit}, which this repository lacks. Fetch it, or record again.`,
    )
  const leftOut = [chain.settings.checks, ...sealed, ...copies].map((path) => relative(root, resolve(root, path)))
  const isLeftOut = (path: string) => leftOut.some((other) => isWithin(path, other))
  return (await captureStart(root, host.store, { isLeftOut, sealedTests: [] }, against.commit)).tree
}

/** Lends the reference, in a checkout of its own beside the candidate's `stage`. */
export async function withReference<T>(
  {
    name,
    baseline,
    grader,
    stage,
    tree,
  }: { name: string; baseline: Baseline; grader: GradingContext; stage: PreparedTree; tree: TreeId },
  use: (reference: Reference) => Promise<T>,
): Promise<T> {
  let isReady = false
  return withOtherTree(grader, stage, tree, (_, other) => {
    if (other.buildFailure) throw broken(name, `its build ${other.buildFailure}`)
    isReady = true
    return use(new Reference(name, baseline, grader, other))
  }).catch((error) => {
    // Left as it is, this would be blamed on the candidate.
    throw error instanceof SetupFailed && !isReady ? broken(name, error.message) : error
  })
}

function broken(name: string, how: string): Error {
  return new CannotRunError(`The reference of baseline ${name} no longer runs as it was recorded: ${how}`)
}

/** The reference of a differential check, ready to run. What goes wrong with it is never the candidate's fault. */
export class Reference {
  readonly #since = Date.now()

  constructor(
    private readonly name: string,
    private readonly baseline: Baseline,
    private readonly grader: GradingContext,
    private readonly stage: PreparedTree,
  ) {}

  async run(turn = 0): Promise<Observation[]> {
    const observed = await observe(referenceSpec(this.baseline), this.grader, this.stage, turn)
    for (const [index, seen] of observed.entries()) {
      const { parts } = this.baseline.cases[index] ?? {}
      const recorded = Number((parts?.['exit code'] ?? parts?.status)?.[0])
      // A candidate that fails in the same way would agree with a broken reference.
      if (seen.trouble || statusOf(seen) !== recorded)
        throw broken(
          this.name,
          `${seen.name} ${seen.trouble ?? `gives ${statusOf(seen)}, not ${recorded}\n${outputExcerpt(seen)}`}`.trim(),
        )
    }
    return observed
  }

  /** What it gives here and now. While that is what was recorded, one run is enough. */
  async expectations(): Promise<Expectation[]> {
    const { cases } = this.baseline
    if (compare(cases, await this.run()).every(({ failure }) => failure === undefined)) return cases
    try {
      const learnt = await recordRepeatedly((turn) => this.run(turn), this.#since)
      refuseMostlyMasked(learnt.cases, learnt.recordings[0] ?? [])
      return learnt.cases
    } catch (error) {
      throw error instanceof InputError ? broken(this.name, error.message) : error
    }
  }
}
