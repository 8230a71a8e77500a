import { clip, count, oneLine, plainText } from '../../support/index.js'
import { sharedLength } from '../model/behaviour/excerpts.js'
import type { RunCommands } from '../model/commands.js'
import type { Decision, DecisionPart } from '../model/decisions.js'
import { commandLines } from './command-lines.js'
import { failureLines, paint, type TextStyle } from './style.js'
import { labelledLines, wholeLines } from './wrap.js'

type EditPart = Extract<DecisionPart, { kind: 'edit' }>

/** How much one step shows. It has more room when it is the only one that needs a person. */
interface StepRoom {
  failures: number
  /** Lines of each kind of edit. */
  editLines: number
}

const mostFilesOfKind = 3

/** A block of lines for each step that has failed or waits. */
export function decisionBlocks(decisions: Decision[], commands: RunCommands, style: TextStyle): string[][] {
  const room = decisions.length === 1 ? { failures: 3, editLines: 12 } : { failures: 1, editLines: 6 }
  return decisions.map(({ step, heading, title, parts, consequence, commands: suggested }) => {
    const edits = parts.filter((part) => part.kind === 'edit')
    const shown = shareRoom(edits, room)
    const isCut = edits.some((edit) => shown.get(edit)?.length !== edit.lines.length)
    const body = parts.flatMap((part) => {
      if (part.kind === 'sentence') return wholeLines(part.text, '  ', style)
      if (part.kind === 'quote') return labelledLines(part.label, part.text, '  ', style)
      if (part.kind === 'failures') return failureLines(part.failures, style, room.failures, 3)
      return editLines(part, edits, shown, style)
    })
    const whole = isCut ? [{ command: commands.forStep('diff', step.id), note: 'its whole change' }] : []
    return [
      `${style.colors.bold(paint(step.status, `${heading}:`, style))} ${clip(title, style.width - heading.length - 2)}`,
      ...body,
      ...(consequence ? wholeLines(consequence, '  ', style) : []),
      ...commandLines([...whole, ...suggested], style),
    ]
  })
}

/** The lines to show of each edit. Every kind has room of its own, so that a long one cannot hide a deleted test. */
function shareRoom(edits: EditPart[], room: StepRoom): Map<EditPart, string[]> {
  const shown = new Map<EditPart, string[]>()
  for (const label of new Set(edits.map((edit) => edit.label))) {
    const files = edits.filter((edit) => edit.label === label).slice(0, mostFilesOfKind)
    for (const edit of files) shown.set(edit, excerpt(edit.lines, Math.floor(room.editLines / files.length)))
  }
  return shown
}

/** The first lines, but some of both sides where a long removal comes before what took its place. */
function excerpt(lines: string[], most: number): string[] {
  const start = lines.slice(0, most)
  if (start.some((line) => line.startsWith('+'))) return start
  const added = lines.filter((line) => line.startsWith('+')).slice(0, Math.floor(most / 2))
  return [...start.slice(0, most - added.length), ...added]
}

function editLines(edit: EditPart, all: EditPart[], shown: Map<EditPart, string[]>, style: TextStyle): string[] {
  const { colors, width } = style
  const lines = shown.get(edit)
  if (!lines) {
    const unshown = all.filter((other) => other.label === edit.label && !shown.has(other))
    return unshown[0] === edit ? [`  ${edit.label} in ${count(unshown.length, 'more file')}`] : []
  }
  const hidden = edit.lines.length - lines.length
  return [
    ...wholeLines(clip(`${edit.label}: ${oneLine(edit.where)}`, 3 * width), '  ', style),
    ...fitChangedLines(lines, width - 4).map((line) => colors[line.startsWith('+') ? 'green' : 'red'](`    ${line}`)),
    ...(hidden > 0 ? [colors.dim(`    and ${count(hidden, 'more line')}`)] : []),
  ]
}

/** Drops the indentation. Of a line that is still too long, it shows the part in which it differs from the other side. */
function fitChangedLines(lines: string[], width: number): string[] {
  const changes = lines.map((line) => ({ sign: line.charAt(0), text: plainText(line.slice(1)).trim() }))
  const room = width - 2
  return changes.map(({ sign, text }) => {
    const others = changes.filter((other) => other.sign !== sign)
    const shared = Math.max(0, ...others.map((other) => sharedLength(text, other.text)))
    const isOutOfSight = text.length > room && shared > room - 20
    return `${sign} ${clip(isOutOfSight ? `…${text.slice(shared - Math.floor(room / 2))}` : text, room)}`
  })
}
