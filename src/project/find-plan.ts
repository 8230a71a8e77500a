import { existsSync, statSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import {
  type OpenBacklog,
  type Plan,
  parsePlan,
  placeholderRequest,
  planLikeness,
  readBacklog,
  readPlan,
  readPlanText,
  writePlan,
} from '../plan/index.js'
import { detectSettings } from '../runners/index.js'
import { searchPath } from '../sandbox/index.js'
import { findRoot, folderNameOf, git, listIgnoredPaths, splitNul } from '../store/index.js'
import { codeOf, decodeText, InputError } from '../support/index.js'

/** Reads a plan, or a backlog as the plan that `init` would write. A resume gives the settings that its run began with. */
export async function readPlanOrBacklog(path: string, root: string, detected?: object): Promise<Plan> {
  const text = await readPlanText(path)
  const work = planLikeness(text, path) === 'none' ? readBacklog(text, path, root) : undefined
  if (!work) return parsePlan(text, path, root)
  const settings = detected ?? (await detectProjectSettings(root)).settings
  const plan = parsePlan(writePlan(work.title, settings, work.steps), path, root)
  // Lines of the plan's text would mean nothing to someone who has only the backlog.
  const lineOf = (id?: string) => work.steps.find((step) => step.id === id)?.line ?? 1
  const { steps } = plan.chain
  const problems = plan.problems.map((problem) => ({
    ...problem,
    line: lineOf(steps.find(({ line }) => line === problem.line)?.id),
  }))
  return {
    ...plan,
    chain: { ...plan.chain, steps: steps.map((step) => ({ ...step, line: lineOf(step.id) })) },
    problems: [...work.warnings, ...problems],
    detected: { ...settings },
  }
}

/** Writes CHAIN.md at the top of the repository, from a backlog if one is given. */
export async function initPlan(cwd: string, file?: string) {
  const root = await findRoot(cwd)
  const path = join(root, 'CHAIN.md')
  const refusal = (plan: string) =>
    new InputError(`There is a plan at ${plan} already, and init never overwrites one. Edit it, or move it away first.`)
  if (existsSync(join(cwd, 'CHAIN.md'))) throw refusal(join(cwd, 'CHAIN.md'))
  const work = file === undefined ? undefined : await readBacklogFile(resolve(cwd, file), root)
  const { settings, runners } = await detectProjectSettings(root)
  const steps = work?.steps ?? [{ id: '1', request: placeholderRequest, buildsOn: [] }]
  await writeFile(path, writePlan(work?.title ?? folderNameOf(root), settings, steps), { flag: 'wx' }).catch(
    (error) => {
      throw codeOf(error) === 'EEXIST' ? refusal(path) : error
    },
  )
  return { plan: await readPlan(path, root), work, settings, runners }
}

async function readBacklogFile(path: string, root: string): Promise<OpenBacklog> {
  if (!isFile(path))
    throw new InputError(`There is no file at ${path}. Give a backlog's file, or none for an empty plan.`)
  const text = await readPlanText(path)
  const likeness = planLikeness(text, path)
  const work = likeness === 'sure' ? undefined : readBacklog(text, path, root)
  if (work) return work
  if (likeness !== 'none')
    throw new InputError(`${path} reads as a plan already. Give it to \`tieoff validate\` or \`tieoff run\`.`)
  throw new InputError(
    `${path} holds no task. Write one for each item of a list, each heading, or each row of a CSV file.`,
  )
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile()
}

export async function detectProjectSettings(root: string) {
  const listing = await git(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root })
  const files = [...new Set(splitNul(listing))].filter((file) => existsSync(join(root, file)))
  const read = (file: string) => readFile(join(root, file)).then(decodeText, () => undefined)
  // A virtualenv is sometimes named .env.
  const ignored = (await listIgnoredPaths(root)).filter((file) => isFile(join(root, file)))
  const isInstalled = (program: string) => searchPath().some((folder) => isFile(join(folder, program)))
  return detectSettings({ files, read }, ignored, isInstalled)
}
