import { relative } from 'node:path'
import { initPlan } from '../../../run/index.js'
import { count } from '../../../support/index.js'
import type { OutputOptions } from '../../terminal/output.js'
import { printPlan, settingLines } from './validate.js'

export async function init(file: string | undefined, options: OutputOptions): Promise<number> {
  const { plan, backlog, settings, runners } = await initPlan(process.cwd(), file)
  const path = relative(process.cwd(), plan.path)
  const warnings = backlog?.warnings ?? []
  // In JSON, every problem's line is one of the plan's.
  const asProblems = warnings.map((each) => ({ ...each, line: 1, message: `${file}:${each.line}: ${each.message}` }))
  const problems = [...(options.json ? asProblems : []), ...plan.problems]
  const read = backlog
    ? [`Read ${file} as ${backlog.format}: ${count(backlog.steps.length, 'open task')}, ${backlog.finished} finished.`]
    : []
  const code = printPlan({ ...plan, problems }, options, {}, [
    ...read,
    ...warnings.map(({ line, message }) => `${file}:${line}: warning: ${message}`),
    `Tests: ${runners.join(', ') || 'none found, so set "suite" or give each step a check'}`,
    ...settingLines(settings),
    `Wrote ${path}.`,
  ])
  const next = '`tieoff validate` tries the plan on your code, and `tieoff run` starts the agent.'
  if (!options.json) process.stdout.write(`Next: ${backlog && code === 0 ? '' : `edit ${path}. Then `}${next}\n`)
  return code
}
