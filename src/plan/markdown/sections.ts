import type { PlanProblems } from '../problems.js'
import type { StepIds } from '../steps/ids.js'
import type { MarkdownHeading, MarkdownLine } from './outline.js'
import type { PlanTable } from './table.js'
import { bareWords } from './typed-text.js'

/** A `## Step 2` heading and everything under it. */
export interface StepSection {
  line: number
  lastLine: number
  /** What follows the word "Step", as typed. */
  label: string
  body: string
}

export function findSections(lines: MarkdownLine[], headings: MarkdownHeading[], table: PlanTable): StepSection[] {
  const sections: StepSection[] = []
  for (const heading of headings) {
    const label = stepLabelOf(heading)
    if (!label || heading.line <= (sections.at(-1)?.lastLine ?? 0)) continue
    const next = headings.find(
      (other) => other.line > heading.line && (other.depth <= heading.depth || answersLabelOf(other)),
    )
    const lastLine = next ? next.line - 1 : lines.length
    // The table holds the checks, which must never reach a request.
    const hasTable = heading.line < table.line && table.line <= lastLine
    if (hasTable && (heading.depth === 1 || !/^#?\d/.test(label))) continue
    const groups =
      hasTable || headings.some((inner) => inner.line > heading.line && inner.line <= lastLine && stepLabelOf(inner))
    if (groups && /steps/i.test(heading.text.replace(label, ''))) continue
    const body = lines
      .slice(heading.lastLine, lastLine)
      .filter(({ number }) => number < table.line || number > table.lastLine)
      .map(({ text }) => text)
      .join('\n')
      .replace(/^\s*\n/, '')
      .trimEnd()
      .replace(/(^|\n\n)(---+|\*\*\*+)$/, '')
    sections.push({ line: heading.line, lastLine, label, body: unfenced(body.trimEnd()) })
  }
  return sections
}

/** A section that is one fenced block marked `request` stands for the text inside it. */
function unfenced(body: string): string {
  const [, fence = '', text] = /^(`{3,})request\n(.*)\n\1$/s.exec(body) ?? []
  return text === undefined || text.includes(fence) ? body : text
}

/** What follows "Answers for step" in a heading. */
export function answersLabelOf({ text }: MarkdownHeading): string | undefined {
  return /^answers? for step(?: |(?=[#\d]))(.+?):?$/i.exec(bareWords(text))?.[1]
}

export function stepLabelOf({ text }: MarkdownHeading): string | undefined {
  return /^[^\p{L}\d]*step(?:s (?=#?\d)|[\s_-]+|(?=[#\d]))(.+)$/iu.exec(text.replace(/^\*\*(.*?)\*\*/, '$1'))?.[1]
}

/** The text that sections add to each step's request: a section's title, then its body. */
export function textsByStep(sections: StepSection[], ids: StepIds, problems: PlanProblems): Map<string, string[]> {
  const texts = new Map<string, string[]>()
  for (const { label, body, line } of sections) {
    const { name, title } = splitLabel(label, ids)
    const id = ids.find(name)
    if (id === undefined) {
      const meantAsId = /\d/.test(name) || ids.all.some((known) => !/\d/.test(known))
      if (meantAsId)
        problems.at(line).error(`This section is for step ${name}, which is not in the table. ${ids.hint(name)}`)
    } else if (/^((,|&|and|to)\s*#?)?\d+(:|$)|^(,|&|and)\s*#?\d/.test(title)) {
      problems.at(line).error('A section belongs to one step. Give each step a section of its own.')
    } else if (!ids.isRepair(name)) texts.set(id, [...(texts.get(id) ?? []), title, body].filter(Boolean))
  }
  return texts
}

/** Ids can hold spaces and hyphens, so the longest start of the label that names a step is the id. */
export function splitLabel(label: string, ids: StepIds): { name: string; title: string } {
  const ends = [...label.matchAll(/[\s:：,–—]|-(?!\d)|$/g)].map(({ index }) => index).filter((index) => index > 0)
  const end = ends.findLast((index) => ids.find(label.slice(0, index)) !== undefined) ?? ends[0]
  return { name: bareWords(label.slice(0, end)), title: label.slice(end).replace(/^[\s:：–—-]+/, '') }
}
