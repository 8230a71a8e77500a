import type { Finding, Findings } from '../../store/index.js'
import { clip, count, oneLine, plainText } from '../../support/index.js'
import { findingsHeadline, sortByWeight, weightStatuses } from '../model/findings.js'
import { paint, statusMark, type TextStyle } from './style.js'

const mostLines = 12

export function findingsText(document: Findings, style: TextStyle): string {
  const { title, summary, findings } = document
  const blocks = [
    [style.colors.bold(oneLine(title)), findingsHeadline(document)],
    findingLines(findings, style),
    summary.map(oneLine),
  ]
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')
}

/** What is good takes one line; the rest come with their evidence. */
export function findingLines(findings: Finding[], style: TextStyle): string[] {
  return sortByWeight(findings).flatMap(({ title, label, weight, where, facts }) => {
    const status = weightStatuses[weight]
    const place = where ? `  ${style.colors.dim(oneLine(where))}` : ''
    const heading = `${statusMark(status, style)} ${paint(status, oneLine(label), style)}  ${oneLine(title)}${place}`
    return [heading, ...(weight === 'good' ? [] : facts.flatMap((fact) => factLines(fact, style)))]
  })
}

function factLines({ name, text }: Finding['facts'][number], { colors }: TextStyle): string[] {
  const lines = plainText(text)
    .trimEnd()
    .split('\n')
    .map((line) => clip(line, 1000))
  const lead = `    ${colors.dim(`${oneLine(name)}:`)}`
  if (lines.length === 1) return [`${lead} ${lines[0]}`]
  const more = lines.length > mostLines ? [`and ${count(lines.length - mostLines, 'more line')}`] : []
  return [lead, ...[...lines.slice(0, mostLines), ...more].map((line) => `      ${line}`)]
}
