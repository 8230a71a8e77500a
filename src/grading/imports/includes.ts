import { joinPath } from '../../runners/index.js'
import { foldersAround, type ImportReader } from './reader.js'

/** A language that names other files by their paths. */
interface IncludeSyntax {
  files: RegExp
  /** Captures the path. */
  statement: RegExp
  /** What may be left off the path's end, and the folders that it may be looked up in. */
  endings?: string[]
  roots?: string[]
}

const languages: IncludeSyntax[] = [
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
export function includeReaderOf(file: string): ImportReader | undefined {
  const language = languages.find(({ files }) => files.test(file))
  if (!language) return undefined
  const { statement, endings = [], roots = [] } = language
  return ({ path, text }) =>
    [...text.matchAll(statement)].map(([, name = '']) =>
      foldersAround(path)
        .flatMap((folder) => ['', ...roots].map((root) => joinPath(folder, root, name.replace(/^\/+/, ''))))
        .flatMap((place) => [place, ...endings.map((ending) => place + ending)]),
    )
}
