import { posix } from 'node:path'
import { joinPath, type ProjectFiles } from '../../runners/index.js'
import { groupBy } from '../../support/index.js'
import { goImports, jvmImports, rustImports } from './compiled.js'
import { javascriptImports } from './javascript.js'
import { pythonImports } from './python.js'
import { foldersAround, type ImportReader } from './reader.js'

const readers: [RegExp, ImportReader][] = [
  [/\.([cm]?[jt]sx?|vue|svelte|astro)$/, javascriptImports],
  [/\.pyi?$/, pythonImports],
  [/\.go$/, goImports],
  [/\.rs$/, rustImports],
  [/\.(java|kt|scala)$/, jvmImports],
]

/**
 * For each imported candidate, the first file that imports it. A candidate need not be among the project's files; an
 * import that one of those satisfies never counts for a candidate outside them.
 */
export async function findImporters(
  project: ProjectFiles,
  importers: string[],
  candidates: string[],
): Promise<Map<string, string>> {
  const [own, wanted] = [new Set(project.files), new Set(candidates)]
  const folders = groupBy(new Set([...own, ...wanted]), (path) => posix.dirname(path).replace(/^\.$/, ''))
  const found = new Map<string, string>()
  for (const path of wanted.size > 0 ? importers : []) {
    const read = readers.find(([pattern]) => pattern.test(path))?.[1] ?? includeReaderOf(path)
    const text = read && (await project.read(path))
    if (!read || !text) continue
    for (const places of await read({ path, text, project, folders })) {
      const target = places.find((place) => own.has(place)) ?? places.find((place) => wanted.has(place))
      if (target && target !== path && wanted.has(target) && !found.has(target)) found.set(target, path)
    }
  }
  return found
}

/** A language that names other files by their paths. */
interface IncludeSyntax {
  files: RegExp
  /** Captures the path. */
  statement: RegExp
  /** What may be left off the path's end, and the folders that it may be looked up in. */
  endings?: string[]
  roots?: string[]
}

const includeSyntaxes: IncludeSyntax[] = [
  { files: /\.(c|cc|cpp|cxx|h|hh|hpp|mm?)$/, statement: /^[ \t]*#\s*include\s*"(.+?)"/gm, roots: ['include', 'src'] },
  {
    files: /\.(rb|rake|ru)$/,
    statement: /^[ \t]*(?:require_relative|require|load)[ (]+['"](.+?)['"]/gm,
    endings: ['.rb'],
    roots: ['lib'],
  },
  { files: /\.php$/, statement: /^[^#*/\n]*\b(?:require|include)(?:_once)?[ (]*(?:__DIR__\s*\.\s*)?['"](.+?)['"]/gm },
  { files: /\.(ba|z)?sh$/, statement: /^[ \t]*(?:source|\.)[ \t]+"?(?:\$\(.*\)|\$\{.*?\}|\$\w+)?"?([\w./-]+)/gm },
  {
    files: /\.(css|scss|sass|less)$/,
    statement: /^[ \t]*@(?:import|use|forward)\s+(?:url\()?['"](.+?)['"]/gm,
    endings: ['.scss', '.sass', '.less', '.css'],
  },
  {
    files: /\.html?$/,
    statement: /<(?:script|link|img)\b[^<>]*?\b(?:src|href)=["']([^"'?#:]+)["'?#]/g,
    roots: ['public', 'static'],
  },
  { files: /\.proto$/, statement: /^[ \t]*import\s+(?:public\s+)?"(.+?)"/gm },
]

/** The reader for a file of one of these languages. */
function includeReaderOf(file: string): ImportReader | undefined {
  const language = includeSyntaxes.find(({ files }) => files.test(file))
  if (!language) return undefined
  const { statement, endings = [], roots = [] } = language
  return ({ path, text }) =>
    [...text.matchAll(statement)].map(([, name = '']) =>
      foldersAround(path)
        .flatMap((folder) => ['', ...roots].map((root) => joinPath(folder, root, name.replace(/^\/+/, ''))))
        .flatMap((place) => [place, ...endings.map((ending) => place + ending)]),
    )
}
