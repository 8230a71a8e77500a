import { posix } from 'node:path'
import { joinPath, parsePackageJson } from '../../runners/index.js'
import { escapeRegExp, parentsOf, programsRunBy } from '../../support/index.js'

/** What one file does with a path that it spells out. */
export interface FileUse {
  /** It reads or starts the file, and does not allow for its absence. */
  needs: boolean
  writes: boolean
}

const code = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php)$/
const shell = /\.(ba|z)?sh$|(^|\/)(Makefile|(bin|scripts?)\/[^./]+)$/
const reads =
  /\b(readFile(Sync)?|createReadStream|sendFile|open|read_(text|bytes|csv|json|to_string)|ReadFile|Open|File\.read|file_get_contents|spawn(Sync)?|fork|execFile(Sync)?|Worker)\s*\(/
const writes =
  /\b((write|append|copy)File(Sync)?|createWriteStream|write_(text|bytes)|dump|to_(csv|json)|WriteFile|os\.Create|fs::write|File(\.write|::create)|file_put_contents)\s*\(|\bopen\((?=([^()]|\([^()]*\))*,\s*(mode=)?['"][wax]|['"][wax]b?\+?['"])/
const asksIfThere = /\b(exists(Sync)?|is_?file)\s*\(/
const absenceError = /\b(ENOENT|FileNotFoundError|IsNotExist|ErrNotExist|NotFound)\b/
/** A path, whole or in parts as in `join(here, 'data', 'rates.json')`. */
const spelledPath = /(["'`}])[\w./-]+["'`](\s*[,/+]\s*["'][\w./-]+["'])*/g
const stringOrComment = {
  hash: /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*/g,
  slash: /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)|(?<!\\)\/\/.*|(?<!\\)\/\*[\s\S]*?\*\/|^\s*#.*/gm,
}
/** Stands for the path in question, wherever it is spelled or named by a variable. */
const mark = '§'
const definition = /([A-Za-z_$][\w$]*)\s*(?::\s*\w+\s*)?:?=(?![=>])(?:(?!=>|function)[^=])*§/

/** Whether `findUses` can read a file. */
export function isProgram(file: string): boolean {
  return code.test(file) || shell.test(file) || posix.basename(file) === 'package.json'
}

/** What a program or a manifest does with each of `paths` that it spells out. */
export function findUses(file: string, text: string, paths: ReadonlySet<string>): Map<string, FileUse> {
  if (posix.basename(file) === 'package.json') return usesInManifest(file, text, paths)
  if (!code.test(file)) return usesInShell(['', ...parentsOf(file)], text, paths)
  const source = text.replace(stringOrComment[/\.(py|rb)$/.test(file) ? 'hash' : 'slash'], '$1')
  const spelled = new Set((source.match(spelledPath) ?? []).flatMap((run) => pathsOf(file, run)))
  return new Map(
    [...spelled].filter((path) => paths.has(path)).map((path) => [path, useOf(statementsOf(file, source, path))]),
  )
}

function pathsOf(file: string, run: string): string[] {
  const parts = [...run.matchAll(/["'`}]([\w./-]+)["'`]/g)].map(([, part = '']) => part)
  const names = parts.map((_, index) => `./${parts.slice(0, index + 1).join('/')}`)
  return ['', ...parentsOf(file)].flatMap((folder) => names.map((name) => joinPath(folder, name)))
}

/** A program's statements, with a mark for the path and for each variable that holds it. */
function statementsOf(file: string, source: string, path: string): string[] {
  const marked = source.replace(spelledPath, (run) => (pathsOf(file, run).includes(path) ? mark + run : run))
  let statements = marked.replace(/([(,=])\s*\n\s*/g, '$1 ').split(/[;\n]/)
  const names = new Set<string>()
  const nextName = () => statements.map(nameDefinedBy).find((name) => name && !names.has(name))
  for (let name = nextName(); name; name = nextName()) {
    names.add(name)
    const mention = new RegExp(`(?<![\\w$/'"-])${escapeRegExp(name)}(?![\\w$'"]|\\s*(:\\s*\\w+\\s*)?:?=[^=])`, 'g')
    statements = statements.map((statement) => statement.replace(mention, mark))
  }
  return statements
}

function nameDefinedBy(statement: string): string | undefined {
  if (!statement.includes(mark)) return undefined
  return [reads, writes, asksIfThere].some((call) => call.test(statement)) ? undefined : definition.exec(statement)?.[1]
}

function useOf(statements: string[]): FileUse {
  const text = statements.join('\n')
  const isRead = (statement: string) =>
    statement.includes(mark) && callsOf(reads, statement).some((call) => call.includes(mark))
  const direct = (pattern: RegExp) => callsOf(pattern, text).some((call) => call.includes(mark))
  // A path that is handed on may be what any call is about, other than one that spells out its own.
  const isHandedOn = statements.some((each) => each.includes(mark) && !isRead(each) && !nameDefinedBy(each))
  const isDone = (pattern: RegExp) =>
    direct(pattern) || (isHandedOn && callsOf(pattern, text).some((call) => !/^\(?\s*["'][\w./-]+["']/.test(call)))
  const isCaught = (at: number) => {
    const after = statements.slice(at, at + 20).join('\n')
    return absenceError.test(after.split(/\n\s*(?:try|def|func|fn|function|export)\b/)[0] ?? '')
  }
  const reading = statements.flatMap((statement, at) => (isRead(statement) ? at : []))
  const isRequired =
    reading.length > 0 ? !reading.every(isCaught) : reads.test(text) && !writes.test(text) && !absenceError.test(text)
  return { needs: isRequired && !isDone(writes) && !isDone(asksIfThere), writes: isDone(writes) }
}

/** What each of these calls acts on: the arguments that are no calls to read, or the object whose method it is. */
function callsOf(pattern: RegExp, text: string): string[] {
  return [...text.matchAll(new RegExp(pattern, 'g'))].map(({ 0: call, index }) => {
    const given = /^([^()\n]|\(([^()\n]|\([^()\n]*\))*\))*/.exec(text.slice(index + call.length))?.[0] ?? ''
    const before = text.slice(Math.max(0, index - 200), index)
    const owner = /(\w*\(([^()\n]|\([^()\n]*\))*\)|[\w§]+)\.$/.exec(before)?.[0] ?? ''
    if (/^(read|write)_(text|bytes)/.test(call) || given === '' || owner.includes(mark)) return owner
    return given.split(reads)[0] ?? ''
  })
}

function usesInManifest(file: string, text: string, paths: ReadonlySet<string>): Map<string, FileUse> {
  const folders = [parentsOf(file).at(-1) ?? '']
  const uses = usesInShell(folders, Object.values(parsePackageJson(text)?.scripts ?? {}).join('\n'), paths)
  const programs = /"bin"\s*:\s*("[^"]*"|\{[^}]*\})/.exec(text)?.[1]?.match(/(?<=")[\w./-]+(?="(?!\s*:))/g) ?? []
  for (const name of [...programs, ...(text.match(/(?<=["\s])[\w./-]+\.([cm]?[jt]s|sh|py)(?=["\s])/g) ?? [])]) {
    const path = joinPath(file, '..', name)
    if (paths.has(path) && !uses.has(path)) uses.set(path, { needs: true, writes: false })
  }
  return uses
}

/** Options and redirections are found in the plain text, since they may be inside quotes, as in `sh -c 'a > b'`. */
function usesInShell(folders: string[], text: string, paths: ReadonlySet<string>): Map<string, FileUse> {
  const placesOf = (words: string[]) =>
    words.flatMap((word) => folders.map((folder) => joinPath(folder, word.replace(/^\$(\w+|\{.*?\})\//, ''))))
  const commands = text.replace(/(^|\s)#.*/g, '').replace(/["']/g, '')
  const after = (pattern: RegExp) => placesOf([...commands.matchAll(pattern)].map(([, word = '']) => word))
  const [run, tested] = [placesOf(programsRunBy(text)), after(/(?:\[|test|!) -[efxrs] ([^\s;&|]+)/g)]
  const settings = after(/(?:\s--(?:config|project)[ =]|\b(?:tsc -p|make -f) )([^\s;&|]+)/g)
  const written = after(/(?:>\s*|\s(?:-o|--out(?:put|file|-file)?)[ =])([^\s;&|>]+)/g)
  const useOf = (path: string) => ({
    needs: !written.includes(path) && !tested.includes(path),
    writes: written.includes(path),
  })
  return new Map([...run, ...settings, ...written].filter((path) => paths.has(path)).map((path) => [path, useOf(path)]))
}
