import { plainText } from '../../support/index.js'
import type { Backlog, BacklogPassage, BacklogTask, LeftOutPart } from './backlog.js'

type Warn = (message: string, line?: number) => void

export interface SortedPassages {
  /** The texts that are for every task. */
  shared: string[]
  notesOf: Map<BacklogTask, string[]>
  leftOut: LeftOutPart[]
}

// In characters. Context is paid for in every prompt that has it.
const longContext = 20_000
const mostContext = 100_000

/** All that reaches no agent, in the order of the file. */
export function listLeftOut({ tasks, leftOut = [] }: Backlog, ofPassages: LeftOutPart[]): LeftOutPart[] {
  const explained = new Set(leftOut.filter(({ reason }) => reason === 'optional').map(({ lines }) => lines[0]))
  const finished = tasks
    .filter(({ isFinished, line = 0 }) => isFinished && !explained.has(line))
    .map(({ request, line = 1, lastLine = line }): LeftOutPart => {
      return { lines: [line, lastLine], reason: 'finished', title: request.trim().split('\n', 1)[0] }
    })
  return [...finished, ...leftOut, ...ofPassages].sort((a, b) => a.lines[0] - b.lines[0])
}

/** Sorts a backlog's context by who gets it. */
export function sortPassages(passages: BacklogPassage[], warn: Warn): SortedPassages {
  const cleaned = passages.map((passage) => ({
    ...passage,
    text: plainText(passage.text.replace(/\r\n?/g, '\n')).trim(),
  }))
  const isNeeded = ({ text, tasks }: BacklogPassage) => text !== '' && !tasks?.every(({ isFinished }) => isFinished)
  const kept = new Set(withinLimit(cleaned.filter(isNeeded), warn))
  const reasonFor = (passage: BacklogPassage) =>
    isNeeded(passage) ? 'too long' : passage.text ? 'about finished tasks' : 'hidden'
  const sorted: SortedPassages = {
    shared: [],
    notesOf: new Map(),
    leftOut: cleaned.flatMap((passage): LeftOutPart[] => {
      const { line, lastLine } = passage
      return line && !kept.has(passage) ? [{ lines: [line, lastLine ?? line], reason: reasonFor(passage) }] : []
    }),
  }
  for (const { text, tasks } of kept) {
    if (!tasks) sorted.shared.push(text)
    for (const task of tasks ?? []) sorted.notesOf.set(task, [...(sorted.notesOf.get(task) ?? []), text])
  }
  const size = sorted.shared.join('').length
  if (size > longContext)
    warn(
      `The text around the tasks has ${size} characters, and goes to the agent with every request. Move what it seldom needs to a file, and name that.`,
    )
  return sorted
}

/** Rules are short, so the longest passages give way. */
function withinLimit(passages: BacklogPassage[], warn: Warn): BacklogPassage[] {
  const sizes = new Map<BacklogTask | undefined, number>()
  const tooLong = new Set<BacklogPassage>()
  for (const passage of passages.toSorted((a, b) => a.text.length - b.text.length)) {
    const readers = passage.tasks ?? [undefined]
    const sizeFor = (reader?: BacklogTask) => (sizes.get(reader) ?? 0) + passage.text.length
    if (readers.some((reader) => sizeFor(reader) > mostContext)) tooLong.add(passage)
    else for (const reader of readers) sizes.set(reader, sizeFor(reader))
  }
  const lines = passages.filter((passage) => tooLong.has(passage)).map(({ line = 1 }) => line)
  if (lines.length > 0)
    warn(
      `A request can have ${mostContext} characters of context, so the text on these lines is left out: ${lines.join(', ')}. Move it to a file, and name that.`,
      lines[0],
    )
  return passages.filter((passage) => !tooLong.has(passage))
}
