import { availableParallelism } from 'node:os'
import type { Grader } from '../grading/assignment.js'
import type { Files } from '../store/files.js'
import { count } from '../support/text.js'
import { openCache } from './cache.js'
import { type Calibration, calibrate } from './calibrate.js'
import { type Change, readChange } from './change.js'
import { Experiment } from './experiment.js'
import { type History, isNew, readHistory, resultOnBase } from './history.js'
import { labelTests } from './label.js'
import { lossesOf } from './losses.js'
import { Matrix } from './matrix.js'
import { type Audit, type AuditedTest, auditedTest, triedMutants, unprotectedLines } from './result.js'
import { groupsOf } from './rounds/round.js'
import type { Setting } from './setting.js'
import { readSpecimen, type Specimen } from './specimen.js'
import type { Test } from './trace.js'

export interface AuditOptions {
  /** The time budget. */
  timeoutMs?: number
  jobs?: number
  /** Whether to reuse, and keep, the results of mutants. */
  cache?: boolean
}

/** Judges, by experiment, the tests that `files` has added or changed since `base`. */
export async function auditTrees(
  grader: Grader,
  base: Files,
  files: Files,
  options: AuditOptions = {},
): Promise<Audit> {
  const { timeoutMs = 5 * 60_000, cache = true } = options
  // Tests that share a database cannot run side by side.
  const jobs = Object.keys(grader.chain.settings.services).length > 0 ? 1 : (options.jobs ?? availableParallelism())
  const began = Date.now()
  grader.host.doing('reading the change')
  const change = await readChange(grader, base, files)
  const setting: Setting = { grader, change, jobs, began, budgetMs: timeoutMs }
  const specimen = await readSpecimen(change)
  const history = await readHistory(setting, specimen)
  const calibration = await calibrate(setting, specimen)
  const { lab, unviable } = calibration
  const tests = withoutGroups(calibration.tests)
  for (const test of tests) test.isNew = change.touched.includes(test.file) && isNew(history, test, tests)

  const matrix = new Matrix(tests, specimen.mutants)
  const judge = () => labelTests(matrix, (test) => resultOnBase(history, test))
  const stored = cache ? await openCache(setting, matrix) : undefined
  const isTried = await new Experiment(setting, lab, matrix, judge).run().finally(() => stored?.save())

  const tried = triedMutants(matrix, unviable)
  const unrun = unrunTests(change, specimen, history, calibration)
  const audited = [...judge()].map(([test, judgement]) =>
    auditedTest(test, judgement, matrix, resultOnBase(history, test)),
  )
  const silent = [...calibration.untraced, ...unrun.map(({ file }) => file)]
  const isTraced = silent.every((file) => calibration.problems.has(file) || !change.suiteOf(file))
  const isComplete = isTried && isTraced
  return {
    tests: [...audited, ...unrun],
    // A test that there was no time for may protect any line.
    unprotected: isTraced ? unprotectedLines(tried) : [],
    losses: lossesOf(history, calibration, specimen),
    mutants: [...tried.values()],
    notes: notesOf(change, specimen, calibration, {
      isComplete,
      isBlind: isTraced && silent.length > 0,
      reused: stored?.reused ?? 0,
    }),
    isComplete,
  }
}

/** node:test reports a test that only holds other tests as one more. */
function withoutGroups(tests: Test[]): Test[] {
  const groups = new Set(tests.flatMap(({ file, name }) => groupsOf(name).map((group) => `${file} ${group}`)))
  return tests.filter(
    ({ file, name, definition }) => !groups.has(`${file} ${name}`) || definition?.assertions.length !== 0,
  )
}

/** The new tests of files that gave no result, known by their syntax alone. */
function unrunTests(
  { touched, suiteOf }: Change,
  { testFiles }: Specimen,
  history: History,
  { tests, problems }: Calibration,
): AuditedTest[] {
  return touched
    .filter((file) => !tests.some((test) => test.file === file))
    .flatMap((file) => {
      const problem = problems.get(file)
      const unloaded = problem ? 'Its file does not load.' : 'Its file gave no result in the time allowed.'
      const reason = suiteOf(file)
        ? unloaded
        : 'Its runner is not one that can be audited: node:test, Vitest, Jest, Mocha or pytest.'
      const facts = problem ? [{ name: 'Failure', text: problem, isCode: true }] : []
      const evidence = [reason, problem ?? []].flat().join('\n')
      const written = testFiles.get(file)?.definitions ?? []
      const fresh = written.filter(({ code }) => !history.definitions.get(file)?.some((old) => old.code === code))
      return fresh.map(
        ({ title, line }): AuditedTest => ({ file, name: title, line, label: 'unknown', evidence, reason, facts }),
      )
    })
}

function notesOf(
  change: Change,
  specimen: Specimen,
  { unviable, untraced, problems }: Calibration,
  run: { isComplete: boolean; isBlind: boolean; reused: number },
): string[] {
  const listed = (files: string[]) =>
    `${files.slice(0, 3).join(', ')}${files.length > 3 ? ` and ${files.length - 3} more` : ''}`
  const unread = specimen.sources.filter(({ isReadable }) => !isReadable).map(({ file }) => file)
  const hasTests = change.now.files.some(change.isTest) || change.foreign.length > 0
  return [
    !hasTests && 'This project has no JavaScript, TypeScript or Python tests.',
    !run.isComplete && 'The time ran out. Give a longer --timeout, or run it again to go on from here.',
    ...[...problems].map(([file, message]) => `${file} does not load: ${message.split('\n')[0]}`),
    change.foreign.length > 0 && `Tests in other languages are not audited: ${listed(change.foreign)}.`,
    untraced.length > 0 && `Existing tests that gave no result were not compared: ${listed(untraced)}.`,
    run.isBlind && 'A line may be listed as unprotected because its tests could not be run.',
    unviable.size > 0 &&
      `Left out ${count(unviable.size, 'mutant')} with which the code does not compile or run as before.`,
    unread.length > 0 && `Not mutated, since the parser could not read it: ${listed(unread)}.`,
    specimen.beyond.length > 0 && `Not mutated, since the tests load too much code: ${listed(specimen.beyond)}.`,
    run.reused > 0 && `Reused ${count(run.reused, 'result')} of an earlier audit.`,
  ].filter((note) => note !== false)
}
