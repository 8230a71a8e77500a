import { z } from 'zod'
import { finding } from './findings.js'

const texts = z.array(z.string())

/** Test ids by file. Tests whose report names no file stand under `''`. */
const testIds = z.record(z.string(), texts)
export type TestIds = z.infer<typeof testIds>

/** What a failure belongs to when it belongs to no step. */
export const suiteOwner = 'suite'

/** The message of a test whose file did not load. */
export const notRun = 'did not run'

const failure = z.object({
  /** Empty when the check names no tests. */
  test: z.string(),
  /** The id of the step that the test belongs to, or `suite`. */
  step: z.string(),
  message: z.string(),
  /** Set when it already failed on the tree that the step started from, under an earlier step that was carried on. */
  inherited: z.boolean().optional(),
})
export type Failure = z.infer<typeof failure>

/** What the checks found on one snapshot. It passes when it has no failures. */
export const verdict = z.object({
  failures: z.array(failure),
  /** Checks that failed on the tree that the step started from, and pass now. */
  proof: texts,
  /** The step's own tests, which later steps must keep passing. */
  tests: testIds,
  /** Changes to the suite, which hold once the step is kept. */
  joined: testIds,
  retired: texts,
  /** Paths of the test surface at which the agent's version becomes the frozen one. */
  adopted: texts,
  /** Set when the step passes only because of edits to the test surface, which a person must approve. */
  needsApproval: z.object({ paths: texts, diff: z.string(), failures: z.array(failure) }).optional(),
  /** Existing files of the test surface that the agent changed or removed. */
  editedTests: texts,
  /** Failures that were excused. */
  flaky: texts,
  notes: texts,
  /** Scores from 0 to 1, for checks that give them. A `rewardOf` short of 1 is also a failure. */
  rewards: z.record(z.string(), z.number()).optional(),
  /** Set when the rewards are below a task's `min_reward`, so that no later step is run. */
  endsChain: z.boolean().optional(),
  findings: z.array(finding).optional(),
  /** Files that checks handed back for their later gradings: for each check, the store's entries by name. */
  sealed: z.record(z.string(), z.record(z.string(), z.string())).optional(),
})
export type Verdict = z.infer<typeof verdict>

/** The one score that some rewards come to: that named `reward`, or else their mean. */
export function rewardOf(rewards: Record<string, number>): number {
  const all = Object.values(rewards)
  return rewards.reward ?? all.reduce((sum, reward) => sum + reward, 0) / all.length
}

/** How a step's own checks fare on a tree that does not hold its work yet. */
export const probe = z.object({
  passed: testIds,
  failed: testIds,
  skipped: testIds,
  /** Test files that did not run to their end. */
  broken: texts,
  /** The positions, among the step's checks, of those that are not tests and failed. */
  failedChecks: z.array(z.number()),
  /** The cases of those checks that passed all the same. */
  passedCases: texts.optional(),
})
export type Probe = z.infer<typeof probe>

/** The state of the suite on the start tree. */
export const survey = z.object({
  suites: texts,
  passed: testIds,
  failed: testIds,
  skipped: testIds,
  problems: z.array(z.object({ file: z.string().optional(), message: z.string() })),
  /** The committed versions of sealed test files in which some tests passed. */
  held: z.record(z.string(), z.string()),
  /** The longest that any one check or suite took. */
  slowestMs: z.number(),
})
export type Survey = z.infer<typeof survey>
