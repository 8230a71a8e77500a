import { availableParallelism } from 'node:os'
import type { GradingContext } from '../grading/index.js'
import type { Files } from '../store/index.js'
import { count } from '../support/index.js'
import { type BaseTests, isNew, readHistory, resultOnBase } from './change/base-tests.js'
import { type AuditedChange, isTypeTest, readChange } from './change/change.js'
import { type ParsedProject, readSpecimen } from './change/parsed-project.js'
import type { AuditContext } from './context.js'
import { type Calibration, calibrate } from './mutation/dry-run.js'
import { inquire, type MutationRun } from './mutation/mutation-run.js'
import type { TracedTest } from './mutation/trace.js'
import {
  type Audit,
  type AuditedTest,
  auditedTest,
  idOf,
  triedMutants,
  unprotectedLines,
} from './results/audit-result.js'
import { labelTests } from './results/label.js'
import { lossesOf } from './results/losses.js'

export interface AuditOptions {
  /** The time budget. */
  timeoutMs?: number
  jobs?: number
  /** Whether to reuse, and keep, the results of mutants. */
  cache?: boolean
}

/** Judges, by experiment, the tests that `files` has added or changed since `base`. */
export async function auditTrees(
  grader: GradingContext,
  base: Files,
  files: Files,
  options: AuditOptions = {},
): Promise<Audit> {
  const { timeoutMs = 5 * 60_000, cache = true } = options
  // Tests that share a database cannot run side by side.
  const jobs = Object.keys(grader.chain.settings.services).length > 0 ? 1 : (options.jobs ?? availableParallelism())
  const began = Date.now()
  grader.runtime.onActivity('reading the change')
  const change = await readChange(grader, base, files)
  const setting: AuditContext = { grader, change, jobs, began, budgetMs: timeoutMs }
  const specimen = await readSpecimen(change)
  const history = await readHistory(setting, specimen)
  const calibration = await calibrate(setting, specimen)
  const { tests } = calibration
  for (const test of tests) test.isNew = change.touched.includes(test.file) && isNew(history, test, tests)

  const onBase = (test: TracedTest) => resultOnBase(history, test)
  const inquiry = await inquire({ setting, specimen, calibration, onBase, cache })
  const { matrix, problems, untraced } = inquiry

  const tried = triedMutants(matrix, calibration.unviable)
  const unrun = unrunTests(change, specimen, history, calibration)
  const audited = [...labelTests(matrix, onBase)].map(([test, judgement]) =>
    auditedTest(test, judgement, matrix, onBase(test)),
  )
  const silent = [...untraced, ...unrun.map(({ file }) => file)].filter((file) => !isTypeTest(file))
  const isTraced = silent.every((file) => problems.has(file) || !change.suiteOf(file))
  const isComplete = inquiry.isTried && isTraced
  return {
    tests: [...audited, ...unrun],
    // A test that there was no time for may protect any line.
    unprotected: isTraced ? unprotectedLines(tried) : [],
    losses: lossesOf(history, calibration, specimen),
    mutants: [...tried.values()],
    notes: notesOf(change, specimen, inquiry, calibration, {
      isComplete,
      isBlind: isTraced && silent.length > 0,
      unrunOnBase: [...history.earlier.problems.keys()].filter((file) => history.definitions.get(file)?.length),
    }),
    isComplete,
  }
}

/** The new tests of files that gave no result, known by their syntax alone. */
function unrunTests(
  { touched, suiteOf }: AuditedChange,
  { testFiles }: ParsedProject,
  history: BaseTests,
  { tests, problems }: Calibration,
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
      const fresh = written.filter(({ code }) => !history.definitions.get(file)?.some((old) => old.code === code))
      // Tests that a helper makes have no syntax to go by, and must not drop out of the count for that.
      const named = problem && written.length === 0 ? [{ title: file, line: undefined }] : fresh
      return named.map(
        ({ title, line }): AuditedTest => ({ file, name: title, line, label: 'unknown', evidence, reason, facts }),
      )
    })
}

function notesOf(
  change: AuditedChange,
  specimen: ParsedProject,
  { matrix, untraced, problems, reused }: MutationRun,
  { unviable }: Calibration,
  run: { isComplete: boolean; isBlind: boolean; unrunOnBase: string[] },
): string[] {
  const listed = (files: string[]) =>
    `${files.slice(0, 3).join(', ')}${files.length > 3 ? ` and ${files.length - 3} more` : ''}`
  const unread = specimen.sources.filter(({ isReadable }) => !isReadable).map(({ file }) => file)
  const red = matrix.tests.filter(({ isNew, trouble }) => !isNew && trouble?.kind === 'red')
  const hasTests = change.now.files.some(change.isTest) || change.foreign.length > 0
  return [
    !hasTests && 'This project has no JavaScript, TypeScript or Python tests.',
    !run.isComplete && 'The time ran out. Give a longer --timeout, or run it again to go on from here.',
    ...[...problems].map(([file, message]) => `${file} does not load: ${message.split('\n')[0]}`),
    change.foreign.length > 0 && `Tests in other languages are not audited: ${listed(change.foreign)}.`,
    untraced.length > 0 && `Existing tests that gave no result were not compared: ${listed(untraced)}.`,
    red.length > 0 && `Existing tests that fail with nothing mutated were not compared: ${listed(red.map(idOf))}.`,
    run.unrunOnBase.length > 0 &&
      `Deleted, skipped and weakened tests were not looked for in files that gave no result on the base: ${listed(run.unrunOnBase)}.`,
    run.isBlind && 'A line may be listed as unprotected because its tests could not be run.',
    unviable.size > 0 &&
      `Left out ${count(unviable.size, 'mutant')} with which the code does not compile or run as before.`,
    unread.length > 0 && `Not mutated, since the parser could not read it: ${listed(unread)}.`,
    specimen.beyond.length > 0 && `Not mutated, since the tests load too much code: ${listed(specimen.beyond)}.`,
    reused > 0 && `Reused ${count(reused, 'result')} of an earlier audit.`,
  ].filter((note) => note !== false)
}
