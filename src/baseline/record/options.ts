import { isAbsolute, posix, relative, resolve } from 'node:path'
import { findAppService } from '../../environment/index.js'
import { compileUserMask } from '../../masks/index.js'
import {
  commandText,
  expandPattern,
  isClutter,
  isOutside,
  pathMatcher,
  readPathKind,
  relativeTo,
  walkFolder,
} from '../../plan/index.js'
import type { Project } from '../../project/index.js'
import { resolveCommit } from '../../store/index.js'
import {
  decodeText,
  InputError,
  inputLimits,
  isWithin,
  parseShell,
  readOrRefuse,
  realPath,
} from '../../support/index.js'
import type { BaselineSpec, RecordedRequest, StoredFile } from '../format.js'
import { readStoredFile } from '../observe/tree-files.js'
import { readHar } from './har.js'
import { readHttpFile } from './http-file.js'

/** The flags of `tieoff record` that say what to run. Paths are relative to the current folder. */
export interface BaselineFlags {
  file?: string[]
  inputs?: string
  seal?: string[]
  http?: string
  service?: string
  skipHeader?: string[]
  mask?: string[]
  against?: string
  againstCmd?: string
  faster?: number
  allowErrors?: boolean
}

interface RecordContext {
  project: Project
  cwd: string
}

const dataFile = /\.(csv|tsv|txt|jsonl?|ndjson|xml|ya?ml|md|sql|log|dat|in|bin|png|jpe?g|pdf|zip|gz|xlsx|sqlite|db)$/i
const settingsFile = /(^|\/)(package|composer|deno|[jt]sconfig[\w.]*|pom|requirements[\w-]*)\.\w+$/

const textTool = /^(cat|head|tail|sort|uniq|wc|cut|tr|grep|sed|awk|jq|diff|\w+sum|echo|printf|date|uuidgen|mktemp)( |$)/

export async function buildSpec(words: string[], flags: BaselineFlags, context: RecordContext): Promise<BaselineSpec> {
  refuseConflictingFlags(words, flags)
  const { root } = context.project
  const services = context.project.plan.chain.settings.services
  if (flags.http && words.length === 0 && !Object.hasOwn(services, flags.service ?? findAppService(services) ?? ''))
    throw new InputError(
      `The plan has no such service as ${flags.service ?? 'an app'}. Add one, or give the command that starts the app on $PORT after --.`,
    )
  const { mask: masks = [], against, againstCmd, faster } = flags
  for (const mask of masks) compileUserMask(mask)
  const files = (flags.file ?? []).map((path) => resolveInRepository(`--file ${path}`, path, context))
  const readProgram = (typed: string[]) => {
    const command = toArgv(typed, context)
    return { command, sealed: readSealedFiles(command, files, flags.seal ?? [], context) }
  }
  const commit = against === undefined ? undefined : await resolveCommit(root, against)
  if (against !== undefined && !commit)
    throw new InputError(
      `--against ${against}: no such commit. Give a branch, a tag or a commit id; for a program, use --against-cmd.`,
    )
  const isDifferential = commit || againstCmd || faster
  return {
    ...readProgram(words),
    dir: relativeTo(root, context.cwd),
    files,
    inputs: flags.inputs === undefined ? undefined : readInputs(resolve(context.cwd, flags.inputs)),
    requests: flags.http === undefined ? undefined : readRequests(resolve(context.cwd, flags.http)),
    service: flags.service,
    skippedHeaders: flags.skipHeader?.map((name) => name.toLowerCase()),
    allowsErrors: flags.allowErrors,
    masks,
    against: isDifferential ? { commit, ...(againstCmd && readProgram([againstCmd])) } : undefined,
    faster,
  }
}

function refuseConflictingFlags(words: string[], { http, inputs, file, service, skipHeader }: BaselineFlags): void {
  if (!http && words.join('').trim() === '')
    throw new InputError('Give the command after --, as in: tieoff record totals -- node shop.js total 100')
  if (http && (inputs || file))
    throw new InputError('--http takes neither --inputs nor --file. Record those as another baseline.')
  if (!http && (service || skipHeader)) throw new InputError('--service and --skip-header need --http FILE.')
  if (service && words.length > 0)
    throw new InputError('Give either --service or a command that starts the app, not both.')
}

