import { describeProblem } from '../../../project/index.js'
import { type InitOptions, type InitResult, initPlan } from '../../../run/index.js'
import { isFile } from '../../../support/index.js'
import { fitToScreen } from '../../terminal/init-screen.js'
import { initSections } from '../../terminal/init-text.js'
import { exitCodes, type OutputOptions } from '../../terminal/output.js'
import { printPlan } from './validate.js'

export async function init(file: string | undefined, options: OutputOptions & InitOptions): Promise<number> {
  const result = await initPlan(process.cwd(), file, options)
  const { plan, backlog } = result
  const source = file ?? 'the tracker'
  // A folder and GitHub have no lines.
  const placeOf = (line: number) => (file !== undefined && isFile(file) ? `${file}:${line}` : (file ?? 'GitHub'))
  const ofAdditions = result.kind === 'extended' ? result.additions.warnings : []
  const warnings = [...(backlog?.warnings ?? []), ...ofAdditions.map((message) => ({ line: 1, message }))]
  if (options.json) {
    // In JSON, every problem's line is one of the plan's.
    const asProblems = warnings.map(
      ({ line, message }) => ({ severity: 'warning', line: 1, message: `${placeOf(line)}: ${message}` }) as const,
    )
    return printPlan({ ...plan, problems: [...asProblems, ...plan.problems] }, options, findingsOf(result))
  }
  const ofPlan = (severity: string) =>
    plan.problems.filter((each) => each.severity === severity).map((each) => describeProblem(plan.path, each))
  const errors = ofPlan('error')
  const ofBacklog = warnings.map(({ line, message }) => `${placeOf(line)}: warning: ${message}`)
  const sections = initSections(result, source, [...errors, ...ofBacklog, ...ofPlan('warning')])
  const { columns, rows, isTTY } = process.stdout
  const size = { columns: columns || 80, rows: Math.max(rows || 0, 24), wraps: Boolean(isTTY) }
  process.stdout.write(`${fitToScreen(sections, size).join('\n')}\n`)
  return errors.length > 0 ? exitCodes.badInput : exitCodes.passed
}

/** All that the screen shows, in full. */
function findingsOf(result: InitResult): object {
  const { plan, backlog, notes } = result
  const read = backlog && { format: backlog.format, leftOut: backlog.leftOut, readings: backlog.readings }
  const common = { plan: plan.path, ...read, instructions: plan.chain.settings.instructions ?? '', notes }
  if (result.kind === 'created') {
    const { instructions, ...settings } = result.settings
    return { ...common, dir: result.dir || '.', applications: result.applications, runners: result.runners, settings }
  }
  const { added, known } = result.additions
  return {
    ...common,
    added: added.map(({ id }) => id),
    known: [...known].map(([{ id }, { row }]) => ({ ticket: id, step: row?.id })),
  }
}
