import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import {
  type OpenBacklog,
  placeholderRequest,
  planLikeness,
  readBacklog,
  readPlan,
  readPlanText,
  writePlan,
} from '../plan/index.js'
import { detectProjectSettings } from '../project/index.js'
import { findRoot, folderNameOf } from '../store/index.js'
import { codeOf, InputError, isFile } from '../support/index.js'

/** Writes CHAIN.md at the top of the repository, from a backlog if one is given. */
export async function initPlan(cwd: string, file?: string) {
  const root = await findRoot(cwd)
  const path = join(root, 'CHAIN.md')
  const refusal = (plan: string) =>
    new InputError(`There is a plan at ${plan} already, and init never overwrites one. Edit it, or move it away first.`)
  if (existsSync(join(cwd, 'CHAIN.md'))) throw refusal(join(cwd, 'CHAIN.md'))
  const backlog = file === undefined ? undefined : await readBacklogFile(resolve(cwd, file), root)
  const { settings, runners } = await detectProjectSettings(root)
  const steps = backlog?.steps ?? [{ id: '1', request: placeholderRequest, buildsOn: [] }]
  const text = writePlan(backlog?.title ?? folderNameOf(root), settings, steps)
  await writeFile(path, text, { flag: 'wx' }).catch((error) => {
    throw codeOf(error) === 'EEXIST' ? refusal(path) : error
  })
  return { plan: await readPlan(path, root), backlog, settings, runners }
}

async function readBacklogFile(path: string, root: string): Promise<OpenBacklog> {
  if (!isFile(path))
    throw new InputError(`There is no file at ${path}. Give a backlog's file, or none for an empty plan.`)
  const text = await readPlanText(path)
  const likeness = planLikeness(text, path)
  const backlog = likeness === 'sure' ? undefined : readBacklog(text, path, root)
  if (backlog) return backlog
  if (likeness !== 'none')
    throw new InputError(`${path} reads as a plan already. Give it to \`tieoff validate\` or \`tieoff run\`.`)
  throw new InputError(
    `${path} holds no task. Write one for each item of a list, each heading, or each row of a CSV file.`,
  )
}
