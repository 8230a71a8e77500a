import { existsSync, lstatSync, rmSync } from 'node:fs'
import { join, posix } from 'node:path'
import type { Exit } from '../../sandbox/index.js'
import { inputLimits, megabytes, memoize, readAtMost } from '../../support/index.js'
import {
  numberRepeats,
  type Report,
  type ReportProblem,
  readReport,
  type TestResult,
  testId,
  unreadable,
} from '../../test-results/index.js'
import { hasFailure } from '../common/finish-report.js'
import { expandGlob, isOutside, joinPath } from '../files/paths.js'
import type { ExecContext, TestSelection } from '../runner.js'
import { endOfOutput, normaliseOutput } from './subfolder.js'

interface Source {
  dir: string
  report: string
  isTestName(file: string): boolean
}

/** Deletes what could be mistaken for the next run's reports. A symlink is removed, never followed. */
export function clearReports(top: string, dir: string, report: string): void {
  for (const path of reportPaths(top, dir, report)) rmSync(join(top, path), { force: true })
}

function reportPaths(top: string, dir: string, report: string): string[] {
  const isFolder = (path: string) => lstatSync(join(top, path)).isDirectory()
  const paths = expandGlob(top, joinPath(dir, report))
  const inFolder = paths.length === 1 && paths[0] === joinPath(dir, report) && paths.every(isFolder)
  return (inFolder ? expandGlob(top, joinPath(dir, report, '**/*.{xml,tap,json,trx}')) : paths).filter(
    (path) => !isFolder(path),
  )
}

function readReportAt(path: string): Report {
  const bytes = readAtMost(path, inputLimits.reportBytes)
  return bytes ? readReport(bytes) : unreadable(`it is larger than ${megabytes(inputLimits.reportBytes)}`)
}

/** Reads the reports that a command left, as one. */
export function readReports(source: Source, site: ExecContext, exit: Exit, { all, files }: TestSelection): Report {
  const top = site.repoRoot ?? site.root
  const paths = reportPaths(top, source.dir, source.report).filter((path) => lstatSync(join(top, path)).isFile())
  const reports = paths.map((path) => readReportAt(join(top, path)))
  const place = placer(source, top)
  const tests = numberRepeats(reports.flatMap((report) => report.tests).map(place)).map((test) =>
    test.message ? { ...test, message: normaliseOutput(test.message, site) } : test,
  )
  // Runners that write a report for each class write empty ones too.
  const anyRan = tests.some(({ outcome }) => outcome !== 'skipped')
  const problems: ReportProblem[] = reports.flatMap((report, at) =>
    report.problems
      .filter(({ message }) => !(anyRan && message.startsWith('no test cases')))
      .map(({ file, message }) => ({
        ...(file && { file: inRepository(file, source.dir, top) }),
        message: normaliseOutput(`${paths[at]}: ${message}`, site),
      })),
  )
  const fail = (message: string) => problems.push({ message: `${message}\n${endOfOutput(exit, site)}`.trim() })
  if (paths.length === 0) fail(`The test command wrote no report at ${joinPath(source.dir, source.report)}.`)
  else if (exit.code !== 0 && !hasFailure({ tests, problems: [] }))
    fail(`The test command exited with ${exit.code}, though no test failed.`)
  for (const file of files.filter((selected) => !tests.some((test) => test.file === selected))) {
    problems.push({
      file,
      message:
        'The report names no test from this file. The command must run it, and the report give its path or class.',
    })
  }
  return { tests: tests.filter(({ file }) => all || file === undefined || files.includes(file)), problems }
}

/** Gives a test its file's path in the repository, from the path or the class that the report names. */
function placer({ dir, isTestName }: Source, top: string): (test: TestResult) => TestResult {
  let byStem: Map<string, string[]> | undefined
  const index = () => {
    const stems = new Map<string, string[]>()
    for (const file of expandGlob(top, joinPath(dir, '**')).filter(isTestName)) {
      const stem = posix.basename(file).replace(/\.\w+$/, '')
      stems.set(stem, [...(stems.get(stem) ?? []), file])
    }
    return stems
  }
  const pathOf = memoize((file) => inRepository(file, dir, top))
  return (test) => {
    if (test.file !== undefined) {
      const file = pathOf(test.file)
      return {
        ...test,
        file,
        id: test.id.startsWith(test.file) ? file + test.id.slice(test.file.length) : testId(dir, test.id),
      }
    }
    byStem ??= index()
    const names = test.id
      .split(' > ')
      .filter((part) => !part.includes(' '))
      .flatMap((part) => part.split(/\W+/))
    const candidates = [...new Set(names)].flatMap((name) => byStem?.get(name) ?? [])
    const score = (file: string) => file.split('/').filter((folder) => names.includes(folder)).length
    const [best, next] = candidates.sort((a, b) => score(b) - score(a))
    const isClear = best !== undefined && (next === undefined || score(best) > score(next))
    return { ...test, id: testId(dir, test.id), ...(isClear && { file: best }) }
  }
}

function inRepository(file: string, dir: string, top: string): string {
  if (file.startsWith('/')) return isOutside(posix.relative(top, file)) ? file : posix.relative(top, file)
  const isFromTop = !existsSync(join(top, dir, file)) && existsSync(join(top, file))
  return isFromTop ? file : joinPath(dir, file)
}
