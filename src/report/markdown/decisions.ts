import { clip, count } from '../../support/index.js'
import type { RunCommands } from '../model/commands.js'
import { type DecisionPart, listDecisions, statementsOf } from '../model/decisions.js'
import type { Summary } from '../model/summary.js'
import { code, fenced, prose, text } from './markup.js'

const mostEditLines = 20
const mostEdits = 12

/** A block for each step that waits, and for each in which the agent was answered or assumed something. Failures are in the table. */
export function decisionMarkdown(summary: Summary, commands: RunCommands): string[] {
  const waiting = listDecisions(summary, commands).filter(({ step }) => step.status === 'waiting')
  const decisions = waiting.map(({ step, title, parts, consequence, commands: suggested }) => {
    const unshown = parts.filter(({ kind }) => kind === 'edit').slice(mostEdits)
    const paragraphs = [
      `## Step ${text(step.id)} waits for a person`,
      prose(title),
      ...parts.filter((part) => !unshown.includes(part)).flatMap(partMarkdown),
      unshown.length > 0 && `And ${count(unshown.length, 'more edit')}: ${code(commands.forStep('diff', step.id))}`,
      text(consequence),
      suggested.map(({ command }) => code(command)).join(' or '),
    ]
    return paragraphs.filter(Boolean).join('\n\n')
  })
  const statements = summary.steps.flatMap((step) => {
    const quotes = statementsOf(step).flatMap((statement) => partMarkdown({ kind: 'quote', ...statement }))
    return quotes.length > 0 ? [`## What was said in step ${text(step.id)}`, ...quotes].join('\n\n') : []
  })
  return [...decisions, ...statements]
}

function partMarkdown(part: DecisionPart): string[] {
  if (part.kind === 'sentence') return [prose(part.text)]
  if (part.kind === 'quote') return [`${part.label}:`, `> ${part.text.trim().split('\n').map(prose).join('<br>')}`]
  if (part.kind === 'failures') return []
  const { label, where, lines } = part
  const shown = lines.slice(0, mostEditLines).map((line) => clip(line, 300))
  const more = lines.length > shown.length ? [`and ${count(lines.length - shown.length, 'more line')}`] : []
  return [
    `**${label}:** ${text(clip(where, 600))}`,
    ...(shown.length > 0 ? [fenced([...shown, ...more].join('\n'), 'diff')] : []),
  ]
}
