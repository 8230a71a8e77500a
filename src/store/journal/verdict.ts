import { z } from 'zod'
import { someOf } from '../../support/index.js'
import { findingSchema } from './findings.js'

const texts = z.array(z.string())

/** For each command that fails, how many lines of each shape it prints. A shape is a hash. */
const knownErrors = z.record(z.string(), z.record(z.string(), z.number()))
export type KnownErrors = z.infer<typeof knownErrors>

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

/** The kinds of edit that a person is asked to approve, in the order in which they are shown. */
export const editKinds = ['expectation', 'parameters', 'deleted', 'skipped', 'install', 'other'] as const
export type EditKind = (typeof editKinds)[number]

const editKindNames: Record<EditKind, string> = {
  expectation: 'Changed expectations',
  parameters: 'Changed parameters',
  deleted: 'Deleted tests',
  skipped: 'Skipped tests',
  install: 'Install scripts',
  other: 'Other edits to helpers, scripts or settings',
}

/** The heading under which edits of one kind are shown. */
export function nameOfEditKind(kind: EditKind): string {
  return editKindNames[kind]
}

const editToApprove = z.object({
  kind: z.enum(editKinds),
  /** Empty for tests whose report names no file. */
  path: z.string(),
  /** The names of the tests concerned, without the path. */
  tests: texts,
  /** Hunks, with no file header. Empty if no test file changed, as when tests are generated from the product's data. */
  diff: z.string(),
})
/** One step's edits of one kind to one file. */
export type EditToApprove = z.infer<typeof editToApprove>

const rename = z.object({ from: z.string(), to: z.string() })
export type Rename = z.infer<typeof rename>

const pin = z.object({ tree: z.string(), paths: texts, tests: testIds })

/** What the checks found on one snapshot. It passes when it has no failures. */
export const verdictSchema = z.object({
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
  /** The tree that they are taken from, if not the step's: that one, without the unapproved edits of earlier steps. */
  adoptedFrom: z.string().optional(),
  /** Modules of the product that the step renamed, and their folders. The imports of older tests follow them. */
  renames: z.array(rename).optional(),
  /** How the step changes the tests that pass as they are delivered, the new files that its tests write to, and any tests that it found red. */
  suite: z.object({ added: testIds, removed: texts, rewritten: texts.optional(), red: testIds.optional() }).optional(),
  /** The linters of the test command that pass as the step is delivered, and did not on the start tree. */
  linters: texts.optional(),
  /** The `always` commands that failed on the start tree, and still do. */
  redAlways: knownErrors.optional(),
  /** Tests that go on running as `tree` has them, because the step changed `paths` without anyone's approval. */
  pinned: pin.optional(),
  /** Files of the test surface that have moved as they were. A helper stays at its old path too. */
  moves: z
    .array(z.object({ from: z.string(), to: z.string(), was: z.string(), entry: z.string(), holdsTests: z.boolean() }))
    .optional(),
  /** Set when a person approves edits to the tests. The earlier versions then give way to `pins`. */
  unpins: z.boolean().optional(),
  /** The earlier versions that go on guarding after that approval, with the approved edits made to them. */
  pins: z.array(pin).optional(),
  /** The store's entries for the sealed files that the branch has and the step's tree has not. */
  delivers: z.record(z.string(), z.string()).optional(),
  /** Those of them that take the place of the agent's own edit. */
  overwritten: texts.optional(),
  /** Set when the step passes only because of edits to its tests, scripts or settings. */
  needsApproval: z
    .object({
      paths: texts,
      diff: z.string(),
      failures: z.array(failure),
      /** The same edits by kind, in the order of `editKinds`. Older journals lack them. */
      changes: z.array(editToApprove).optional(),
    })
    .optional(),
  /** Why a person must decide on a step that has no failures. */
  needsPerson: z.string().optional(),
  /** Existing files of the test surface in which the agent did more than add tests. */
  editedTests: texts,
  /** Failures that were excused. */
  flaky: texts,
  notes: texts,
  /** Scores from 0 to 1, for checks that give them. A `rewardOf` short of 1 is also a failure. */
  rewards: z.record(z.string(), z.number()).optional(),
  /** Set when the rewards are below a task's `min_reward`, so that no later step is run. */
  endsChain: z.boolean().optional(),
  findings: z.array(findingSchema).optional(),
  /** Files that checks handed back for their later gradings: for each check, the store's entries by name. */
  sealed: z.record(z.string(), z.record(z.string(), z.string())).optional(),
})
export type Verdict = z.infer<typeof verdictSchema>

