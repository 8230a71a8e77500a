import { relative } from 'node:path'
import type { OpenBacklog, PlanAdditions } from '../../../plan/index.js'
import { initPlan } from '../../../run/index.js'
import { clip, count, someOf } from '../../../support/index.js'
import type { OutputOptions } from '../../terminal/output.js'
import { printPlan, settingLines } from './validate.js'

export async function init(file: string | undefined, options: OutputOptions & { dir?: string }): Promise<number> {
  const result = await initPlan(process.cwd(), file, options)
  const { plan, backlog } = result
  const path = relative(process.cwd(), plan.path)
  const additions = result.kind === 'extended' ? result.additions : undefined
  const warnings = [
    ...(backlog?.warnings ?? []),
    ...(additions?.warnings ?? []).map((message) => ({ severity: 'warning', line: 1, message }) as const),
  ]
  // In JSON, every problem's line is one of the plan's.
  const asProblems = warnings.map((each) => ({ ...each, line: 1, message: `${file}:${each.line}: ${each.message}` }))
  const problems = [...(options.json ? asProblems : []), ...plan.problems]
  const written =
    result.kind === 'extended'
      ? additionLines(result.additions, path)
      : [
          `Tests: ${result.runners.join(', ') || 'none found, so set "suite" or give each step a check'}`,
          ...settingLines(result.settings),
          `Wrote ${path}.`,
        ]
  const found = additions && {
    added: additions.added.map(({ id }) => id),
    known: [...additions.known].map(([{ id }, { row }]) => ({ ticket: id, step: row?.id })),
  }
  const code = printPlan({ ...plan, problems }, options, found, [
    ...(backlog ? backlogLines(backlog, `${file}`) : []),
    ...warnings.map(({ line, message }) => `${file}:${line}: warning: ${message}`),
    ...written,
  ])
  const next = [
    `Next: ${backlog && code === 0 ? '' : `edit ${path}. Then `}\`tieoff validate\` tries the plan on your code.`,
    'Before `tieoff run`, let `tieoff ask` find what the requests leave open: one key answers a question, and makes it a check.',
  ]
  if (!options.json) process.stdout.write(`${next.join('\n')}\n`)
  return code
}

function backlogLines({ format, steps, finished, leftOut }: OpenBacklog, file: string): string[] {
  const leftOutLines = leftOut.filter(({ title }) => title === undefined).map(({ lines }) => lines[0])
  const read = `Read ${file} as ${format}: ${count(steps.length, 'open task')}, ${finished.length} finished.`
  if (leftOutLines.length === 0) return [read]
  const lines = `${leftOutLines.length > 1 ? 'lines' : 'line'} ${someOf(leftOutLines.map(String), 12)}`
  return [read, `Left out as hidden, or as about finished tasks: the text at ${lines}.`]
}

const titleOf = ({ request }: { request: string }) => clip(request.split('\n', 1)[0] ?? '', 80)

function additionLines({ added, known, contextIn }: PlanAdditions, path: string): string[] {
  const tickets = [...known].map(([ticket, { row, isGuess }]) => ({ title: titleOf(ticket), row, isGuess }))
  const sure = tickets.flatMap(({ row, isGuess }) => (row && !isGuess ? row.id : []))
  const lines = [
    sure.length > 0 && `Already in ${path}: ${sure.length > 1 ? 'steps' : 'step'} ${someOf(sure, 30)}.`,
    ...tickets.map(({ title, row, isGuess }) => {
      if (!row) return `Not added again, as its row was removed or rewritten: "${title}". If you want it, add a row.`
      return isGuess && `Took "${title}" to be step ${row.id}, "${titleOf(row)}". If it is new, add a row.`
    }),
    added.length > 0 ? `Added ${count(added.length, 'ticket')} to ${path}:` : 'No ticket is new.',
    ...added.map((step) => `  ${step.id}  ${titleOf(step)}`),
    contextIn &&
      `Added the backlog's new context to ${contextIn === 'requests' ? 'their requests' : '"instructions"'}.`,
  ]
  return lines.filter((line) => typeof line === 'string')
}
