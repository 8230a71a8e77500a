import { basename, extname } from 'node:path'
import { InputError, inputLimits } from '../../support/index.js'
import { nestingAdvice, tooDeepLine } from '../markdown/outline.js'
import type { PlanProblem } from '../problems.js'
import type { ReadingOptions } from '../read-as-begun.js'
import { withNotes } from '../steps/request-parts.js'
import type { StepDraft } from '../write-plan.js'
import { describeBackground } from './background.js'
import { type Backlog, BacklogError, type FoldedTickets, type LeftOutPart, type Reading } from './backlog.js'
import { withoutFence } from './markdown/fences.js'
import { markdownPlanLikeness, type PlanLikeness } from './markdown/plan-likeness.js'
import { readMarkdown } from './markdown/read-markdown.js'
import { listLeftOut, sortPassages } from './passages.js'
import { convertToSteps } from './to-steps.js'
import { readCsv } from './trackers/csv.js'
import { readGitHubIssues } from './trackers/github.js'
import { readJsonBacklog } from './trackers/json.js'
import { isTicketFile, readTicketFile } from './trackers/ticket-file.js'
import { readTicketFolder } from './trackers/ticket-folder.js'

export interface Ticket extends StepDraft {
  /** Whether the id is one that the backlog gave it for good, and no mere position. */
  hasLastingId: boolean
  /** What it is known by whatever its title becomes, where its source gives such a name. */
  identity?: string
  /** What the backlog says about its group. The request holds this. */
  notes: string[]
}

export interface OpenBacklog {
  format: string
  title: string
  isOrdered: boolean
  steps: Ticket[]
  /** What the backlog says for all of its tasks, passage by passage. */
  context: string[]
  /** All that reaches no agent, finished tasks included. */
  leftOut: LeftOutPart[]
  /** The one that was taken comes first. Empty unless the structure is ambiguous. */
  readings: Reading[]
  folded?: FoldedTickets
  /** The requests of the tasks that were left out as finished. */
  finished: string[]
  warnings: PlanProblem[]
}

/** The open work in a backlog's text, or nothing for Markdown that holds no task at all. */
export function readBacklog(
  text: string,
  path: string,
  root: string,
  options: ReadingOptions = {},
): OpenBacklog | undefined {
  return naming(path, () => {
    const backlog = readTasks(withoutFence(text), path, options)
    // Markdown with no task may be a plan that lacks its table.
    if (backlog.tasks.length === 0 && fileTypeOf(text, path) === 'markdown') return undefined
    return openWorkOf(backlog, path, root)
  })
}

/** The open work in a folder that has one ticket a file. */
export function readBacklogFolder(path: string, root: string): OpenBacklog {
  return naming(path, () => openWorkOf(readTicketFolder(path), path, root), false)
}

/** The repository's open issues, or those that match a search. */
export function readGitHubBacklog(query: string, root: string): OpenBacklog {
  const backlog = naming('GitHub', () => openWorkOf(readGitHubIssues(query, root), root, root), false)
  return { ...backlog, steps: backlog.steps.map((step) => ({ ...step, identity: `GitHub issue ${step.id}` })) }
}

/** Says in which source a fault lies. */
function naming<T>(source: string, read: () => T, hasLines = true): T {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof BacklogError)) throw error
    throw new InputError(`${source}${hasLines ? `:${error.line}` : ''}: ${error.message}`)
  }
}

function openWorkOf(backlog: Backlog, path: string, root: string): OpenBacklog {
  if (backlog.tasks.length === 0) throw new BacklogError('This holds no task. Add one, or export the file again.')
  const open = backlog.tasks.filter(({ isFinished }) => !isFinished).length
  if (open > inputLimits.steps)
    throw new BacklogError(
      `This has ${open} open tasks, and a plan can have ${inputLimits.steps}. Split it into several.`,
    )
  const warnings: PlanProblem[] = []
  const warn = (message: string, line = 1) => void warnings.push({ severity: 'warning', line, message })
  for (const message of backlog.warnings ?? []) warn(message)
  const { shared: context, notesOf, leftOut: unsent } = sortPassages(backlog.passages ?? [], warn)
  const backgroundOf = describeBackground(context.join('\n'), path, root)
  const hasNumberedItems = !backlog.hasKeys
  const steps = [...convertToSteps(backlog, warn)].map(([task, step]): Ticket => {
    const notes = notesOf.get(task) ?? []
    const hasLastingId = Boolean(task.id?.endsWith(step.id)) && (!hasNumberedItems || /^\p{L}/u.test(step.id))
    const request = withNotes(step.request, notes)
    return { ...step, request: request + backgroundOf(request), hasLastingId, notes }
  })
  if (steps.reduce((size, { request }) => size + request.length, 0) > inputLimits.typedBytes)
    throw new BacklogError(
      'With the text of their groups, these tasks are too long for one plan. Split the file into several.',
    )
  if (steps.length === 0) throw new BacklogError('Every task here is finished. Add one, or reopen one.')
  const title = backlog.title || basename(path, extname(path))
  const finished = backlog.tasks.filter(({ isFinished }) => isFinished).map(({ request }) => request)
  const { format, isOrdered, readings = [], folded } = backlog
  const leftOut = listLeftOut(backlog, unsent)
  return { format, title, isOrdered, steps, context, leftOut, readings, folded, finished, warnings }
}

function fileTypeOf(text: string, path: string): 'json' | 'csv' | 'office' | 'markdown' {
  if (/\.(xlsx?|ods|numbers|docx?|odt|pdf|rtf)$/i.test(path)) return 'office'
  if (/\.[ct]sv$/i.test(path)) return 'csv'
  return /\.(json[cl]?|ndjson)$/i.test(path) || /^\s*(\[\s*)?\{\s*"/.test(text) ? 'json' : 'markdown'
}

function readTasks(text: string, path: string, options: ReadingOptions): Backlog {
  const kind = fileTypeOf(text, path)
  if (kind === 'office') throw new BacklogError('tieoff reads only text files. Save this one as CSV or Markdown.')
  if (kind === 'csv') return readCsv(text)
  if (kind === 'json') return readJsonBacklog(text)
  const tooDeep = tooDeepLine(text)
  if (tooDeep) throw new BacklogError(nestingAdvice, tooDeep)
  return isTicketFile(text) && !options.by ? readTicketFile(text, path) : readMarkdown(text, options)
}

/** Whether a file is a plan (`sure`), may be a broken one (`maybe`), or is neither. */
export function planLikeness(text: string, path: string): PlanLikeness {
  if (basename(path) === 'CHAIN.md') return 'sure'
  return fileTypeOf(text, path) === 'markdown' ? markdownPlanLikeness(text) : 'none'
}
