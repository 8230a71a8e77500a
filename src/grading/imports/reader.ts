import { joinPath, type ProjectFiles } from '../../runners/index.js'
import { maskSource, parentsOf, type SourceLanguage } from '../../support/index.js'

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

export function numberStrings(text: string, language: SourceLanguage): NumberedCode {
  const { masked, strings } = maskSource(text, language)
  const byOffset = new Map(strings.map(({ at, text }) => [String(at), text]))
  const code = masked.replace(/"\s*"/g, (_, at: number) => `"${at}"`)
  return { code, stringAt: (number = '') => byOffset.get(number) ?? '' }
}
