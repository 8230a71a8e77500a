import { statSync } from 'node:fs'
import { dirname, extname, join, resolve } from 'node:path'
import { plainStyle, type ReportFormat, type ReportSubject, readSubject, styleFor } from '../../../report/index.js'
import { findRun } from '../../../run/index.js'
import { stateFolder } from '../../../store/index.js'
import { hashOf, InputError, realPath } from '../../../support/index.js'
import type { OutputOptions } from '../../terminal/output.js'
import { openInBrowser, saveReport } from '../../terminal/report-file.js'

interface ReportOptions extends OutputOptions {
  format?: ReportFormat
  out?: string
  open?: boolean
  updatePlan?: boolean
}

const endings: Record<string, ReportFormat> = { '.md': 'md', '.html': 'html', '.htm': 'html', '.xml': 'junit' }

export async function report(target: string | undefined, options: ReportOptions): Promise<void> {
  const format = options.format ?? (options.open ? 'html' : endings[extname(options.out ?? '').toLowerCase()]) ?? 'text'
  if (options.open && format !== 'html')
    throw new InputError(`--open shows the HTML report. Leave out --format ${format}.`)
  const folder = await findReportFolder(target)
  const subject = await readSubject(folder)
  // A page is of no use in a terminal.
  const needsFile = options.open || (format === 'html' && process.stdout.isTTY && !options.json)
  const defaultPath = needsFile ? join(stateFolder(), 'reports', `${hashOf(folder).slice(0, 12)}.html`) : undefined
  const path = options.out === undefined ? defaultPath : resolveOutPath(options.out, subject)
  if (options.updatePlan) await writeIntoPlan(folder, subject)
  if (path) saveReport(path, await subject.render(format, plainStyle))
  if (options.json) process.stdout.write(`${JSON.stringify({ ...subject.data, path }, null, 2)}\n`)
  else if (!path) process.stdout.write(await subject.render(format, styleFor(process.stdout)))
  if (path && options.open) await openInBrowser(path)
}

export async function findReportFolder(target: string | undefined): Promise<string> {
  if (target === undefined) return findRun(process.cwd())
  const stats = statSync(target, { throwIfNoEntry: false })
  if (stats) return resolve(stats.isDirectory() ? target : dirname(target))
  if (/^\d{8}-/.test(target)) return findRun(process.cwd(), target)
  throw new InputError(`There is no run or folder ${target}. Leave it out for the latest run of this repository.`)
}

function resolveOutPath(typed: string, { sources }: ReportSubject): string {
  const path = resolve(typed)
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(`${path} is a folder. Give --out a file's name.`)
  if (sources.some((source) => realPath(source) === realPath(path)))
    throw new InputError(
      `The report is made from ${path}, and must not replace it. Give --out another file. To write results into a plan, use --update-plan.`,
    )
  if (path.endsWith('/journal.jsonl')) throw new InputError(`${path} would be a journal. Give --out another file.`)
  return path
}

async function writeIntoPlan(folder: string, { kind }: ReportSubject): Promise<void> {
  if (kind !== 'run') throw new InputError(`--update-plan is for a run, and ${folder} does not hold one.`)
  const { path, isChanged } = await (await import('../../../report/index.js')).updatePlan(folder)
  process.stderr.write(isChanged ? `Updated ${path}\n` : `${path} is up to date.\n`)
}
