import { posix } from 'node:path'
import type { ProjectFiles } from '../../runners/index.js'
import { holdsSecrets } from '../../store/index.js'
import { findImporters } from '../imports/importers.js'
import { findUses, isProgram } from './file-uses.js'

/** Files that are beside a piece of work, and not in it. */
export interface LeftOutCandidates extends ProjectFiles {
  /** Those that the step wrote. */
  fresh: ReadonlySet<string>
}

const madeAtRunTime =
  /\.(log|db|sqlite3?|pid|sock|lock|tmp|cache|pyc)$|(^|\/)\.?(logs?|te?mp|cache|coverage)\/.*\.(json|txt|csv|html)$/
const personal =
  /\.local\.\w+$|\blocal[_-](settings|config)\.\w+$|\b(settings|config)[_/-]local\.\w+$|(^|\/)secrets\.\w+$/
const template = /[._-](example|sample|template|dist)(?=\.|$)/
const generated =
  /@generated|^\W*((this )?(file|code) (is |was )?)?(auto-?|automatically )?generated\b|generated\b[\s\S]*do not edit|do not edit[\s\S]*generated\b/im
// One statement, whose failure is passed over.
const optionalImports = [
  /\btry\s*\{\s*[^\n{}]*\}?[^\n{}]*\s*\}\s*catch\b[^{]*\{(?![^}]*\b(throw|exit|exitCode|error)\b)/g,
  /\btry:\s*(from|import) .*\s*except \(?(ImportError|ModuleNotFoundError)\b.*:(?!\s*(raise|sys\.exit))/g,
]

/**
 * The candidates without which the work is incomplete, each with a file that needs it. What the tree already used
 * before the step counts only if the step wrote it: a project may rely on an ignored file on purpose.
 */
export async function findNeededFiles(
  trees: { before: ProjectFiles; after: ProjectFiles; changed: string[] },
  candidates: LeftOutCandidates,
): Promise<Map<string, string>> {
  const { before, after, changed } = trees
  const templated = new Set(after.files.filter((path) => template.test(path)).map((path) => path.replace(template, '')))
  const isExcused = (path: string) => madeAtRunTime.test(path) || personal.test(path)
  // A name is only a hint, which an import of a file that the step wrote outranks.
  const open = candidates.files.filter(
    (path) => !templated.has(path) && (candidates.fresh.has(path) || !isExcused(path)),
  )
  const findUsersAmong = (tree: ProjectFiles, users: string[], paths: string[]) =>
    findUsers(tree, users, paths, new Set(paths.filter((path) => !isExcused(path))))
  const fresh = open.filter((path) => candidates.fresh.has(path))
  const read = async (path: string) => (await after.read(path)) ?? candidates.read(path)
  const project = { files: after.files, read }
  const found = await findUsersAmong(project, changed, open)
  const usual = await findUsersAmong(before, changed, [...found.keys()])
  for (const path of usual.keys()) if (!candidates.fresh.has(path)) found.delete(path)
  const unclaimed = fresh.filter((path) => !found.has(path))
  for (const [path, user] of await findUsersAmong(project, [...after.files], unclaimed)) found.set(path, user)

  const needed = new Map<string, string>()
  for (let next = found; next.size > 0; ) {
    const sources: string[] = []
    for (const [path, user] of next) {
      const text = (await candidates.read(path)) ?? ''
      if (holdsSecrets(path, text) || (await isMadeByProgram(after, path, text))) continue
      needed.set(path, user)
      sources.push(path)
    }
    const unseen = open.filter((path) => !found.has(path))
    next = await findUsersAmong(project, sources, unseen)
    for (const [path, user] of next) found.set(path, user)
  }
  return needed
}

/** For each of `paths` that one of `users` imports, and each of `readable` that one reads or starts, that user. */
async function findUsers(
  project: ProjectFiles,
  users: string[],
  paths: string[],
  readable: Set<string>,
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map()
  const read = async (path: string) => {
    const text = await project.read(path)
    return text && optionalImports.reduce((rest, pattern) => rest.replace(pattern, ''), text)
  }
  const found = await findImporters({ files: project.files, read }, users, paths)
  for (const user of readable.size > 0 ? users.filter(isProgram) : [])
    for (const [path, { needs }] of findUses(user, (await read(user)) ?? '', readable))
      if (needs && !found.has(path)) found.set(path, user)
  return found
}

/** Whether a file is compiled or says that a tool made it, or a program of the project writes it. */
async function isMadeByProgram(project: ProjectFiles, path: string, text: string): Promise<boolean> {
  if (generated.test(text.slice(0, 500)) || /^\/\/# sourceMappingURL=/m.test(text)) return true
  // A file that is too large to read has no text.
  if (['', '.exe'].includes(posix.extname(path)) && (text === '' || text.includes('\0'))) return true
  for (const file of project.files.filter(isProgram)) {
    const source = (await project.read(file)) ?? ''
    const isWriter = source.includes(posix.basename(path)) && findUses(file, source, new Set([path])).get(path)?.writes
    if (isWriter && !(await findImporters(project, [file], [path])).has(path)) return true
  }
  return false
}
