import { posix } from 'node:path'
import { isWithin } from '../../support/index.js'
import type { Step } from '../chain.js'
import { readPathKind } from '../files.js'
import type { LineReporter, PlanProblems } from '../problems.js'
import { testFileName } from './kinds/tests.js'
import type { SealedFolder } from './sealed-folder.js'
import { testChecksOf, testFilesOf } from './step-checks.js'

/** Warns of files in the checks folder that belong to no step. */
export function warnOfStrayFiles(steps: Step[], folder: SealedFolder, report: LineReporter): void {
  const used = steps.flatMap((step) => step.files.map(({ from }) => from))
  for (const stray of folder.strays) {
    if (used.some((file) => isWithin(file, stray))) continue
    report.warn(`The folder ${stray} matches no step, so its files are never used. Name it after a step's id.`)
  }
  for (const file of folder.files) {
    if (posix.dirname(file) !== folder.path || !testFileName.test(file) || used.includes(file)) continue
    report.warn(`No check names ${file}. Move it into its step's folder, and name it in that step's check.`)
  }
}

/** Warns of test files in a step's folder that no check runs. */
export function warnOfUnrunTests(steps: Step[], folder: SealedFolder, root: string, problems: PlanProblems): void {
  const checks = steps.flatMap((step) => step.checks)
  const named = new Set(steps.flatMap(testFilesOf))
  const words = checks.flatMap((check) => (check.kind === 'command' ? check.command.split(/[\s"'=;:]+/) : []))
  const paths = words.map((word) => posix.join(word, '.'))
  for (const step of steps) {
    const report = problems.at(step.line ?? 1)
    for (const { from, to } of folder.byStep.get(step.id) ?? []) {
      const isRun = paths.some((path) => isWithin(to, path) || isWithin(from, path))
      if (!testFileName.test(to) || named.has(to) || isRun || readPathKind(root, to)) continue
      report.warn(`No check names ${from}, so it cannot verify step ${step.id}. Add ${to} to the step's check.`)
    }
  }
}

export function warnOfSharedFiles(steps: Step[], problems: PlanProblems): void {
  const owners = new Map<string, string>()
  for (const step of steps) {
    const shared = new Map<string, string[]>()
    for (const check of testChecksOf(step)) {
      if (check.only) continue
      // Each version of a file has its own source, and its own tests.
      for (const { from, to } of step.files.filter((file) => check.files.includes(file.to))) {
        const owner = owners.get(from) ?? step.id
        owners.set(from, owner)
        if (owner !== step.id && !check.keeps) shared.set(owner, [...(shared.get(owner) ?? []), to])
      }
    }
    for (const [owner, [file, ...more]] of shared) {
      const what = more.length > 0 ? `${file} and ${more.length} more` : file
      const report = problems.at(step.line ?? 1)
      report.warn(
        `Steps ${owner} and ${step.id} both name ${what}, so all the tests there belong to step ${owner}. Split the tests into files, or pick them with file::name.`,
      )
    }
  }
}
