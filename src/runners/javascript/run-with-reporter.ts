import { cp, mkdtemp, realpath, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { didNotStart } from '../../sandbox/index.js'
import { assetPath } from '../../support/index.js'
import type { Report } from '../../test-results/index.js'
import { inventCanaryName } from '../common/canary.js'
import { finishReport } from '../common/finish-report.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, ProjectFiles, SuiteRun, TestSelection } from '../runner.js'
import { packageScriptPath } from '../suites/subfolder.js'
import { notInstalled } from './install.js'
import { isJavaScriptTestFile } from './javascript-files.js'
import { readEvents } from './reporter-events.js'

/** One start of a runner. */
interface Pass {
  all: boolean
  /** Absolute paths. */
  files: string[]
  /** Whether the runner has already passed over these files once. */
  forced: boolean
  /** Holds the reporters, the job and the report. */
  folder: string
}

interface Driver {
  env: Record<string, string>
  start?: ProjectFiles
  /** Whether the command picks tests by name, which must not apply to selected files. */
  filters: boolean
  prepare(pass: Pass): Prepared | Promise<Prepared>
}

interface Prepared {
  argv: string[]
  /** What the reporters read from job.json. */
  job?: object
}

const naming = { pattern: /\b(?:it|test)\(\s*['"`]([^\n]*?)['"`]\s*,/g, separator: ' ' }

/** Starts the runner once, and again only for selected files that it left out. */
export async function runWithReporter(site: ExecContext, selection: TestSelection, driver: Driver): Promise<SuiteRun> {
  const root = await realpath(site.root)
  const report: Report = { tests: [], problems: [] }
  let pending = [...new Set(selection.files)]
  const models = pending.length > 0 ? pending : (driver.start?.files.filter(isJavaScriptTestFile) ?? [])
  const canary = await inventCanaryName(site, models, naming)
  for (const kind of ['all', 'selected', 'forced']) {
    const all = kind === 'all'
    if (all ? !selection.all : pending.length === 0) continue
    const leftForLater = all && driver.filters ? pending : []
    const files = leftForLater.length > 0 ? [] : pending.map((file) => join(root, file))
    const folder = await realpath(await mkdtemp(join(site.scratch, 'javascript-')))
    const { argv, job } = await driver.prepare({ all, files, forced: kind === 'forced', folder })
    await cp(assetPath('runners/javascript'), folder, { recursive: true })
    await writeFile(join(folder, 'job.json'), JSON.stringify({ all, files, canary, ...job }))

    const exit = await site.exec(argv, { env: { ...driver.env, PATH: packageScriptPath(site, driver.env.PATH) } })
    if (exit.ended === 'timed-out') return { kind: 'timed-out' }
    const events = await readRegularFile(join(folder, 'report.jsonl'))
    if (events === undefined && didNotStart(exit) && didNotStart(await site.exec(['node', '--version'])))
      return notInstalled('node')
    const results = readEvents(events ?? '', exit, { ...site, scratch: folder }, root, canary)
    const counts = ({ file = '' }) => !leftForLater.includes(file)
    report.tests = report.tests.concat(results.tests.filter(counts))
    report.problems.push(...results.problems.filter(counts))
    pending = pending.filter((file) => !results.files.has(file) || leftForLater.includes(file))
  }
  // Files finish in any order.
  const byFile = ({ file: a = '' }, { file: b = '' }) => Number(a > b) - Number(a < b)
  return finishReport(site, selection, { tests: report.tests.sort(byFile), problems: report.problems.sort(byFile) })
}
