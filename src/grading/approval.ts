import { changedPaths, type Files, takeFrom } from '../store/files.js'
import { git } from '../store/git.js'
import type { Failure, Verdict } from '../store/verdict.js'
import { clip } from '../support/text.js'
import type { Examined } from './examine.js'
import type { StepEdits } from './step-edits.js'

/** Files as they would be without the edits in question. One that the agent added has no entry. */
type Before = Map<string, string | undefined>

/**
 * An approval freezes the whole test surface as the agent left it. So beside this step's edits, a person sees those of
 * earlier steps that did more than add tests, and that nobody has approved.
 */
export async function testsBefore(
  { grader, ledger }: Examined,
  edits: StepEdits,
  { lost, after, isReviewed }: { lost: Failure[]; after: Files; isReviewed: boolean },
): Promise<Before> {
  // Tests may also be lost from a source file, which is no part of the surface, or to a sealed version of their file.
  const holders = changedPaths(edits.base, after).filter((path) => lost.some(({ test }) => test.startsWith(path)))
  const before: Before = new Map(holders.map((path) => [path, edits.base.get(path)]))
  if (!isReviewed) return before
  const show = async (version: Files, paths: string[]) => {
    const files = await grader.surface.freeze(edits.snapshot, version)
    for (const path of paths) if (files.get(path) !== edits.snapshot.get(path)) before.set(path, files.get(path))
  }
  await show(edits.base, edits.own)
  for (const { tree, paths } of ledger.pinned.toReversed()) await show(await grader.host.store.files(tree), paths)
  if (before.size === 0 && lost.length === 0)
    await show(
      edits.frozen,
      edits.unfrozen.filter((path) => !edits.allowed.includes(path)),
    )
  return before
}

export async function approvalFor(
  { grader }: Examined,
  snapshot: Files,
  before: Before,
  failures: Failure[],
): Promise<NonNullable<Verdict['needsApproval']>> {
  const { store } = grader.host
  const old = new Map([...before].flatMap(([path, entry]) => (entry ? [[path, entry] as const] : [])))
  const diffOf = async (paths: string[]) => {
    const trees = await Promise.all([old, snapshot].map((files) => store.write(takeFrom(new Map(), files, paths))))
    return git(['diff-tree', '-r', '-p', '--find-renames', '--no-ext-diff', ...trees], store.options())
  }
  // What was changed or removed comes before what was added, since a summary shows only the first lines.
  const paths = [...before.keys()].sort((a, b) => Number(old.has(b)) - Number(old.has(a)) || a.localeCompare(b))
  const diff = await diffOf(paths)
  const files = diff.split(/^(?=diff --git )/m).map((part) => part.trimEnd())
  const isAdded = (part: string) => /^new file mode/m.test(part)
  const sorted = [...files.filter((part) => !isAdded(part)), ...files.filter(isAdded)].join('\n')
  return { paths, failures, diff: clip(sorted, 100_000) }
}
