import { stringify } from 'smol-toml'
import { parseToml } from '../../runners/index.js'
import {
  changedPaths,
  type Failure,
  type FileEntry,
  type Files,
  git,
  modeOf,
  overlayFiles,
  type Store,
  takeFrom,
  type Verdict,
} from '../../store/index.js'
import { clip } from '../../support/index.js'
import type { BranchRun } from '../delivered/run-branch.js'
import type { RequiredRun } from '../required/run-required.js'

/** Files as they would be without the edits in question. One that the agent added has no entry. */
export type FilesBefore = Map<string, FileEntry | undefined>

/** What a person is asked to approve: the edits to tests and those in `reverted`, and what fails without them. */
export async function describeEdits(
  run: RequiredRun,
  { delivered, lost }: BranchRun,
  reverted: FilesBefore,
  failures: Failure[],
): Promise<NonNullable<Verdict['needsApproval']>> {
  const { grading, edits } = run
  const { store } = grading.runtime
  const after = overlayFiles(edits.snapshot, delivered?.delivers ?? new Map())
  const before = new Map([...reverted, ...(await findTestsBefore(run, lost, after))])
  const old = new Map([...before].flatMap(([path, entry]) => (entry ? [[path, entry] as const] : [])))
  // A summary shows only the first lines, so the step's own edits come first, and what was added comes last.
  const rank = (path: string) => Number(!edits.changed.includes(path)) * 2 + Number(!old.has(path))
  const paths = [...before.keys()].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b))
  const writeTree = async (files: Files) => store.write(await withPlainToml(store, takeFrom(new Map(), files, paths)))
  const trees = await Promise.all([old, after].map(writeTree))
  const diff = await git(['diff-tree', '-r', '-p', '--find-renames', '--no-ext-diff', ...trees], store.options())
  const placeOf = (part: string) => paths.findIndex((path) => part.split('\n', 1)[0]?.includes(` a/${path} `))
  const parts = diff.split(/^(?=diff --git )/m).map((part) => part.trimEnd())
  return { paths, failures, diff: clip(parts.sort((a, b) => placeOf(a) - placeOf(b)).join('\n'), 100_000) }
}

/**
 * An approval freezes the whole test surface as the agent left it. So beside this step's edits, a person sees those of
 * earlier steps that did more than add tests, and that nobody has approved.
 */
async function findTestsBefore({ grading, earlier, edits, isReviewed }: RequiredRun, lost: Failure[], after: Files) {
  // Tests may also be lost from a source file, which is no part of the surface, or to a sealed version of their file.
  const losers = changedPaths(edits.base, after).filter((path) => lost.some(({ test }) => test.startsWith(path)))
  const before: FilesBefore = new Map(losers.map((path) => [path, edits.base.get(path)]))
  if (!isReviewed) return before
  const show = async (version: Files, paths: string[]) => {
    const files = await grading.surface.freeze(edits.snapshot, version)
    for (const path of paths) if (files.get(path) !== edits.snapshot.get(path)) before.set(path, files.get(path))
  }
  await show(edits.base, edits.own)
  for (const { tree, paths } of earlier.pinned.toReversed()) await show(await grading.runtime.store.files(tree), paths)
  const unapproved = edits.unfrozen.filter((path) => !edits.allowed.includes(path))
  if (before.size === 0 && lost.length === 0) await show(edits.frozen, unapproved)
  return before
}

/** Freezing a part of a manifest writes all of it anew. With both sides written so, only real changes show. */
async function withPlainToml(store: Store, files: Files): Promise<Files> {
  const plain = new Map(files)
  for (const [path, entry] of files) {
    const table = /(^|\/)(pyproject|Cargo)\.toml$/.test(path) && parseToml((await store.read(entry)).toString())
    if (table) plain.set(path, await store.add(stringify(table, { numbersAsFloat: true }), modeOf(entry)))
  }
  return plain
}
