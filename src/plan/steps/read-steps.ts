import type { Step } from '../chain.js'
import type { CheckLookup } from '../checks/check-kind.js'
import { type Check, checkKindOf } from '../checks/check-kinds.js'
import { readCheckCell } from '../checks/read-cell.js'
import { maskCode, splitAtBreaks } from '../markdown/code-spans.js'
import type { PlanRow } from '../markdown/table.js'
import { normaliseTyped, plainSpaces, readYesNo } from '../markdown/typed-text.js'
import type { LineReporter, PlanProblems } from '../problems.js'
import type { StepIds } from './ids.js'
import { readLinks } from './links.js'
import { orderSteps } from './order.js'
import { readReplaces } from './references.js'

interface PlanContext extends Pick<CheckLookup, 'root' | 'plan' | 'folder'> {
  ids: StepIds
  /** What each step's sections add to its request. */
  sections: Map<string, string[]>
  /** The ids of the steps that have an answer which is a check. */
  withExamples: Set<string>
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
function readChecks(step: Step, cell: string, lookup: CheckLookup & PlanContext): Pick<Step, 'checks' | 'files'> {
  const { report } = lookup
  let hasError = false
  const error = (message: string) => {
    hasError = true
    report.error(message)
  }
  const written = readCheckCell(cell, { ...report, error })
  if (step.foundation && written.length === 0 && !hasError && !lookup.withExamples.has(step.id)) {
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
    ...readLinks(row.buildsOn, row.id, ids, report),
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

function readFoundation(cell: string, report: LineReporter): boolean {
  const answer = normaliseTyped(cell.replace(/<!--.*?-->/g, '')) ? readYesNo(cell) : false
  if (answer === undefined) report.error(`"${cell}" does not say whether the step is a foundation. Write Yes or No.`)
  return answer ?? false
}
