import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import {
  addTickets,
  type OpenBacklog,
  placeholderRequest,
  planLikeness,
  readBacklog,
  readPlan,
  readPlanText,
  recordOfBacklog,
  writePlan,
  writeTicketRecord,
} from '../plan/index.js'
import { detectProjectSettings } from '../project/index.js'
import { findRoot, folderNameOf } from '../store/index.js'
import { codeOf, InputError, isFile, replaceFile } from '../support/index.js'

/** Writes CHAIN.md at the top of the repository, from a backlog if one is given. A plan that is there gets the new tickets. */
export async function initPlan(cwd: string, file?: string, { dir }: { dir?: string } = {}) {
  const root = await findRoot(cwd)
  const existing = [cwd, root].map((folder) => join(folder, 'CHAIN.md')).find((path) => existsSync(path))
  const backlog = file === undefined ? undefined : await readBacklogFile(resolve(cwd, file), root)
  if (existing === undefined)
    return { kind: 'created', ...(await createPlan(root, backlog, cwd, dir)), backlog } as const
  if (!backlog) throw refusal(existing)
  return { kind: 'extended', ...(await extendPlan(existing, root, backlog)), backlog } as const
}

const refusal = (path: string) =>
  new InputError(
    `There is a plan at ${path} already, and init never overwrites one. Give a backlog to add its new tickets, or move the plan away first.`,
  )

async function createPlan(root: string, backlog: OpenBacklog | undefined, cwd: string, dir?: string) {
  const path = join(root, 'CHAIN.md')
  const { settings, runners } = await detectProjectSettings(root, { cwd, dir })
  const text = backlog
    ? writePlan(
        backlog.title,
        { ...settings, instructions: [settings.instructions, ...backlog.context].filter(Boolean).join('\n\n') },
        backlog.steps,
        writeTicketRecord(recordOfBacklog(backlog)),
      )
    : writePlan(folderNameOf(root), settings, [{ id: '1', request: placeholderRequest, buildsOn: [] }])
  await writeFile(path, text, { flag: 'wx' }).catch((error) => {
    throw codeOf(error) === 'EEXIST' ? refusal(path) : error
  })
  return { plan: await readPlan(path, root), settings, runners }
}

async function extendPlan(path: string, root: string, backlog: OpenBacklog) {
  const { chain, problems } = await readPlan(path, root)
  const fault = problems.find(({ severity }) => severity === 'error')
  // Rows that cannot be read might be taken for missing ones.
  if (fault && chain.steps.length === 0 && !fault.message.includes('has no steps'))
    throw new InputError(
      `${path}:${fault.line}: ${fault.message}\nNo ticket was added. Mend the plan, or move it away.`,
    )
  const bytes = await readFile(path)
  const additions = addTickets(bytes, backlog, path, root)
  if (!additions.bytes.equals(bytes)) replaceFile(path, additions.bytes)
  return { plan: await readPlan(path, root), additions }
}

async function readBacklogFile(path: string, root: string): Promise<OpenBacklog> {
  if (!isFile(path))
    throw new InputError(`There is no file at ${path}. Give a backlog's file, or none for an empty plan.`)
  const text = readPlanText(path)
  const likeness = planLikeness(text, path)
  const backlog = likeness === 'sure' ? undefined : readBacklog(text, path, root)
  if (backlog) return backlog
  if (likeness !== 'none')
    throw new InputError(`${path} reads as a plan already. Give it to \`tieoff validate\` or \`tieoff run\`.`)
  throw new InputError(
    `${path} holds no task. Write one for each item of a list, each heading, or each row of a CSV file.`,
  )
}