function resolveInRepository(what: string, path: string, { project: { root }, cwd }: RecordContext): string {
  const found = relativeTo(root, realPath(resolve(cwd, path)))
  if (found === '' || isOutside(found))
    throw new InputError(`${what} is not inside the repository. Give a path below ${root}.`)
  return found
}

/** One word is a line for the shell. The checkout is hidden from commands, so paths into it are made relative. */
function toArgv(words: string[], { project: { root }, cwd }: RecordContext): string[] {
  const moved = words.map((word) =>
    isAbsolute(word) && isWithin(word, root)
      ? `./${relative(cwd, word)}`
      : word.replaceAll(`${root}/`, `${relative(cwd, root) || '.'}/`),
  )
  if (moved.length === 1 && /[\s|&;<>$]/.test(moved[0] ?? '')) return ['/bin/sh', '-c', ...moved]
  return /^\w+=/.test(moved[0] ?? '') ? ['env', ...moved] : moved
}

/** A command such as `cat prices.json` runs none of the project's code. Its files are what it checks, so none is sealed. */
function onlyShowsFiles(command: string[]): boolean {
  const lines = parseShell(commandText(command)).map(({ words }) => words.join(' '))
  return lines.every((line) => !line || (textTool.test(line) && !/^(sed|awk|jq).* -f/.test(line)))
}

/** The data files and sealed files that a command names, and those of --seal. An edit to one could hide a bug. */
function readSealedFiles(command: string[], written: string[], given: string[], context: RecordContext): StoredFile[] {
  const { root, isSealed } = context.project
  const words = command.flatMap((word) => [word, ...word.replace(/>+\s*\S+/g, '').split(/[\s"'=<;|&()`]+/)])
  const named = words
    .map((word) => relativeTo(root, resolve(context.cwd, word)))
    .filter((path) => !isOutside(path) && readPathKind(root, path) === 'file')
    .filter((path) => isSealed(path) || (dataFile.test(path) && !settingsFile.test(path) && !onlyShowsFiles(command)))
  const chosen = given.flatMap((typed) => {
    const pattern = resolveInRepository(`--seal ${typed}`, typed, context)
    const found = [...expandPattern(root, pattern)].filter(({ isFolder }) => !isFolder)
    if (found.length === 0) throw new InputError(`--seal ${typed} names no file.`)
    return found.map(({ path }) => path)
  })
  const isRead = (path: string) => !isClutter(path) && !written.some((pattern) => pathMatcher(pattern)(path))
  return [...new Set([...named, ...chosen])].filter(isRead).map((path) => readStoredFile(path, resolve(root, path)))
}

function readInputs(folder: string): StoredFile[] {
  const paths = [...walkFolder(folder, '')]
    .map(({ path }) => path)
    .filter((path) => !isClutter(path) && readPathKind(folder, path) === 'file')
  if (paths.length === 0)
    throw new InputError(`--inputs: there is no file in a folder ${folder}. Put one file there for each case.`)
  return paths.map((path) => readStoredFile(path, posix.join(folder, path)))
}

function readRequests(file: string): RecordedRequest[] {
  if (readPathKind('/', file) !== 'file')
    throw new InputError(`--http: there is no file at ${file}. Give a .http or a .har file.`)
  const text = decodeText(readOrRefuse(file, inputLimits.reportBytes, 'Keep only the requests that matter.'))
  const requests = /\.har$/i.test(file) || /^\s*\{\s*"/.test(text) ? readHar(text, file) : readHttpFile(text, file)
  if (requests.length === 0) throw new InputError(`${file} holds no request. Write one such as "GET /orders".`)
  const uses = new Map<string, number>()
  return requests.map((request) => {
    const name = request.name.replace(/\{\{.*?([\w-]+)\]? *\}\}/g, ':$1')
    uses.set(name, (uses.get(name) ?? 0) + 1)
    return { ...request, name: uses.get(name) === 1 ? name : `${name} #${uses.get(name)}` }
  })
}
