import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import {
  addCopies,
  addTickets,
  packageOfPlan,
  placeholderRequest,
  readPlan,
  readPlanText,
  recordOfBacklog,
  writePlan,
  writeTicketRecord,
} from '../../plan/index.js'
import { detectProjectSettings, type ProjectDetection } from '../../project/index.js'
import { findRoot, folderNameOf } from '../../store/index.js'
import { codeOf, InputError, isWithin, realPath, replaceFile } from '../../support/index.js'
import { type GivenBacklog, readAsRecorded, readGivenBacklog } from './given-backlog.js'

export interface InitOptions {
  /** The package of a monorepo to take. Default: the one that `cwd` is in. */
  dir?: string
  /** The name of one of the backlog's readings. */
  by?: string
  /** Takes GitHub's open issues as the backlog: all of them, or those that this search finds. */
  github?: string | boolean
}

export type InitResult = Awaited<ReturnType<typeof initPlan>>

/** Writes CHAIN.md at the top of the repository, from a backlog if one is given. A plan that is there gets the new tickets. */
export async function initPlan(cwd: string, file?: string, options: InitOptions = {}) {
  const root = await findRoot(cwd)
  const given = await readGivenBacklog(cwd, root, file, options)
  const result = await writeOrExtend(root, cwd, given, options)
  const usual = [cwd, root].map(planIn).find((path) => existsSync(path))
  return { ...result, isUsualPlace: usual !== undefined && realPath(usual) === realPath(result.plan.path) }
}

const planIn = (folder: string) => join(folder, 'CHAIN.md')

async function writeOrExtend(root: string, cwd: string, given: GivenBacklog | undefined, { dir, by }: InitOptions) {
  const detection = await detectProjectSettings(root, { cwd, dir }, given)
  const ofPackage = planIn(join(root, detection.dir))
  const existing = [planIn(cwd), ofPackage, planIn(root)].find((path) => existsSync(path))
  if (existing === undefined) return createPlan(planIn(root), root, given, detection)

  const text = readPlanText(existing)
  const recorded = given && readAsRecorded(given, text)
  const hadDir = packageOfPlan(text)
  const isOtherPackage = (dir !== undefined || detection.dir !== '') && detection.dir !== hadDir
  const isOtherReading = by !== undefined && recorded?.backlog !== given?.backlog
  const backlog = by === undefined ? recorded : given
  const detectAsBefore = (read?: GivenBacklog) =>
    detectProjectSettings(
      root,
      { cwd: join(root, hadDir), dir: existsSync(join(root, hadDir)) ? '.' : undefined },
      read,
    )
  if (isOtherPackage || isOtherReading) {
    // Nothing is lost with a plan that `init` could write again.
    if (text === planText(root, recorded, await detectAsBefore(recorded))) {
      const chosen = isOtherPackage
        ? await detectProjectSettings(root, { cwd, dir }, backlog)
        : await detectAsBefore(backlog)
      return createPlan(existing, root, backlog, chosen, { replaces: true })
    }
    if (isOtherReading)
      throw new InputError(
        `${existing} has another reading of this backlog, and has changed since. Move it away to start again with --by ${by}.`,
      )
    if (!existsSync(ofPackage) && (hadDir !== '' || dir !== undefined))
      return createPlan(ofPackage, root, given, detection)
  }
  if (!backlog) throw refusal(existing)
  return extendPlan(existing, root, backlog, await detectAsBefore(backlog))
}

const refusal = (path: string) =>
  new InputError(
    `There is a plan at ${path} already, and init never overwrites one. Give a backlog to add its new tickets, or move the plan away first.`,
  )

function planText(root: string, given: GivenBacklog | undefined, { settings }: ProjectDetection): string {
  if (!given) return writePlan(folderNameOf(root), settings, [{ id: '1', request: placeholderRequest, buildsOn: [] }])
  const { title, context, steps } = given.backlog
  const instructions = [settings.instructions, ...context].filter(Boolean).join('\n\n')
  return writePlan(title, { ...settings, instructions }, steps, writeTicketRecord(recordOfBacklog(given.backlog)))
}

async function createPlan(
  path: string,
  root: string,
  given: GivenBacklog | undefined,
  detection: ProjectDetection,
  { replaces = false } = {},
) {
  const text = planText(root, given, detection)
  if (replaces) replaceFile(path, text)
  else
    await writeFile(path, text, { flag: 'wx' }).catch((error) => {
      throw codeOf(error) === 'EEXIST' ? refusal(path) : error
    })
  return { kind: 'created', ...detection, plan: await readPlan(path, root), backlog: given?.backlog } as const
}

async function extendPlan(path: string, root: string, { backlog }: GivenBacklog, { cited }: ProjectDetection) {
  const { chain, problems } = await readPlan(path, root)
  const fault = problems.find(({ severity }) => severity === 'error')
  // Rows that cannot be read might be taken for missing ones.
  if (fault && chain.steps.length === 0 && !fault.message.includes('has no steps'))
    throw new InputError(
      `${path}:${fault.line}: ${fault.message}\nNo ticket was added. Mend the plan, or move it away.`,
    )
  const bytes = await readFile(path)
  const additions = addTickets(bytes, backlog, path, root)
  const isCopied = (file: string) => chain.settings.copy.some((entry) => isWithin(file, entry))
  // A file that only old tickets cite may have been taken out of `copy` on purpose.
  const isNewlyCited = (file: string) =>
    additions.contextIn !== undefined ||
    additions.added.some(({ request }) => request.includes(basename(file)) || request.includes(`${dirname(file)}/`))
  const lacking = cited.filter((file) => !isCopied(file) && isNewlyCited(file))
  const withCopies = lacking.length > 0 ? addCopies(additions.bytes, lacking) : additions.bytes
  const written = withCopies ?? additions.bytes
  if (!written.equals(bytes)) replaceFile(path, written)
  const note = `${withCopies ? 'Added to "copy"' : 'Add these to "copy"'}, as git ignores them and the new tickets cite them: ${lacking.join(', ')}.`
  const notes = lacking.length > 0 ? [note] : []
  return { kind: 'extended', plan: await readPlan(path, root), backlog, additions, notes } as const
}
