import { posix } from 'node:path'
import type { Project } from '../runners/runner.js'
import { joinPath } from '../runners/tree.js'
import { hasSecretName } from '../store/secret-files.js'
import { parentsOf } from '../support/paths.js'
import { importersOf } from './imports.js'

/** Files that are beside a piece of work, and not in it. */
export interface Candidates extends Project {
  /** Those that the step wrote. */
  fresh: ReadonlySet<string>
}

const madeAtRunTime =
  /\.(log|db|sqlite3?|pid|sock|lock|tmp|cache|pyc)$|(^|\/)\.?(logs?|te?mp|cache|coverage)\/.*\.(json|txt|csv|html)$/
const personal =
  /\.local\.\w+$|\blocal[_-](settings|config)\.\w+$|\b(settings|config)[_/-]local\.\w+$|(^|\/)secrets\.\w+$/
const template = /[._-](example|sample|template|dist)(?=\.|$)/
const generated = /@generated|do not edit|^\W*((this )?(file|code) (is |was )?)?(auto-?|automatically )?generated\b/im
const code = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php|sh)$/
const reads =
  /\b(readFile(Sync)?|createReadStream|sendFile|open|read_(text|bytes|csv|json|to_string)|ReadFile|Open|File\.read|file_get_contents|spawn(Sync)?|fork|execFile(Sync)?|Worker)\s*\(/
const writes =
  /\b((write|append|copy)File(Sync)?|createWriteStream|write_(text|bytes)|dump|to_(csv|json)|WriteFile|os\.Create|fs::write|File(\.write|::create)|file_put_contents)\s*\(|\bopen\(.*,\s*(mode=)?['"][wax]/
const allowsAbsence = /\b(exists(Sync)?|is_?file|ENOENT|FileNotFoundError|IsNotExist|ErrNotExist|NotFound)\b/
// One statement, whose failure is passed over.
const optionalImports = [
  /\btry\s*\{\s*[^\n{}]*\}?[^\n{}]*\s*\}\s*catch\b[^{]*\{(?![^}]*\b(throw|exit|exitCode|error)\b)/g,
  /\btry:\s*(from|import) .*\s*except \(?(ImportError|ModuleNotFoundError)\b.*:(?!\s*(raise|sys\.exit))/g,
]

/**
 * The candidates without which the work is incomplete, each with a file that needs it. What the tree already used
 * before the step counts only if the step wrote it: a project may rely on an ignored file on purpose.
 */
export async function neededFiles(
  trees: { before: Project; after: Project; changed: string[] },
  candidates: Candidates,
): Promise<Map<string, string>> {
  const { before, after, changed } = trees
  const templated = new Set(after.files.filter((path) => template.test(path)).map((path) => path.replace(template, '')))
  const open = candidates.files.filter(
    (path) => !madeAtRunTime.test(path) && !personal.test(path) && !hasSecretName(path) && !templated.has(path),
  )
  const fresh = open.filter((path) => candidates.fresh.has(path))
  const project = {
    files: after.files,
    read: async (path: string) => (await after.read(path)) ?? candidates.read(path),
  }
  const found = await usersOf(project, changed, open)
  const usual = await usersOf(before, changed, [...found.keys()])
  for (const path of usual.keys()) if (!candidates.fresh.has(path)) found.delete(path)
  for (const [path, user] of await usersOf(
    project,
    [...after.files],
    fresh.filter((path) => !found.has(path)),
  ))
    found.set(path, user)

  const needed = new Map<string, string>()
  for (let next = found; next.size > 0; ) {
    const sources: string[] = []
    for (const [path, user] of next) {
      if (await isMadeByProgram(after, path, await candidates.read(path))) continue
      needed.set(path, user)
      sources.push(path)
    }
    const unseen = open.filter((path) => !found.has(path))
    next = await usersOf(project, sources, unseen)
    for (const [path, user] of next) found.set(path, user)
  }
  return needed
}

/** For each of `paths` that one of `users` imports, reads or starts, that user. */
async function usersOf(project: Project, users: string[], paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map()
  const read = async (path: string) => {
    const text = await project.read(path)
    return text && optionalImports.reduce((rest, pattern) => rest.replace(pattern, ''), text)
  }
  const [found, wanted] = [await importersOf({ files: project.files, read }, users, paths), new Set(paths)]
  for (const user of users) {
    const isManifest = posix.basename(user) === 'package.json'
    const text = ((isManifest || code.test(user)) && (await read(user))) || ''
    const isReader = reads.test(text) && !writes.test(text) && !allowsAbsence.test(text)
    const named = isManifest ? entryPointsIn(user, text) : isReader ? pathsIn(user, text) : []
    for (const path of named) if (wanted.has(path) && !found.has(path)) found.set(path, user)
  }
  return found
}

function entryPointsIn(manifest: string, text: string): string[] {
  const names = text.match(/(?<=["\s])[\w./-]+\.([cm]?[jt]s|sh|py)(?=["\s])/g) ?? []
  return names.map((name) => joinPath(manifest, '..', name))
}

/** The paths that a file spells out, whole or in parts as in `join(here, 'data', 'rates.json')`. */
function pathsIn(file: string, text: string): string[] {
  const uncommented = text.replace(/^\s*(\/\/|#|\*).*/gm, '')
  const runs = uncommented.match(/(["'`}])[\w./-]+["'`](\s*[,/+]\s*["'][\w./-]+["'])*/g) ?? []
  return runs.flatMap((run) => {
    const parts = [...run.matchAll(/["'`}]([\w./-]+)["'`]/g)].map(([, part = '']) => part)
    const names = parts.map((_, index) => `./${parts.slice(0, index + 1).join('/')}`)
    return ['', ...parentsOf(file)].flatMap((folder) => names.map((name) => joinPath(folder, name)))
  })
}

/** Whether a file says that a tool made it, or a program of the project spells its path and writes files. */
async function isMadeByProgram(project: Project, path: string, text = ''): Promise<boolean> {
  if (generated.test(text.slice(0, 500)) || /^\/\/# sourceMappingURL=/m.test(text)) return true
  for (const file of project.files.filter((other) => code.test(other))) {
    const source = (await project.read(file)) ?? ''
    const isWriter =
      source.includes(posix.basename(path)) && writes.test(source) && pathsIn(file, source).includes(path)
    if (isWriter && !(await importersOf(project, [file], [path])).has(path)) return true
  }
  return false
}
