import { posix } from 'node:path'
import { isCodeFile, type ProjectFiles } from '../../runners/index.js'
import type { Rename } from '../../store/index.js'
import { findDocExamples, hasOnlyGainedTests, type NormalisedTests, normaliseTests } from '../../support/index.js'
import { filesOf, type TestRef, titlesOf } from '../../test-environment/index.js'
import { followRenames } from '../imports/follow-renames.js'

/** The tests before and after a step, and the paths at which they differ. */
export interface TestChange {
  before: ProjectFiles
  after: ProjectFiles
  paths: string[]
}

async function readNormalised(project: ProjectFiles, path: string): Promise<NormalisedTests | undefined> {
  const text = await project.read(path)
  return text === undefined ? undefined : normaliseTests(path, text)
}

async function readAllNormalised(project: ProjectFiles, paths: Iterable<string>) {
  const found = new Map<string, NormalisedTests>()
  for (const path of new Set(paths)) {
    const normalised = await readNormalised(project, path)
    if (normalised) found.set(path, normalised)
  }
  return found
}

function isSubsequence(part: string[], whole: string[]): boolean {
  return whole.reduce((matched, item) => (part[matched] === item ? matched + 1 : matched), 0) === part.length
}

export function isSnapshot(path: string): boolean {
  return /\.(snap|snapshot|ambr)$/.test(path)
}

