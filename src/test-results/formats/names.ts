import { plainText } from '../../support/index.js'

/** A title as it goes into an id: whole, but without colours or outer white space. */
export function title(text: string | null | undefined): string {
  return plainText(text ?? '').trim()
}

/** One spelling for a path, whichever system wrote the report. */
export function filePath(text: string | null | undefined): string | undefined {
  return (
    title(text)
      .replace(/^file:\/\//, '')
      .replaceAll('\\', '/')
      .replace(/^(\.\/)+/, '') || undefined
  )
}

/** Several runners give a test's file only as the name of its suite or class. */
export function namedFile(name: string | undefined): string | undefined {
  const path = filePath(name)
  if (!path || /\s/.test(path)) return undefined
  const isScript = /[._-](test|spec|cy)\.[cm]?[jt]sx?$|\.bats$/.test(path)
  const isInTestFolder =
    /(^|\/)(tests?|specs?|__tests__|e2e)\//.test(path) && /\.([cm]?[jt]sx?|py|rb|php|sh|t)$/.test(path)
  return isScript || isInTestFolder ? path : undefined
}
