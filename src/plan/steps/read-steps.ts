import type { Step } from '../chain.js'
import type { CheckLookup } from '../checks/check-kind.js'
import { type Check, checkKindOf } from '../checks/check-kinds.js'
import { readCheckCell } from '../checks/read-cell.js'
import { maskCode, splitAtBreaks } from '../markdown/code-spans.js'
import type { PlanRow } from '../markdown/table.js'
import { bareWords, normaliseTyped, plainSpaces, readYesNo, saysNone } from '../markdown/typed-text.js'
import type { LineReporter, PlanProblems } from '../problems.js'
import type { StepIds } from './ids.js'
import { readReferences, readReplaces } from './references.js'

interface PlanContext extends Pick<CheckLookup, 'root' | 'plan' | 'folder'> {
  ids: StepIds
  /** What each step's sections add to its request. */
  sections: Map<string, string[]>
}

export function readSteps(rows: PlanRow[], context: PlanContext, problems: PlanProblems): Step[] {
  const rowOf = new Map(rows.map((row) => [row.id, row]))
  const inRowOrder = rows.map((row) => startStep(row, context, problems.at(row.line)))
  const steps = orderSteps(inRowOrder, problems)
  // Checks and `Replaces` depend on which steps run earlier, so they wait for the order.
  const newestVersions = new Map<string, string>()
  return steps.map((step, position) => {
    const { check = '', replaces = '', line = 1 } = rowOf.get(step.id) ?? {}
    const report = problems.at(line)
    const stepFolderFiles = context.folder.byStep.get(step.id) ?? []
    for (const { from, to } of stepFolderFiles) newestVersions.set(to, from)
    const earlier = steps.slice(0, position).map(({ id }) => id)
    return {
      ...step,
      ...readChecks(step, check, { ...context, stepFolderFiles, newestVersions, report }),
      replaces: readReplaces(replaces, step.id, earlier, context.ids, report),
    }
  })
}

/** A step's checks, and the sealed files that they and the step's folder bring. */
function readChecks(step: Step, cell: string, lookup: CheckLookup): Pick<Step, 'checks' | 'files'> {
  const { report } = lookup
  let hasError = false
  const error = (message: string) => {
    hasError = true
    report.error(message)
  }
  const written = readCheckCell(cell, { ...report, error })
  if (step.foundation && written.length === 0 && !hasError) {
    report.error(
      `Step ${step.id} is a foundation but has no check. Give it a test file, a \`command\` or a task for a person.`,
    )
  }
  // A kind with nothing to look up is stored as it is written.
  const resolved = written.map((item) => checkKindOf(item).resolve?.(item, lookup) ?? { check: item as Check })
  const files = [...lookup.stepFolderFiles, ...resolved.flatMap((each) => each.files ?? [])]
  const lastForEachPath = new Map(files.map((file) => [file.to, file]))
  return { checks: resolved.map(({ check }) => check), files: [...lastForEachPath.values()] }
}

function startStep(row: PlanRow, { ids, sections }: PlanContext, report: LineReporter): Step {
  row.reportShape(report)
  const cell = readRequest(row.request)
  const request = [cell, ...(sections.get(row.id) ?? []).filter((text) => text !== cell)].filter(Boolean).join('\n\n')
  if (!request) report.error(`Step ${row.id} has no request. Say what the agent should do, or remove the row.`)
  return {
    id: row.id,
    request,
    buildsOn: readBuildsOn(row, ids, report),
    foundation: readFoundation(row.foundation, report),
    checks: [],
    files: [],
    replaces: { steps: [], patterns: [] },
    line: row.line,
  }
}

function readRequest(cell: string): string {
  if (/^-*$/.test(normaliseTyped(cell))) return ''
  // Joiners stay, since emoji and some scripts are spelt with them.
  const masked = maskCode(plainSpaces(cell).replace(/[\u200b\u2060\ufeff]/g, ''))
  const lines = splitAtBreaks(masked.text).map((line) => line.replace(/^ (?! )/, '').trimEnd())
  return masked.source(lines.join('\n')).trim()
}

function readBuildsOn({ id, buildsOn }: PlanRow, ids: StepIds, report: LineReporter): string[] {
  if (saysNone(buildsOn) && ids.find(buildsOn) === undefined) return []
  const position = ids.all.indexOf(id)
  if (!bareWords(buildsOn) && !buildsOn.includes('*')) return ids.all.slice(Math.max(position - 1, 0), position)
  const { steps, faults } = readReferences(buildsOn.replace(/^\\?\*$/, 'all'), id, ids)
  for (const fault of faults) report.error(`In "Builds on", ${fault}`)
  return steps
}

function readFoundation(cell: string, report: LineReporter): boolean {
  const answer = normaliseTyped(cell.replace(/<!--.*?-->/g, '')) ? readYesNo(cell) : false
  if (answer === undefined) report.error(`"${cell}" does not say whether the step is a foundation. Write Yes or No.`)
  return answer ?? false
}

/** Puts each step after those that it builds on, and otherwise keeps the rows' order. Reports and cuts each cycle. */
function orderSteps(steps: Step[], problems: PlanProblems): Step[] {
  const waiting = new Map(steps.map((step) => [step.id, step]))
  const ordered: Step[] = []
  while (waiting.size > 0) {
    const ready = [...waiting.values()].find((step) => !step.buildsOn.some((id) => waiting.has(id)))
    if (!ready) break
    ordered.push(ready)
    waiting.delete(ready.id)
  }
  if (waiting.size === 0) return ordered
  cutCycle(waiting, problems)
  return orderSteps(steps, problems)
}

/** Every waiting step builds on another, so following the links must lead to a cycle. */
function cutCycle(waiting: Map<string, Step>, problems: PlanProblems): void {
  const path: Step[] = []
  let [step] = waiting.values()
  while (step && !path.includes(step)) {
    path.push(step)
    step = waiting.get(step.buildsOn.find((id) => waiting.has(id)) ?? '')
  }
  if (!step) return
  const cycle = [...path.slice(path.indexOf(step)), step].map(({ id }) => id)
  step.buildsOn = step.buildsOn.filter((id) => id !== cycle[1])
  const report = problems.at(step.line ?? 1)
  report.error(
    cycle.length === 2
      ? `Step ${step.id} builds on itself, which is a cycle. Name only other steps, or write - for none.`
      : `These steps build on each other in a cycle: ${cycle.join(' → ')}. Remove one link; an empty "Builds on" means the row above, and - means none.`,
  )
}