/** The entries of a snapshot file of Jest, Vitest, node:test or syrupy. Any other is one entry. */
function snapshotEntries(text: string): string[] {
  const entries = text.replaceAll('\r\n', '\n').split(/^(?=exports\[|# name: )/m)
  const isHeader = (entry: string, at: number) => at === 0 && entries.length > 1 && /^(\/\/|# serializer)/.test(entry)
  return entries.filter((entry, at) => !isHeader(entry, at)).map((entry) => entry.trim())
}

/** The existing files that have lost or changed something, and not only gained tests, been renamed or been reformatted. */
export async function findAlteredFiles({ before, after, paths }: TestChange): Promise<string[]> {
  const now = await readAllNormalised(after, paths)
  const surviving = new Set([...now.values()].flatMap(({ tests }) => tests))
  const texts = await Promise.all(paths.map((path) => after.read(path)))
  const isIntact = async (path: string, at: number) => {
    const text = await before.read(path)
    if (text === undefined || texts.includes(text)) return true
    // A line that is added within an entry changes what its test expects.
    if (isSnapshot(path)) return isSubsequence(snapshotEntries(text).sort(), snapshotEntries(texts[at] ?? '').sort())
    const old = normaliseTests(path, text)
    if (!old) return isSubsequence(text.trim().split(/\r?\n/), texts[at]?.split(/\r?\n/) ?? [])
    // With no tests to tell apart, only what is added at the end is sure to leave a helper as it was.
    if (old.tests.length === 0) return now.get(path)?.rest.join(' ').startsWith(old.rest.join(' ')) ?? false
    const successor = now.get(path) ?? [...now.values()].find(({ tests }) => tests.includes(old.tests[0] ?? ''))
    return old.tests.every((test) => surviving.has(test)) && isSubsequence(old.rest, successor?.rest ?? [])
  }
  const intact = await Promise.all(paths.map(isIntact))
  return paths.filter((_, at) => !intact[at])
}

/** The existing files of code that have changed in any other way than by gaining tests. */
export async function findReworkedFiles({ before, after, paths }: TestChange): Promise<string[]> {
  const differs = async (path: string) => {
    const [old, now] = await Promise.all([before.read(path), after.read(path)])
    return old !== undefined && isCodeFile(path) && !hasOnlyGainedTests(path, old, now ?? '')
  }
  const changed = await Promise.all(paths.map(differs))
  return paths.filter((_, at) => changed[at])
}

/** The files that have moved just as they were. A helper must keep its name, and a snapshot follows its test's. */
export async function findMovedFiles(
  { before, after, paths }: TestChange,
  holdsTests: (path: string) => boolean,
  renames: Rename[] = [],
) {
  const [had, has] = [new Set(before.files), new Set(after.files)]
  // A Go file names the package of whichever folder it is in, and gofmt sorts its imports anew when one is renamed.
  const wherever = (text = '') =>
    text.replace(/^package \w+$/m, '').replace(/^import \([^)]*\)/m, (block) => block.split('\n').sort().join('\n'))
  const removed = paths.filter((path) => !has.has(path))
  const added = removed.length > 0 ? paths.filter((path) => !had.has(path)) : []
  const texts = await Promise.all(added.map(async (path) => wherever(await after.read(path))))
  const moves: { from: string; to: string }[] = []
  for (const from of removed) {
    const old = (await before.read(from)) ?? ''
    // A Go test must move with its package, and may import another that has moved too.
    const text = wherever(from.endsWith('.go') ? followRenames(from, old, renames) : old)
    const fits = (path: string) => holdsTests(from) || isSnapshot(from) || posix.basename(path) === posix.basename(from)
    const to = added.find((path, at) => texts[at] === text && fits(path) && !moves.some((move) => move.to === path))
    if (to) moves.push({ from, to })
  }
  return moves
}

/** Those of the `missing` tests that live on as one of the `added` ones, under another name or in another file. */
export async function findRenamedTests(change: TestChange, missing: TestRef[], added: TestRef[]): Promise<Set<string>> {
  const renamed = new Set<string>()
  if (missing.length === 0) return renamed
  const [old, now, changed] = await Promise.all([
    readAllNormalised(change.before, filesOf(missing)),
    readAllNormalised(change.after, filesOf(added)),
    readAllNormalised(change.after, change.paths),
  ])
  const surviving = new Set([...changed.values()].flatMap(({ tests }) => tests))
  const texts = await Promise.all(change.paths.map((path) => change.after.read(path)))
  const successors = new Map(added.map((test) => [test, now.get(test.file)?.bodyOf(titlesOf(test))]))
  // A table's cases are named by their place or their values. Its old version goes on guarding the old cases.
  const tableOf = ({ id, file }: TestRef) => (file.endsWith('.py') ? id.replace(/\[.*\]$/s, '') : id)
  for (const test of missing) {
    const successor = [...successors.keys()].find((other) => tableOf(other) === tableOf(test))
    if (successor && successors.delete(successor)) renamed.add(test.id)
  }
  for (const test of missing.filter(({ id, file }) => change.paths.includes(file) && !renamed.has(id))) {
    const oldFile = old.get(test.file)
    // A test may gain assertions at its end.
    const body = oldFile?.bodyOf(titlesOf(test))?.replace(/(} )+$/, '')
    // A title that is computed cannot be found in the text, so there all of the file's tests must live on.
    const isWhole =
      oldFile?.tests.every((each) => surviving.has(each)) ?? texts.includes(await change.before.read(test.file))
    const isSuccessor = ([other, otherBody]: [TestRef, string | undefined]) =>
      (body !== undefined && otherBody?.startsWith(body)) ||
      (isWhole && titlesOf(other).at(-1) === titlesOf(test).at(-1))
    const [successor] = [...successors].find(isSuccessor) ?? []
    if (successor && successors.delete(successor)) renamed.add(test.id)
  }
  return renamed
}

/** Those of `files` that have lost or changed an example in their documentation, which no freezing can put back. */
export async function findLostExamples({ before, after, paths }: TestChange, files: string[]): Promise<string[]> {
  const readExamples = async (project: ProjectFiles, path: string) => findDocExamples((await project.read(path)) ?? '')
  const old = await Promise.all(files.map((path) => readExamples(before, path)))
  if (old.flat().length === 0) return []
  const now = new Set((await Promise.all(paths.map((path) => readExamples(after, path)))).flat())
  return files.filter((_, at) => old[at]?.some((example) => !now.has(example)))
}

/** Those of `files` that hold fewer tests than they did, for a suite whose report cannot tell. */
export async function findFilesWithFewerTests({ before, after }: TestChange, files: string[]): Promise<string[]> {
  const countTests = async (project: ProjectFiles, path: string) =>
    (await project.read(path)) === undefined ? -1 : ((await readNormalised(project, path))?.tests.length ?? 0)
  const hasFewer = await Promise.all(
    files.map(async (path) => (await countTests(after, path)) < (await countTests(before, path))),
  )
  return files.filter((_, at) => hasFewer[at])
}
