import { inputLimits, rememberLast } from '../../support/index.js'
import type { PlanProblems } from '../problems.js'
import { type AnswerSection, findAnswerSections } from './answer-sections.js'
import { type FrontMatter, findFrontMatter, reportStraySettings } from './front-matter.js'
import { type MarkdownLine, type MarkdownOutline, nestingAdvice, readOutline, tooDeepLine } from './outline.js'
import { answersLabelOf, findSections, type StepSection } from './sections.js'
import { findTables, looksLikeRow, type PlanRow, type PlanTable, readRows } from './table.js'

/** A plan's parts, found but not yet interpreted. */
export interface PlanDocument {
  title?: string
  frontMatter?: FrontMatter
  table?: PlanTable
  rows: PlanRow[]
  sections: StepSection[]
  answerSections?: AnswerSection[]
}

export function readDocument(text: string, problems: PlanProblems): PlanDocument {
  const tooDeep = tooDeepLine(text)
  if (tooDeep) {
    problems.at(tooDeep).error(nestingAdvice)
    return { rows: [], sections: [] }
  }
  const { frontMatter, outline, tables, table, otherCandidates, answerSections } = partsOf(text)
  if (frontMatter?.problem) problems.at(frontMatter.line).error(frontMatter.problem)
  reportStraySettings(outline.lines, problems)
  reportUnclosed(outline, problems)
  const headings = outline.headings.filter(({ line }) => !tables.some((other) => contains(other, line)))
  if (!table) {
    reportNoTable(tables, problems)
    return { title: headings[0]?.text, frontMatter, rows: [], sections: [] }
  }
  const sections = findSections(outline.lines, headings, table)
  for (const other of otherCandidates) {
    const report = problems.at(other.line)
    if (other.header.likeness === table.header.likeness) {
      report.error(
        `This is a second plan table; the first is on line ${table.line}. Merge them, or put the one that is only an example in a fenced block.`,
      )
    } else if (!sections.some((section) => contains(section, other.line))) {
      report.warn(`This table is not read as steps: the plan is the one on line ${table.line}. Move any steps there.`)
    }
  }
  reportStrayRows(outline.lines, table, tables, problems)
  const atHeader = problems.at(table.line)
  table.header.report(atHeader)
  const rows = readRows(table)
  if (rows.length > inputLimits.steps) {
    atHeader.error(
      `The table has ${rows.length} rows, and a plan can have ${inputLimits.steps}. Split it into several.`,
    )
    return { frontMatter, table, rows: [], sections: [] }
  }
  if (rows.length === 0) atHeader.error('The table has no steps. Add a row for each request.')
  const title = headings.find(
    (heading) => !answersLabelOf(heading) && !sections.some((section) => contains(section, heading.line)),
  )
  for (const section of answerSections) section.strays = section.strays.filter(({ number }) => !contains(table, number))
  return { title: title?.text, frontMatter, table, rows, sections, answerSections }
}

const contains = (block: { line: number; lastLine: number }, line: number) =>
  block.line <= line && line <= block.lastLine

/** Finding the parts is most of the work of reading a plan, and one command may read it several times. */
const partsOf = rememberLast(
  (text: string) => findParts(text.split('\n')),
  (text) => text,
)

/** Blanks lines instead of removing them, so that every line keeps its number. */
function findParts(texts: string[], fenceRemoved = false) {
  const frontMatter = findFrontMatter(texts)
  const outline = readOutline(texts.map((text, index) => (index < (frontMatter?.lastLine ?? 0) ? '' : text)))
  const answerSections = findAnswerSections(outline)
  // Whatever an answer holds, it is no table, row or setting.
  for (const { line, lastLine } of answerSections.flatMap(({ items }) => items))
    for (const hidden of outline.lines.slice(line - 1, lastLine)) hidden.text = ''
  const tables = findTables(outline.lines)
  const [table, ...otherCandidates] = candidates(tables)
  const found = { frontMatter, outline, tables, table, otherCandidates, answerSections }
  const fence = table && outline.fences.find((block) => contains(block, table.line))
  if (!fence || fenceRemoved || otherCandidates.length > 0) return found
  // A plan that was pasted inside a fence has its settings and sections there too.
  const marks = fence.closed ? [fence.line, fence.lastLine] : [fence.line]
  const blanked = texts.map((text, index) => (marks.includes(index + 1) ? '' : text))
  const unfenced: typeof found = findParts(blanked, true)
  return unfenced.table?.line === table.line ? unfenced : found
}

/** The tables that could be the plan, the likeliest first. One in the text wins over an example. */
function candidates(tables: PlanTable[]): PlanTable[] {
  for (const least of [2, 1]) {
    for (const within of ['text', 'code']) {
      const found = tables.filter((table) => table.within === within && table.header.likeness >= least)
      if (found.length > 0) return found.sort((a, b) => b.header.likeness - a.header.likeness)
    }
  }
  return []
}

function reportNoTable(tables: PlanTable[], problems: PlanProblems): void {
  const hidden = tables.find((table) => table.within === 'comment' && table.header.likeness > 0)
  const example = 'such as | # | Request | Builds on | Foundation? | Check |'
  const noTable = `The plan has no table of steps. Add a Markdown table with a header ${example}. In a backlog, start each task with "- ".`
  if (hidden) problems.at(hidden.line).error('The only plan table is inside a comment. Remove the <!-- and -->.')
  else if (tables[0]) problems.at(tables[0].line).error(`No table has a "Request" column. Use a header ${example}.`)
  else problems.at(1).error(noTable)
}

function reportStrayRows(lines: MarkdownLine[], table: PlanTable, tables: PlanTable[], problems: PlanProblems): void {
  for (const line of lines.slice(table.lastLine)) {
    const inTable = tables.some((other) => contains(other, line.number))
    if (inTable || !looksLikeRow(table, line)) continue
    const report = problems.at(line.number)
    report.error(
      `This looks like a step, but text cuts it off from the table that ends on line ${table.lastLine}. Move it there.`,
    )
  }
}

function reportUnclosed({ fences, openComment }: MarkdownOutline, problems: PlanProblems): void {
  if (openComment)
    problems.at(openComment).error('This comment never ends, so it hides what follows. Close it with -->.')
  for (const { line, closed } of fences) {
    if (!closed)
      problems.at(line).warn('This fenced block never ends, so no heading after it starts a section. Close it.')
  }
}
