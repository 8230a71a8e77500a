import { readDocument } from '../markdown/document.js'
import type { PlanTableEditor } from '../markdown/table-editor.js'
import { PlanProblems } from '../problems.js'
import { writeLinks } from '../steps/links.js'
import { divideRequest, type StepDraft, writeSection } from '../write-plan.js'

/** Puts rows at the end of the table with `comment` under them, and their sections at the end of the file. */
export function insertRows(file: PlanTableEditor, steps: StepDraft[], isCounted: boolean, comment: string): void {
  const { header, shape, rows, lastLine } = file.table()
  const parts = steps.map((step) => ({ step, ...divideRequest(step.request) }))
  const lines = file.text().split('\n')
  // A deeper heading would be a part of the section above it.
  const lastSection = readDocument(file.text(), new PlanProblems()).sections.at(-1)
  const depth = lastSection && /^# /.test(lines[lastSection.line - 1] ?? '') ? 1 : 2
  const sections = parts
    .filter(({ section }) => section)
    .flatMap(({ step, section }) => ['', ...writeSection(step.id, section, depth).split('\n')])
  file.insertLines(Number.POSITIVE_INFINITY, sections)

  const lastRow = rows.at(-1)?.line ?? lastLine
  file.insertLines(lastRow, comment ? [comment] : [])
  const { positions } = header
  for (const { step, cell } of parts.toReversed()) {
    const cells = new Map([
      [positions.id, isCounted ? '' : step.id],
      [positions.request, cell],
      [positions.buildsOn, writeLinks(step)],
      [positions.foundation, 'No'],
    ])
    file.insertRow(
      lastRow,
      Array.from({ length: shape.width }, (_, position) => cells.get(position) ?? ''),
    )
  }
}
