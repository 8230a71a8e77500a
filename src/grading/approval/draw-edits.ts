import { stringify } from 'smol-toml'
import { isCodeFile, parseToml } from '../../runners/index.js'
import { type EditToApprove, type FileEntry, git, modeOf, type Store } from '../../store/index.js'
import { groupBy, replaceUnits } from '../../support/index.js'
import { readStoredText } from '../../test-environment/index.js'
import { titleOf } from './compare-units.js'
import { kindOfFileEdit, kindOfUnitEdit } from './edit-kinds.js'
import type { SurfaceEdit } from './surface-edits.js'

/** One entry for each kind of edit to each file, with a diff that holds those edits and no others. */
export async function drawEdits(store: Store, edits: SurfaceEdit[]): Promise<EditToApprove[]> {
  const textOf = async (entry?: FileEntry) => entry && readStoredText(store, entry)
  const kindOf = async ({ path, before, after, unit }: SurfaceEdit) =>
    unit ? kindOfUnitEdit(unit) : kindOfFileEdit(path, await textOf(before), await textOf(after))
  const kinded = await Promise.all(edits.map(async (edit) => ({ ...edit, kind: await kindOf(edit) })))
  const drawn: EditToApprove[] = []
  for (const group of groupBy(kinded, ({ kind, path, before, unit }) => [kind, path, before, !unit].join()).values()) {
    const [{ kind, path, before, after }] = group
    const units = group.flatMap(({ unit }) => unit ?? [])
    const replacements = units.map(({ old, now }) => ({ find: old, put: now }))
    const { text } = replaceUnits(path, units.length > 0 ? ((await textOf(before)) ?? '') : '', replacements)
    const edited = units.length > 0 ? await store.add(text, before && modeOf(before)) : after
    const tests = units.flatMap(({ old }) => (old?.isTest ? titleOf(old) : [])).filter(Boolean)
    const diff = await diffFile(store, path, before, edited)
    if (diff) drawn.push({ kind, path, tests, diff })
  }
  return drawn
}

/** The hunks between two versions of a file, or what git says in their place. */
async function diffFile(store: Store, path: string, ...versions: (FileEntry | undefined)[]): Promise<string> {
  const writeTree = async (entry?: FileEntry) =>
    store.write(new Map(entry ? [[path, await withPlainToml(store, path, entry)]] : []))
  const trees = await Promise.all(versions.map(writeTree))
  // One NUL in a comment would make git hide every line of the edit.
  const asText = isCodeFile(path) || path.endsWith('.snap') ? ['--text'] : []
  const diff = await git(['diff-tree', '-r', '-p', '--no-ext-diff', ...asText, ...trees], store.options())
  const [header = '', ...hunks] = diff.split(/^(?=@@ )/m)
  const facts = hunks.length > 0 ? /^(old|new) mode .*\n/gm : /^(?!diff ).+\n?/gm
  return [...(header.match(facts) ?? []), ...hunks].join('').trimEnd()
}

/** Freezing a part of a manifest writes all of it anew. With both sides written so, only real changes show. */
async function withPlainToml(store: Store, path: string, entry: FileEntry): Promise<FileEntry> {
  const table = /(^|\/)(pyproject|Cargo)\.toml$/.test(path) && parseToml((await store.read(entry)).toString())
  return table ? store.add(stringify(table, { numbersAsFloat: true }), modeOf(entry)) : entry
}
