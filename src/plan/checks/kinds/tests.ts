import { posix } from 'node:path'
import { z } from 'zod'
import { splitAtCommas } from '../../markdown/code-spans.js'
import type { CheckKind } from '../check-kind.js'
import { findTestFiles } from '../test-files.js'
import { readPath, type WrittenPath } from '../written-path.js'

export const testFileName =
  /(^|\/)(test[_-][^/]*\.\w+|[^/]*[._-](test|spec)\.\w+|[^/]*Tests?\.(java|kt|cs)|tests\/[^/]*\.rs|__tests__\/[^/]*\.[cm]?[jt]sx?)$/

/** What `keeps:` and `drafted:` set. A drafted check was written by a model, and accepted by a person. */
export const markers = z.object({ keeps: z.boolean(), drafted: z.literal(true).optional() })
type Markers = z.infer<typeof markers>

export function writeMarkers({ keeps, drafted }: Markers): string {
  if (drafted) return 'drafted: '
  return keeps ? 'keeps: ' : ''
}

export const describeUnsealedPath = (path: string, readAs: string) =>
  `"${path}" is read as ${readAs}, and is not sealed. If it names tests, write [tests](<${path}>).`

const schema = markers.extend({
  kind: z.literal('tests'),
  /** A file, folder or glob, without its selector. */
  path: z.string(),
  /** Every file that `path` names, as it will stand in the graded tree. */
  files: z.array(z.string()),
  /** What followed `::`, when the check names only some tests of a file. */
  only: z.string().optional(),
})

/** Sealed test files, which the project's own test runner runs. */
export const testsKind: CheckKind<z.infer<typeof schema>, { kind: 'tests' } & WrittenPath & Markers> = {
  schema,

  read({ bareText, masked, keeps }) {
    const paths = splitAtCommas(bareText).map((part) => readPath(part, masked))
    if (paths.length > 0 && paths.every((path) => path !== undefined))
      return paths.map((path) => ({ kind: 'tests', ...path, keeps }))
    // A test's title may hold commas.
    const mayBeOnePath = paths.slice(1).every((path) => !path) && !bareText.includes('\ufdd0')
    const titled = mayBeOnePath ? readPath(bareText, masked) : undefined
    return titled?.only ? [{ kind: 'tests', ...titled, keeps }] : undefined
  },

  resolve(written, lookup) {
    const { kind, path, only, keeps, drafted } = written
    if (/\.(sh|bash)$/.test(path))
      lookup.report.warn(`${path} is read as a test file. To run it as a script, write \`./${posix.normalize(path)}\`.`)
    if (only === '') lookup.report.error(`Nothing follows :: in ${path}. Name a test, or remove the colons.`)
    const found = findTestFiles(written, lookup) ?? { path, files: [] }
    const files = found.files.map(({ to }) => to)
    const check = { kind, path: found.path, files, ...(only ? { only } : {}), keeps, ...(drafted && { drafted }) }
    return { check, files: found.files }
  },

  write(check) {
    const path = check.only === undefined ? check.path : `${check.path}::${check.only}`
    return writeMarkers(check) + (/^[\w./:-]+$/.test(path) ? path : `[tests](<${path}>)`)
  },

  name: ({ path }) => path,
  judgedBy: 'test-suite',
  hasNamedCases: true,
  isRerunToVerify: true,
  isCacheable: true,
}
