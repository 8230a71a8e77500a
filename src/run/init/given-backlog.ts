import { resolve } from 'node:path'
import {
  backlogFileIn,
  type OpenBacklog,
  parsePlan,
  planLikeness,
  readBacklog,
  readBacklogFolder,
  readGitHubBacklog,
  readPlanText,
  readTicketRecord,
  recordOfBacklog,
} from '../../plan/index.js'
import type { BacklogSource } from '../../project/index.js'
import { InputError, isFile, isFolder } from '../../support/index.js'

export interface GivenBacklog extends BacklogSource {
  /** Gives one of its readings, or with no name the usual one. */
  readBy?(name?: string): OpenBacklog
}

/** The backlog that `init` was given, if any. */
export async function readGivenBacklog(
  cwd: string,
  root: string,
  file: string | undefined,
  { by, github }: { by?: string; github?: string | boolean },
): Promise<GivenBacklog | undefined> {
  if (file === undefined && by !== undefined)
    throw new InputError(`--by ${by} chooses a reading of a backlog's file. Give that file too.`)
  const asksGitHub = github !== undefined && github !== false
  if (asksGitHub && file !== undefined)
    throw new InputError(`Give ${file} or --github, not both. A query of several words needs quotes around it.`)
  if (asksGitHub) return { backlog: readGitHubBacklog(github === true ? '' : github, root) }
  if (file === undefined) return undefined
  const given = resolve(cwd, file)
  const path = backlogFileIn(given) ?? given
  if (isFolder(path)) return { path, backlog: readBacklogFolder(path, root) }
  return { path, backlog: readBacklogFile(path, root, by), readBy: (name) => readBacklogFile(path, root, name) }
}

/** The reading that a plan was written from, where it knows any ticket, so that no other is added beside it. */
export function readAsRecorded(given: GivenBacklog, planText: string): GivenBacklog {
  const recorded = new Set(readTicketRecord(planText).tickets.map(({ key }) => key))
  const countKnown = (backlog: OpenBacklog) =>
    recordOfBacklog(backlog).tickets.filter(({ key }) => recorded.has(key)).length
  const usual = given.readBy?.() ?? given.backlog
  const others = [usual, ...usual.readings.slice(1).flatMap(({ name }) => given.readBy?.(name) ?? [])]
  const backlog = others.reduce((best, other) => (countKnown(other) > countKnown(best) ? other : best), given.backlog)
  return { ...given, backlog }
}

function readBacklogFile(path: string, root: string, by?: string): OpenBacklog {
  if (!isFile(path))
    throw new InputError(`There is no file at ${path}. Give a backlog's file or folder, or none for an empty plan.`)
  const text = readPlanText(path)
  const likeness = planLikeness(text, path)
  const backlog = likeness === 'sure' ? undefined : readBacklog(text, path, root, { by })
  if (backlog) return backlog
  const { chain, problems } = parsePlan(text, path, root)
  const fault = problems.find(({ severity }) => severity === 'error')
  if (likeness !== 'none' && fault && chain.steps.length === 0)
    throw new InputError(
      `${path}:${fault.line}: This has a plan's settings or table, so it is no backlog. As a plan: ${fault.message}`,
    )
  if (likeness !== 'none')
    throw new InputError(`${path} reads as a plan already. Give it to \`tieoff validate\` or \`tieoff run\`.`)
  throw new InputError(
    `${path} holds no task. Write one for each item of a list, each heading, or each row of a CSV file.`,
  )
}
