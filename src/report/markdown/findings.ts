import type { Finding, Findings } from '../../store/index.js'
import { clip } from '../../support/index.js'
import { findingsHeadline, sortByWeight } from '../model/findings.js'
import { fenced, text, within } from './markup.js'

const marks = { defect: '❌', advice: '⚠️', good: '✅' }
const longestFact = 2000

export function findingsMarkdown(document: Findings): string {
  const { title, summary, findings } = document
  const lead = [`# ${text(clip(title, 200))}`, `**${findingsHeadline(document)}**`, text(clip(summary.join(' '), 5000))]
  return within(lead, findingBlocks(findings), 'finding')
}

/** One block a finding. What is good takes one line. */
export function findingBlocks(findings: Finding[]): string[] {
  return sortByWeight(findings).map(({ title, label, weight, where, facts }) => {
    const heading = `${marks[weight]} **${text(label)}**: ${text(clip(title, 300))}${where ? ` (${text(where)})` : ''}`
    const evidence = (weight === 'good' ? [] : facts).map(({ name, text: fact, isCode }) => {
      const shown = clip(fact.trim(), longestFact)
      return isCode || shown.includes('\n') ? `${text(name)}:\n${fenced(shown)}` : `${text(name)}: ${text(shown)}`
    })
    return [heading, ...evidence].join('\n\n')
  })
}