/**
 * What a verdict asks a person to accept: each edit, each failure without those edits, and any other reason to ask. An
 * approval covers just these. Line numbers and context move when work is reapplied, so they are no part of an edit.
 */
export function itemsToApprove({
  needsApproval,
  needsPerson,
}: Pick<Verdict, 'needsApproval' | 'needsPerson'>): string[] {
  // The whole diff may have been cut short. A verdict of an older release has nothing else.
  const diffs =
    needsApproval?.changes?.map(({ path, tests, diff }) => `diff ${path} ${tests.join()}\n${diff}`) ??
    needsApproval?.diff.split(/^(?=diff --git )/m)
  const edits = (diffs ?? []).map((diff) =>
    (diff.match(/^Binary files/m.test(diff) ? /^[^@ ].*/gm : /^(diff |new |old |[+-]).*/gm) ?? []).join('\n'),
  )
  // Which tests go down with a file that does not load, and which files with a Go package, depends on the steps below.
  const failures =
    needsApproval?.failures.filter(({ test, message }) => message !== notRun && !test.endsWith('_test.go')) ?? []
  const reasons = needsPerson ? [needsPerson.replace(/(?<=\S):\d+(?= )/g, '')] : []
  return [...edits, ...failures.map(({ test }) => test), ...reasons]
}

/** Why a person's approval is needed, as a sentence. */
export function describeApproval({ paths, failures }: { paths: string[]; failures: Failure[] }): string {
  const tests = someOf([...new Set(failures.map(({ test }) => test))], 3)
  if (paths.length === 0) return `These tests no longer exist: ${tests}`
  return `It passes only with the agent's edits to ${someOf(paths, 3)}. Without them these fail or are gone: ${tests}`
}

/** What a verdict comes to once no person has anything left to decide. */
export function statusOf({ failures, proof }: Verdict, isApproved = false): 'failed' | 'verified' | 'no-regressions' {
  if (failures.length > 0) return 'failed'
  return proof.length > 0 || isApproved ? 'verified' : 'no-regressions'
}

/** The one score that some rewards come to: that named `reward`, or else their mean. */
export function rewardOf(rewards: Record<string, number>): number {
  const all = Object.values(rewards)
  return rewards.reward ?? all.reduce((sum, reward) => sum + reward, 0) / all.length
}

/** How a step's own checks fare on a tree that does not hold its work yet. The journal calls this `probe`. */
export const preStepResultsSchema = z.object({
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
export type PreStepResults = z.infer<typeof preStepResultsSchema>

/** The results of the suite on the start tree. The journal calls them `survey`. */
export const startResultsSchema = z.object({
  suites: texts,
  passed: testIds,
  failed: testIds,
  skipped: testIds,
  problems: z.array(z.object({ file: z.string().optional(), message: z.string() })),
  /** The committed versions of sealed test files in which some tests passed. */
  held: z.record(z.string(), z.string()),
  /** Files of the test surface that the build or the suite writes to. */
  rewritten: texts.optional(),
  /** What the test command runs beside the runner, and which passes. */
  parts: texts.optional(),
  /** The `always` commands that fail. */
  redAlways: knownErrors.optional(),
  /** The end-to-end suites of which no test passed, and which are therefore not run again. */
  leftOut: z.array(z.object({ suite: z.string(), reason: z.string() })).optional(),
  /** Set when the project has tests and none passes: what the first of them says. */
  whyDead: z.string().optional(),
  /** Set when tests are red only because the graded tree lacks something. The run then halts once, with this message. */
  halt: z.object({ message: z.string() }).optional(),
  /** The longest that any one check or suite took. */
  slowestMs: z.number(),
})
export type StartResults = z.infer<typeof startResultsSchema>
