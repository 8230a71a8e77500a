import { posix } from 'node:path'
import { z } from 'zod'
import { isWithin } from '../../../support/index.js'
import {
  expandPattern,
  isClutter,
  isOutside,
  pathMatcher,
  readPathKind,
  relativeTo,
  resolveLinks,
  walkFolder,
} from '../../files.js'
import { splitAtCommas } from '../../markdown/code-spans.js'
import { didYouMean, nearestName } from '../../nearest.js'
import type { CheckKind, CheckLookup } from '../check-kind.js'
import type { SealedFile } from '../sealed-folder.js'
import { readPath, spellingsOf, type WrittenPath } from '../written-path.js'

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

interface TestFiles {
  path: string
  files: SealedFile[]
}

/** Looks up the path of a `tests` check, or reports why it names nothing. */
function findTestFiles(written: WrittenPath, lookup: CheckLookup): TestFiles | undefined {
  const paths = candidatesFor(written, lookup)
  for (const path of paths) {
    const inFolder = isWithin(path, lookup.folder.path)
    if (!inFolder && (path === '' || isOutside(path))) continue
    const found = inFolder ? findSealed(path, lookup) : findInTree(path, lookup)
    if (found.files.length === 0) continue
    const escaped = found.files.filter(({ to }) => isOutside(to))
    for (const { from } of escaped) {
      lookup.report.error(
        inFolder
          ? `${from} is outside the repository, so it has no place in the graded tree. Move it into the step's folder in ${lookup.folder.path}.`
          : `${from} leads outside the repository through a symbolic link. Put the file itself in the repository.`,
      )
    }
    return escaped.length > 0 ? undefined : found
  }
  lookup.report.error(explainMissing(paths[0] ?? written.path, lookup))
  return undefined
}

function candidatesFor(written: WrittenPath, { root, plan }: CheckLookup): string[] {
  const spellings = spellingsOf(written)
  // A link that works in a Markdown viewer starts from the plan's folder, or with / from the top.
  const viewed = written.linked
    ? spellings.map((path) => posix.join(path.startsWith('/') ? '.' : posix.dirname(plan), path))
    : []
  return [...spellings, ...viewed].map((path) => relativeTo(root, path))
}

/** A path that is written with the checks folder in it. */
function findSealed(path: string, { folder }: CheckLookup): TestFiles {
  const stepFiles = [...folder.byStep.values()].flat()
  const named = folder.files.filter(pathMatcher(path))
  const files = named.map((from) => stepFiles.find((file) => file.from === from) ?? { from, to: from })
  const [first] = files
  const prefix = first ? first.from.slice(0, -first.to.length) : ''
  return { path: prefix && `${path}/`.startsWith(prefix) ? path.slice(prefix.length) || '.' : path, files }
}

function findInTree(path: string, { root, plan, folder, newestVersions, report }: CheckLookup): TestFiles {
  const files = new Map<string, string>()
  const exact = newestVersions.has(path) || readPathKind(root, path) === 'file'
  for (const { path: file, isFolder } of expandPattern(root, path)) {
    if (isFolder || newestVersions.has(file) || file === plan || isWithin(file, folder.path) || isClutter(file))
      continue
    // Sealing a link would leave what it points to in the workspace.
    const real = resolveLinks(root, file)
    if (real !== undefined && isOutside(real)) files.set(real, file)
    else if (real !== undefined && readPathKind(root, file) === 'file')
      files.set(real, newestVersions.get(real) ?? real)
    else report.error(`${file} is a symbolic link that leads to no file. Remove it, or name the files themselves.`)
  }
  const matches = exact ? (to: string) => to === path : pathMatcher(path)
  for (const [to, from] of newestVersions) if (matches(to)) files.set(to, from)
  const found = [...files].map(([to, from]) => ({ from, to })).sort((a, b) => (a.to < b.to ? -1 : 1))
  return { path: exact ? (found[0]?.to ?? path) : path, files: found }
}

function explainMissing(path: string, { root, folder, newestVersions }: CheckLookup): string {
  if (path === '') return 'A check cannot be the whole repository. Name its test files or their folder.'
  if (isOutside(path) && !isWithin(path, folder.path)) {
    return `${path} is outside the repository. Move it inside, or into the step's folder in ${folder.path}.`
  }
  if (readPathKind(root, path)) return `${path} holds no test file. Write the tests before the run.`
  const later = [...folder.byStep].find(([, files]) => files.some(({ to }) => to === path))?.[0]
  if (later) return `${path} does not exist until step ${later}, whose folder holds it. Move it to this step's folder.`
  const existing = [...newestVersions.keys(), ...folder.files]
  for (const entry of walkFolder(root, '')) if (!isClutter(entry.path)) existing.push(entry.path)
  const sameName = existing.find((file) => posix.basename(file) === posix.basename(path))
  const meant = nearestName(path, existing, 2) ?? sameName ?? nearestName(path, existing, Math.floor(path.length / 4))
  const cause = /[*?{]/.test(path) ? 'matches no file' : 'does not exist'
  return `The check ${path} ${cause}. Write it before the run, or correct the path, which starts at the top of the repository.${didYouMean(meant)}`
}
