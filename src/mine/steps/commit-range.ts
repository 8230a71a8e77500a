import type { Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import type { SourceIndex } from '../code/source-index.js'
import type { MineContext } from '../context.js'
import type { MiningEnvironment } from '../environment/choose.js'
import type { Commit } from '../history/commits.js'
import type { HistoryTrees } from '../history/trees.js'

/** A part of the history that runs under one runner and one environment. */
export interface CommitRange extends MiningEnvironment {
  context: MineContext
  sourceIndex: SourceIndex
  /** Oldest first. */
  commits: Commit[]
}

/** The commits since the previous step, and the tests that they make pass. */
export interface StepSpan {
  base: Commit
  end: Commit
  failToPass: TestRef[]
  /** Tests that cannot be relied on at this step, each with the reason. */
  unreliable: Map<string, string>
  /** Tests that only failed to load beforehand, because of something else in their file. */
  hidden: number
}

/** Why a commit closes no step. `kind` is a row of the funnel. */
export interface DropReason {
  kind: string
  detail?: string
  /** Set when its tests may be met by a later commit that changes only the source. */
  awaitsSource?: boolean
  /** Tests that trying it showed to be unreliable, each with the reason. */
  unreliable?: Map<string, string>
}

/** The files that hold some tests, as a wish to run no more than those. */
export function filesHolding(tests: TestRef[]): string[] | undefined {
  return tests.some(({ file }) => file === '') ? undefined : [...new Set(tests.map(({ file }) => file))]
}

/** The trees before and after a span. */
export function readEnds(trees: HistoryTrees, { base, end }: StepSpan): Promise<[Files, Files]> {
  return Promise.all([trees.of(base), trees.of(end)])
}
