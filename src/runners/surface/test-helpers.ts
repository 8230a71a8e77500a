import { posix } from 'node:path'
import { parentsOf } from '../../support/index.js'
import { parsePackageJson } from '../files/package-json.js'
import { escapeGlob, isUnder, joinPath } from '../files/paths.js'
import type { ProjectFiles, Surface } from '../runner.js'

const helperEndings = 'js,jsx,mjs,cjs,ts,tsx,mts,cts,py,go,rb'
const otherEndings = 'vue,svelte,astro,rs,java,kt,scala,cs,fs,php,swift,dart,ex,exs,lua,c,h,cc,cpp'
const endingIn = (endings: string) => new RegExp(`\\.(${endings.replaceAll(',', '|')})$`)
const helperFile = endingIn(helperEndings)
const codeFile = endingIn(`${helperEndings},${otherEndings}`)

const helperName = /(^|[-_.])(test(s|ing)?|spec)[-_.]?(utils?|helpers?|support|kit|lib|common|fixtures?|assert\w*)_*$/i
/** The product uses these names too, so such a file must also import something to test with. */
const vagueName = /^_*(testing|helpers?|support|utils?|matchers|assert(s|ions)?)_*$/i
const testLibrary =
  /['"](vitest|@jest\/globals|node:test|chai|testing|github\.com\/stretchr\/testify\/\w+)['"]|^\s*(import|from) (pytest|unittest)\b/m
const dataFolder = /^_*(fixtures|goldens?|expected|snapshots|test[-_]?(data|cases|vectors|files))_*$/i
const dataFile = /(^|[-_.])(expected|golden)([-_.]|$)|\.approved\./i

export const isCodeFile = (file: string): boolean => codeFile.test(file)

/** Whether a file, by its name or its folder's, holds what a check expects. */
export function isExpectedData(file: string): boolean {
  return !codeFile.test(file) && file.split('/').some((part) => dataFile.test(part))
}

/** A file or folder that, by its name, may be there for the tests alone. */
interface Candidate {
  /** A helper's has no ending. */
  path: string
  isHelper: boolean
}

/**
 * The helpers and expected data that lie outside the rest of the surface. Names only make a guess, so whatever the
 * product refers to, or one of `checkFiles` is a test of, stays the agent's.
 */
export async function findHelperSurface(
  project: ProjectFiles,
  isSurface: (path: string) => boolean,
  checkFiles: string[],
): Promise<Surface> {
  const candidates = new Map<string, Candidate>()
  const [tests, product] = [new Set<string>(), new Set<string>()]
  for (const file of project.files) {
    const candidate = isSurface(file) ? undefined : await findCandidate(file, project)
    if (candidate) candidates.set(candidate.path, candidate)
    if (codeFile.test(file)) (candidate || isSurface(file) ? tests : product).add(file)
  }
  const folders = new Set([...product].flatMap(parentsOf))
  const isTested = ({ path }: Candidate) =>
    checkFiles.some((file) => isUnder(path, file) || subjectOf(file) === posix.basename(path))
  // With code in it, `snapshots/` is more likely a part of the product.
  const likely = [...candidates.values()].filter((each) => (each.isHelper ? !isTested(each) : !folders.has(each.path)))
  const data = likely.filter(({ isHelper }) => !isHelper)
  const used = [...likely.filter(({ isHelper }) => isHelper), ...(await findMentioned(tests, data, project))]
  const manifests = project.files.filter((path) => posix.basename(path) === 'package.json')
  const shared = await findMentioned([...manifests, ...product], used, project)
  // A new `helpers.js` would be found before `helpers.ts`, and a new package before a module.
  const globs = used
    .filter((each) => !shared.has(each))
    .flatMap(({ path, isHelper }) => [
      `${escapeGlob(path)}/**`,
      escapeGlob(path) + (isHelper ? `.{${helperEndings}}` : ''),
    ])
  return { tests: [...globs, ...(await findFileSnapshots(project, tests))], settings: [], mixed: [] }
}

async function findCandidate(file: string, project: ProjectFiles): Promise<Candidate | undefined> {
  const isHelper = codeFile.test(file)
  if (/(^|\/)(vendor|node_modules|third_party)\//.test(file) || (isHelper && !helperFile.test(file))) return undefined
  const parts = file.replace(helperFile, '').split('/')
  const upTo = (at: number) => (at === -1 ? undefined : { path: parts.slice(0, at + 1).join('/'), isHelper })
  if (!isHelper) {
    const folder = upTo(parts.slice(0, -1).findIndex((part) => dataFolder.test(part)))
    return folder ?? upTo(dataFile.test(parts.at(-1) ?? '') ? parts.length - 1 : -1)
  }
  const named = upTo(parts.findIndex((part) => helperName.test(part)))
  // In Python, `testing` is the usual name for what a library gives its users to test with.
  const isVague = (part: string) => vagueName.test(part) && !(part === 'testing' && file.endsWith('.py'))
  if (named || !parts.slice(-2).some(isVague) || !testLibrary.test((await project.read(file)) ?? '')) return named
  // A Go file goes by the name of its folder.
  return upTo(file.endsWith('.go') && isVague(parts.at(-2) ?? '') ? parts.length - 2 : parts.length - 1)
}

/** Reads each file once at most, since a project may have hundreds of candidates and thousands of files. */
async function findMentioned<T extends { path: string }>(
  files: Iterable<string>,
  candidates: T[],
  project: ProjectFiles,
) {
  const wanted = new Set(candidates.map(({ path }) => posix.basename(path)))
  for (const file of files) {
    if (wanted.size === 0) break
    const text = (await project.read(file)) ?? ''
    for (const name of namesIn(file.endsWith('package.json') ? publishedPathsOf(text) : text)) wanted.delete(name)
  }
  return new Set(candidates.filter(({ path }) => !wanted.has(posix.basename(path))))
}

/** Those of `paths` that one of `files` names, with or without its ending. */
export async function findMentionedPaths(files: string[], paths: string[], project: ProjectFiles): Promise<string[]> {
  const spellings = paths.flatMap((path) =>
    [path, path.replace(/\.[cm]?[jt]s$/, '')].map((each) => ({ path: each, of: path })),
  )
  return [...new Set([...(await findMentioned(files, spellings, project))].map((spelling) => spelling.of))]
}

/** The parts of the paths in a text, with and without their endings, and the words of its imports. */
function* namesIn(text: string): Generator<string> {
  for (const [part] of text.matchAll(/(?<=['"`/])[^'"`/\n]{1,200}(?=['"`/])/g)) {
    for (let end = part.length; end > 0; end = part.lastIndexOf('.', end - 1)) yield part.slice(0, end)
  }
  for (const [line] of text.matchAll(/^[ \t]*(from|import) [\w., ]*(\([^)]{0,2000})?/gm)) yield* line.split(/\W+/)
  for (const [line] of text.matchAll(/^\/\/go:embed .*/gm)) yield* line.split(/[\s/:]+/)
}

function publishedPathsOf(manifest: string): string {
  const { main, module, exports, bin, files } = parsePackageJson(manifest) ?? {}
  return JSON.stringify([main, module, exports, bin, files])
}

/** `cart`, for `cart.test.js`, `test_cart.py` and `cart_test.go`. */
function subjectOf(test: string): string {
  return posix.basename(test).replace(/^test_|([._-](test|spec))?\.\w+$/g, '')
}

/** Vitest lets a test keep a snapshot anywhere. */
async function findFileSnapshots(project: ProjectFiles, tests: Set<string>): Promise<string[]> {
  const globs: string[] = []
  for (const file of [...tests].filter((path) => /\.[cm]?[jt]sx?$/.test(path))) {
    const calls = ((await project.read(file)) ?? '').matchAll(/\.toMatchFileSnapshot\(\s*(['"`])([^'"`$\n]+)\1/g)
    for (const [, , path = ''] of calls) globs.push(escapeGlob(joinPath(file, '..', path)))
  }
  return globs
}
