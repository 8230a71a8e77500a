import { joinPath, type ProjectFiles } from '../../runners/index.js'
import { parentsOf } from '../../support/index.js'

export interface ImportingFile {
  path: string
  text: string
  project: ProjectFiles
  /** The files in each folder that an import could lead to. The top is `''`. */
  folders: ReadonlyMap<string, string[]>
}

/** For each import of a file, the paths that would satisfy it, in the order in which its language tries them. */
export type ImportReader = (source: ImportingFile) => string[][] | Promise<string[][]>

/** The folders around a file, the nearest first and the top last. */
export function foldersAround(path: string): string[] {
  return [...parentsOf(path).reverse(), '']
}

export function beside(path: string, ...parts: string[]): string {
  return joinPath(path, '..', ...parts)
}

/** The files of one name in the folders around a source, the nearest first. */
export function filesAround({ path, folders }: ImportingFile, name: string): string[] {
  return foldersAround(path).flatMap(
    (folder) => folders.get(folder)?.find((file) => file === joinPath(folder, name)) ?? [],
  )
}

/** Text without comments, in which each string is `"N"`, so that nothing inside either is taken for code. */
export interface NumberedCode {
  code: string
  stringAt(number: string | undefined): string
}

/** `tokens` matches a language's comments and literals, and captures the strings among them in its first group. */
export function codeOf(text: string, tokens: RegExp): NumberedCode {
  const strings: string[] = []
  const code = text.replace(tokens, (_, literal: string | undefined) =>
    literal === undefined ? ' ' : `"${strings.push(literal.replace(/^(r#*)?["'`]+|["'`]+#*$/g, '')) - 1}"`,
  )
  return { code, stringAt: (number) => strings[Number(number)] ?? '' }
}
