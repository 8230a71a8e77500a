import { existsSync, lstatSync, rmSync } from 'node:fs'
import { join, posix } from 'node:path'
import type { Exit } from '../../sandbox/index.js'
import { groupBy, inputLimits, isRealFolder, megabytes, memoize, readAtMost } from '../../support/index.js'
import {
  joinReports,
  numberRepeats,
  type Report,
  type ReportProblem,
  readReport,
  type TestResult,
  unreadable,
} from '../../test-results/index.js'
import { expandGlob, isOutside, joinPath } from '../files/paths.js'
import type { ExecContext, TestSelection } from '../runner.js'
import { hasTestName } from '../surface/surfaces.js'
import { commandProblem, hasFailure, normaliseOutput, testInFolder } from './reports.js'

/** Where a suite's command writes its reports. `glob` is relative to `dir`, and may name a folder. */
interface ReportPlace {
  repoRoot: string
  dir: string
  glob: string
}

const notInReport =
  'The report names no test from this file. The command must run it, and the report give its path or class.'

/** Deletes what could be mistaken for the next run's reports. A symlink is removed, never followed. */
export function clearReports(place: ReportPlace): void {
  for (const path of listReports(place)) rmSync(join(place.repoRoot, path), { force: true })
}

function listReports({ repoRoot, dir, glob }: ReportPlace): string[] {
  const isFolder = (path: string) => isRealFolder(join(repoRoot, path))
  const named = joinPath(dir, glob)
  const paths = expandGlob(repoRoot, named)
  const namesFolder = paths.length === 1 && paths[0] === named && isFolder(named)
  const found = namesFolder ? expandGlob(repoRoot, joinPath(named, '**/*.{xml,tap,json,trx}')) : paths
  return found.filter((path) => !isFolder(path))
}

export function readReportAt(path: string): Report {
  const bytes = readAtMost(path, inputLimits.reportBytes)
  return bytes ? readReport(bytes) : unreadable(`it is larger than ${megabytes(inputLimits.reportBytes)}`)
}

/** Reads the reports that a command left, as one. */
export function readReports(place: ReportPlace, context: ExecContext, exit: Exit, selection: TestSelection): Report {
  const { all, files } = selection
  const paths = listReports(place).filter((path) => lstatSync(join(place.repoRoot, path)).isFile())
  const reports = paths.map((path) => readReportAt(join(place.repoRoot, path)))
  const tests = numberRepeats(withFiles(joinReports(reports).tests, place)).map((test) =>
    test.message ? { ...test, message: normaliseOutput(test.message, context) } : test,
  )
  // Runners that write a report for each class write empty ones too.
  const anyRan = tests.some(({ outcome }) => outcome !== 'skipped')
  const problems: ReportProblem[] = reports.flatMap((report, at) =>
    report.problems
      .filter(({ message }) => !(anyRan && message.startsWith('no test cases')))
      .map(({ file, message }) => ({
        ...(file && { file: findInRepository(file, place) }),
        message: normaliseOutput(`${paths[at]}: ${message}`, context),
      })),
  )
  const fail = (message: string) => problems.push(commandProblem(message, exit, context))
  if (paths.length === 0) fail(`The test command wrote no report at ${joinPath(place.dir, place.glob)}.`)
  else if (exit.code !== 0 && !hasFailure({ tests, problems: [] }))
    fail(`The test command exited with ${exit.code}, though no test failed.`)
  const unreported = files.filter((file) => !tests.some((test) => test.file === file))
  problems.push(...unreported.map((file) => ({ file, message: notInReport })))
  return { tests: tests.filter(({ file }) => all || file === undefined || files.includes(file)), problems }
}

/** Gives each test its file's path in the repository, from the path or the class that the report names. */
function withFiles(tests: TestResult[], place: ReportPlace): TestResult[] {
  const needsSearch = tests.some(({ file }) => file === undefined)
  const files = needsSearch ? expandGlob(place.repoRoot, joinPath(place.dir, '**')) : []
  const byStem = groupBy(
    files.filter((file) => hasTestName(file)),
    (file) => posix.basename(file).replace(/\.\w+$/, ''),
  )
  const pathOf = memoize((file: string) => findInRepository(file, place))
  return tests.map((test) => {
    const file = test.file === undefined ? fileOfClass(test.id, byStem) : undefined
    return { ...testInFolder(place.dir, test, pathOf), ...(file && { file }) }
  })
}

/** The file that is named after a word of the id. Of several, the one whose folders the id names most. */
function fileOfClass(id: string, byStem: Map<string, string[]>): string | undefined {
  const names = id.split(' > ').flatMap((part) => (part.includes(' ') ? [] : part.split(/\W+/)))
  const candidates = [...new Set(names)].flatMap((name) => byStem.get(name) ?? [])
  const score = (file: string) => file.split('/').filter((folder) => names.includes(folder)).length
  const [best, next] = candidates.sort((a, b) => score(b) - score(a))
  return best !== undefined && (next === undefined || score(best) > score(next)) ? best : undefined
}

function findInRepository(file: string, { repoRoot, dir }: ReportPlace): string {
  if (file.startsWith('/')) return isOutside(posix.relative(repoRoot, file)) ? file : posix.relative(repoRoot, file)
  const isFromRoot = !existsSync(join(repoRoot, dir, file)) && existsSync(join(repoRoot, file))
  return isFromRoot ? file : joinPath(dir, file)
}
