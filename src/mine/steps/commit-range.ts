import type { Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import type { MineContext } from '../context.js'
import type { MiningEnvironment } from '../environment/choose.js'
import type { PathKinds } from '../environment/path-kinds.js'
import type { CachedTestRunner } from '../environment/test-runner.js'
import type { Commit } from '../history/commits.js'
import type { HistoryTrees } from '../history/trees.js'

/** A part of the history whose tests run under one runner, in one environment. */
export interface CommitRange extends MineContext {
  /** Oldest first. */
  commits: Commit[]
  environment: MiningEnvironment
  testRunner: CachedTestRunner
  paths: PathKinds
}

/** The commits that would make one step, and the tests that they make pass. `base` ends the step before. */
export interface StepSpan {
  base: Commit
  end: Commit
  failToPass: TestRef[]
  /** Tests that cannot be relied on at this step, each with the reason. */
  unreliable: Map<string, string>
  /** How many unchanged tests failed beforehand only because their file did not load. */
  hiddenByLoadError: number
}

/** The files that hold these tests. Undefined, which selects the whole suite, if a test's file is unknown. */
export function filesHolding(tests: TestRef[]): string[] | undefined {
  return tests.some(({ file }) => file === '') ? undefined : [...new Set(tests.map(({ file }) => file))]
}

/** The commits inside a span, without its ends. */
export function commitsBetween({ commits }: CommitRange, { base, end }: Pick<StepSpan, 'base' | 'end'>): Commit[] {
  return commits.slice(commits.indexOf(base) + 1, commits.indexOf(end))
}

/** The trees before and after a span. */
export function readEnds(trees: HistoryTrees, { base, end }: Pick<StepSpan, 'base' | 'end'>): Promise<[Files, Files]> {
  return Promise.all([trees.of(base), trees.of(end)])
}
