import { availableParallelism } from 'node:os'
import type { Files, Finding, TreeId } from '../store/index.js'
import { count, someOf } from '../support/index.js'
import type { TestEnvironment } from '../test-environment/index.js'
import { type BaseTests, isNew, resultOnBase, runBaseTests } from './change/base-tests.js'
import { type AuditedChange, isTypeTest, readChange } from './change/change.js'
import { type ParsedProject, parseProject } from './change/parsed-project.js'
import type { AuditContext } from './context.js'
import { type DryRun, dryRun } from './mutation/dry-run.js'
import { type MutationRun, runMutations } from './mutation/mutation-run.js'
import type { TracedTest } from './mutation/trace.js'
import {
  type Audit,
  type AuditedTest,
  describeMutants,
  describeTest,
  findUnprotectedLines,
  idOf,
} from './results/audit-result.js'
import { listFindings } from './results/findings.js'
import { labelTests } from './results/label.js'
import { findLosses } from './results/losses.js'

export interface AuditOptions {
  /** The time budget. */
  timeoutMs?: number
  jobs?: number
  /** Whether to reuse, and keep, the results of mutants. */
  cache?: boolean
}

/** Judges, by trying mutants, the tests that `files` has added or changed since `base`. */
export async function auditTrees(
  environment: TestEnvironment,
  base: Files,
  files: Files,
  options: AuditOptions = {},
): Promise<Audit> {
  const { timeoutMs = 5 * 60_000, cache = true } = options
  // Tests that share a database cannot run side by side.
  const jobs = Object.keys(environment.settings.services).length > 0 ? 1 : (options.jobs ?? availableParallelism())
  const began = Date.now()
  const show = environment.runtime.onActivity
  show('reading the change')
  const change = await readChange(environment, base, files)
  const context: AuditContext = { environment, change, jobs, began, budgetMs: timeoutMs, show }
  const parsed = await parseProject(change)
  const baseTests = await runBaseTests(context, parsed)
  const dry = await dryRun(context, parsed)
  const { tests } = dry
  for (const test of tests) test.isNew = change.touched.includes(test.file) && isNew(baseTests, test, tests)

  const onBase = (test: TracedTest) => resultOnBase(baseTests, test)
  const mutationRun = await runMutations(context, parsed, dry, { onBase, usesCache: cache })
  const { matrix, problems, untraced } = mutationRun

  const tried = describeMutants(matrix, dry.unviable)
  const unrun = describeUnrunTests(change, parsed, baseTests, dry)
  const audited = [...labelTests(matrix, onBase)].map(([test, decision]) =>
    describeTest(test, decision, matrix, onBase(test)),
  )
  const withoutResult = [...untraced, ...unrun.map(({ file }) => file)].filter((file) => !isTypeTest(file))
  const isTraced = withoutResult.every((file) => problems.has(file) || !change.suiteOf(file))
  const isComplete = mutationRun.isComplete && isTraced
  return {
    tests: [...audited, ...unrun],
    // A test that there was no time for may protect any line.
    unprotected: isTraced ? findUnprotectedLines(tried) : [],
    losses: findLosses(baseTests, dry, parsed),
    mutants: [...tried.values()],
    notes: listNotes(change, parsed, mutationRun, dry, {
      isComplete,
      hasUnrunTests: isTraced && withoutResult.length > 0,
      unrunOnBase: [...baseTests.earlier.problems.keys()].filter((file) => baseTests.definitions.get(file)?.length),
    }),
    isComplete,
  }
}

