import { posix } from 'node:path'
import { hasTestName } from '../../runners/index.js'
import { type FileEntry, type Files, isLink, modeOf, overlayFiles, takeFrom } from '../../store/index.js'
import { groupBy, languageOf, replaceUnits } from '../../support/index.js'
import { readStoredText, viewTree } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { moduleNameOf } from '../imports/follow-renames.js'
import { findAlteredFiles, isSnapshot } from '../protection/test-edits.js'
import { compareUnits, type UnitEdit } from './compare-units.js'

/** An edit to one unit of a file of tests or helpers, or to the whole of any other file. */
export interface SurfaceEdit {
  path: string
  /** The file before and after. Absent where there is none. */
  before?: FileEntry
  after?: FileEntry
  unit?: UnitEdit
}

/** The edits at `paths` that may change what an existing test demands. */
export async function findSurfaceEdits(context: GradingContext, before: Files, after: Files, paths: string[]) {
  const { surface, runtime } = context
  const textOf = async (entry?: FileEntry) => (entry ? readStoredText(runtime.store, entry) : '')
  const editOf = (path: string): SurfaceEdit => ({ path, before: before.get(path), after: after.get(path) })
  const changed = [...new Set(paths)].map(editOf).filter((edit) => edit.before !== edit.after)
  const isSource = ({ path, before, after }: SurfaceEdit) =>
    (surface.has(path) || hasTestName(path)) && languageOf(path) && !isLink(before ?? '') && !isLink(after ?? '')
  // A new `helpers.js` is found before `helpers.ts`, and a mock may take a module's place without being asked for.
  const staying = new Set([...before.keys()].filter((path) => after.has(path)).map(moduleNameOf))
  const takesOver = (path: string) =>
    !before.has(path) && (staying.has(moduleNameOf(path)) || path.includes('__mocks__/'))
  const sources = await Promise.all(
    changed.filter(isSource).map(async ({ path, before, after }) => ({
      path,
      old: await textOf(before),
      now: await textOf(after),
      isSetting: surface.isSetting(path) || takesOver(path),
    })),
  )
  const inSources = compareUnits(sources).map((unit) => ({ ...editOf((unit.old ?? unit.now)?.path ?? ''), unit }))

  const others = changed.filter((edit) => !isSource(edit))
  const views = { before: viewTree(runtime.store, before), after: viewTree(runtime.store, after) }
  const altered = await findAlteredFiles({ ...views, paths: others.map(({ path }) => path) })
  const editedText = inSources.map(({ unit }) => unit.now?.text).join('\n')
  // New data belongs to new tests, unless an edited test has come to read it. So does a new entry in a snapshot.
  const matters = ({ path, before }: SurfaceEdit) => {
    if (surface.isSetting(path) || !surface.has(path) || altered.includes(path)) return true
    return before ? !isSnapshot(path) : editedText.includes(posix.parse(path).name)
  }
  return [...inSources, ...others.filter(matters)]
}

/** `files` with these edits taken back, and those that cannot be, since the same place has changed again. */
export async function takeBackEdits(
  { runtime: { store }, surface }: GradingContext,
  files: Files,
  edits: SurfaceEdit[],
) {
  let result = files
  const stuck: SurfaceEdit[] = []
  for (const edit of edits.filter(({ unit }) => !unit)) {
    const { path } = edit
    const withEntry = (entry?: FileEntry) => takeFrom(result, new Map(entry ? [[path, entry]] : []), [path])
    if ((await surface.edits(result, withEntry(edit.after))).length > 0) stuck.push(edit)
    else result = await surface.freeze(result, withEntry(edit.before))
  }
  const inUnits = edits.flatMap((edit) => (edit.unit ? { edit, find: edit.unit.now, put: edit.unit.old } : []))
  for (const [path, replacements] of groupBy(inUnits, ({ edit, find }) => find?.path ?? edit.path)) {
    const entry = result.get(path)
    const { text, misplaced } = replaceUnits(path, entry ? await readStoredText(store, entry) : '', replacements)
    stuck.push(...misplaced.map(({ edit }) => edit))
    if (misplaced.length === replacements.length) continue
    result = overlayFiles(result, new Map([[path, await store.add(text, entry && modeOf(entry))]]))
  }
  return { files: result, stuck }
}
