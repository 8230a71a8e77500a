import { existsSync } from 'node:fs'
import { cp, mkdtemp, realpath, writeFile } from 'node:fs/promises'
import { delimiter, isAbsolute, join } from 'node:path'
import { quote } from 'shell-quote'
import { didNotStart } from '../../sandbox/index.js'
import { assetPath } from '../../support/index.js'
import { joinReports, type Report } from '../../test-results/index.js'
import { inventCanaryName } from '../common/canary.js'
import { foldersUpToRepoRoot, packageScriptPath } from '../common/exec.js'
import { finishReport } from '../common/reports.js'
import { parsePackageJson, stringEntries } from '../files/package-json.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, ProjectFiles, SuiteRun, TestSelection } from '../runner.js'
import { isJavaScriptTestFile } from './language.js'
import { readEvents } from './reporter-events.js'

/** One start of a runner. */
interface RunnerStart {
  all: boolean
  /** Absolute paths. */
  files: string[]
  /** Whether the runner has already left out these files once. */
  forced: boolean
  /** Holds the reporters, the job and the report. */
  folder: string
}

interface ReporterOptions {
  env: Record<string, string>
  startFiles?: ProjectFiles
  /** Whether the command picks tests by name, which must not apply to selected files. */
  filtersByName: boolean
  /** What to say if the runner's script exits with `nodeTooOld`. */
  oldNodeAdvice?: string
  prepare(start: RunnerStart): PreparedStart | Promise<PreparedStart>
}

interface PreparedStart {
  argv: string[]
  /** What the reporters read from job.json. */
  job?: object
}

const nodeTooOld = 78

const naming = { pattern: /\b(?:it|test)\(\s*['"`]([^\n]*?)['"`]\s*,/g, separator: ' ' }

/** Starts the runner once, and again only for selected files that it left out. */
export async function runWithReporter(
  context: ExecContext,
  selection: TestSelection,
  options: ReporterOptions,
): Promise<SuiteRun> {
  const root = await realpath(context.root)
  const reports: Report[] = []
  let pending = [...new Set(selection.files)]
  const models = pending.length > 0 ? pending : (options.startFiles?.files.filter(isJavaScriptTestFile) ?? [])
  const canary = await inventCanaryName(context, models, naming)
  for (const kind of ['all', 'selected', 'forced']) {
    const all = kind === 'all'
    if (all ? !selection.all : pending.length === 0) continue
    const leftForLater = all && options.filtersByName ? pending : []
    const files = leftForLater.length > 0 ? [] : pending.map((file) => join(root, file))
    const folder = await realpath(await mkdtemp(join(context.scratch, 'javascript-')))
    const { argv, job } = await options.prepare({ all, files, forced: kind === 'forced', folder })
    await cp(assetPath('runners/javascript'), folder, { recursive: true })
    await writeFile(join(folder, 'job.json'), JSON.stringify({ all, files, canary, ...job }))

    const env = { ...options.env, PATH: packageScriptPath(context, options.env.PATH) }
    const exit = await context.exec(argv, { env })
    if (exit.ended === 'timed-out') return { kind: 'timed-out' }
    const events = await readRegularFile(join(folder, 'report.jsonl'))
    if (events === undefined && didNotStart(exit) && didNotStart(await context.exec(['node', '--version'])))
      return notInstalled('node')
    if (events === undefined && exit.code === nodeTooOld && options.oldNodeAdvice)
      return { kind: 'missing', message: options.oldNodeAdvice }
    const results = readEvents(events ?? '', exit, { ...context, scratch: folder }, root, canary)
    const counts = ({ file = '' }) => !leftForLater.includes(file)
    reports.push({ tests: results.tests.filter(counts), problems: results.problems.filter(counts) })
    pending = pending.filter((file) => !results.files.has(file) || leftForLater.includes(file))
  }
  const report = joinReports(reports)
  // Files finish in any order.
  const byFile = ({ file: a = '' }, { file: b = '' }) => Number(a > b) - Number(a < b)
  return finishReport(context, selection, { tests: report.tests.sort(byFile), problems: report.problems.sort(byFile) })
}

export function findInstalledPackage(name: string, context: ExecContext): string | undefined {
  return foldersUpToRepoRoot(context)
    .map((folder) => join(folder, 'node_modules', name))
    .find((folder) => existsSync(join(folder, 'package.json')))
}

/** The command that starts a runner: the project's own copy, else the one on PATH. */
export async function findRunnerCommand(
  name: string,
  nodeOptions: string[],
  context: ExecContext,
): Promise<string[] | undefined> {
  // Any dependency can claim a name in `.bin`, so the package is asked first.
  const folder = findInstalledPackage(name, context)
  const bin = folder && parsePackageJson(await readRegularFile(join(folder, 'package.json')))?.bin
  const script = typeof bin === 'string' ? bin : stringEntries(bin).get(name)
  if (folder && script) return ['node', ...nodeOptions, join(folder, script)]
  if (await isPlugAndPlayPackage(name, context))
    return ['sh', '-c', `exec yarn node ${quote(nodeOptions)} "$(yarn bin ${name})" "$@"`, 'sh']
  const program = (context.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((dir) => join(dir, name))
    .find(existsSync)
  return program ? [...(nodeOptions.length > 0 ? ['node', ...nodeOptions] : []), program] : undefined
}

/** Under Yarn's Plug'n'Play a package lies in an archive, which only Yarn can find and load. */
async function isPlugAndPlayPackage(name: string, context: ExecContext): Promise<boolean> {
  if (!foldersUpToRepoRoot(context).some((folder) => existsSync(join(folder, '.pnp.cjs')))) return false
  return (await context.exec(['yarn', 'bin', name], { env: { PATH: packageScriptPath(context) } })).code === 0
}

export function notInstalled(name: string): SuiteRun {
  const message =
    name === 'node'
      ? 'Node.js is not installed. Install it, so that `node` is on PATH.'
      : `${name} is not installed. List it in package.json's devDependencies, and put \`setup: npm ci\` (or your package manager's install command) in the plan.`
  return { kind: 'missing', message }
}