/** The new tests of files that gave no result, known by their syntax alone. */
function describeUnrunTests(
  { touched, suiteOf }: AuditedChange,
  { testFiles }: ParsedProject,
  baseTests: BaseTests,
  { tests, problems }: DryRun,
): AuditedTest[] {
  return touched
    .filter((file) => !tests.some((test) => test.file === file))
    .flatMap((file) => {
      const problem = problems.get(file)
      const unloaded = problem ? 'Its file does not load.' : 'Its file gave no result in the time allowed.'
      const unsupported = isTypeTest(file)
        ? 'It checks types, which no mutant changes.'
        : 'Its runner is not one that can be audited: node:test, Vitest, Jest, Mocha or pytest.'
      const reason = suiteOf(file) ? unloaded : unsupported
      const facts = problem ? [{ name: 'Failure', text: problem, isCode: true }] : []
      const evidence = [reason, problem ?? []].flat().join('\n')
      const written = testFiles.get(file)?.definitions ?? []
      const fresh = written.filter(({ code }) => !baseTests.definitions.get(file)?.some((old) => old.code === code))
      // Tests that a helper makes have no syntax to go by, and must not drop out of the count for that.
      const named = problem && written.length === 0 ? [{ title: file, line: undefined }] : fresh
      return named.map(
        ({ title, line }): AuditedTest => ({ file, name: title, line, label: 'unknown', evidence, reason, facts }),
      )
    })
}

function listNotes(
  change: AuditedChange,
  parsed: ParsedProject,
  { matrix, untraced, problems, reused }: MutationRun,
  { unviable }: DryRun,
  run: { isComplete: boolean; hasUnrunTests: boolean; unrunOnBase: string[] },
): string[] {
  const listed = (files: string[]) => someOf(files, 3)
  const unread = parsed.sources.filter(({ isReadable }) => !isReadable).map(({ file }) => file)
  const failing = matrix.tests.filter(({ isNew, unusable }) => !isNew && unusable?.kind === 'failing')
  const hasTests = change.now.files.some(change.isTest) || change.foreign.length > 0
  return [
    !hasTests && 'This project has no JavaScript, TypeScript or Python tests.',
    !run.isComplete && 'The time ran out. Give a longer --timeout, or run it again to go on from here.',
    ...[...problems].map(([file, message]) => `${file} does not load: ${message.split('\n')[0]}`),
    change.foreign.length > 0 && `Tests in other languages are not audited: ${listed(change.foreign)}.`,
    untraced.length > 0 && `Existing tests that gave no result were not compared: ${listed(untraced)}.`,
    failing.length > 0 &&
      `Existing tests that fail with nothing mutated were not compared: ${listed(failing.map(idOf))}.`,
    run.unrunOnBase.length > 0 &&
      `Deleted, skipped and weakened tests were not looked for in files that gave no result on the base: ${listed(run.unrunOnBase)}.`,
    run.hasUnrunTests && 'A line may be listed as unprotected because its tests could not be run.',
    unviable.size > 0 &&
      `Left out ${count(unviable.size, 'mutant')} with which the code does not compile or run as before.`,
    unread.length > 0 && `Not mutated, since the parser could not read it: ${listed(unread)}.`,
    parsed.unmutated.length > 0 && `Not mutated, since the tests load too much code: ${listed(parsed.unmutated)}.`,
    reused > 0 && `Reused ${count(reused, 'result')} of an earlier audit.`,
  ].filter((note) => note !== false)
}

const stepBudgetMs = 3 * 60_000

/** Audits the tests that a step's work added to `base`, for a plan that has `audit: true`. */
export async function auditStep(environment: TestEnvironment, base: TreeId, tree: TreeId): Promise<Finding[]> {
  const { store } = environment.runtime
  const options = { timeoutMs: stepBudgetMs }
  const audit = await auditTrees(environment, await store.files(base), await store.files(tree), options)
  // A step is judged by sealed checks that the audit does not run, so a line without a test of the agent's is no news.
  if (audit.tests.length === 0) return listFindings({ ...audit, unprotected: [] })
  const facts = audit.notes.map((text) => ({ name: 'Note', text }))
  const notes: Finding = { source: 'audit', title: 'What the audit left out', label: 'note', weight: 'advice', facts }
  return [...listFindings(audit), ...(facts.length > 0 ? [notes] : [])]
}
