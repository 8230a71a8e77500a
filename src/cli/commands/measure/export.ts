import { relative } from 'node:path'
import { exportHarbor, type HarborOptions } from '../../../bench/index.js'
import { exportAtif } from '../../../report/index.js'
import { count } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { findReportFolder } from '../run/report.js'

const shown = (path: string) => (relative('.', path).startsWith('..') ? path : relative('.', path))

export async function harbor(paths: string[], options: OutputOptions & HarborOptions): Promise<void> {
  const result = await exportHarbor(paths, options)
  for (const warning of result.warnings) process.stderr.write(`warning: ${warning}\n`)
  printResult(options, result, () => result.tasks.map((path) => `Wrote ${shown(path)}`).join('\n'))
}

export async function atif(target: string | undefined, options: OutputOptions & { out: string }): Promise<void> {
  const result = exportAtif(await findReportFolder(target), options.out)
  printResult(options, result, () => `Wrote ${count(result.trajectories.length, 'trajectory file')} to ${options.out}`)
}
