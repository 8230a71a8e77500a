import { posix } from 'node:path'
import { changedPaths, type Files } from '../../store/index.js'
import { codeSpan, identifiersIn, isCompiledLanguage, languageOf, type MaskedSource } from '../../support/index.js'
import { type Declaration, isPrivateName } from '../code/declarations.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from '../steps/commit-range.js'
import { exportNeed, keyNeed, moduleNeed, type Need, nameNeed, textNeed } from './need.js'

/** What the source of `now` has, and that of `old` lacks. */
export async function findNeeds({ sourceIndex, paths }: CommitRange, old: Files, now: Files): Promise<Need[]> {
  const isCode = (path: string) => paths.isSource(path) && languageOf(path) !== undefined
  const changed = changedPaths(old, now).filter(isCode)
  const read = (files: Files, wanted: string[]) =>
    Promise.all(
      wanted
        .filter((path) => files.has(path))
        .map(async (path) => ({ path, ...(await sourceIndex.read(files, path)) })),
    )
  const [before, after] = await Promise.all([read(old, changed), read(now, changed)])
  const known = before.flatMap(({ path, declarations }) =>
    declarations().map((each) => ({ ...each, place: placeOf(path) })),
  )
  const oldTexts = before.flatMap(({ code }) => textsIn(code)).join('\n')

  const needs = after.flatMap(({ path, code, declarations }) => [
    ...(old.has(path) || isCompiledLanguage(code.language) ? [] : [moduleNeed(path)]),
    ...declarations().flatMap((each) => {
      const same = known.filter(
        ({ name, owner, place }) => name === each.name && owner === each.owner && place === placeOf(path),
      )
      const isKnown = ({ shape, parameters }: Declaration) =>
        isCompiledLanguage(code.language)
          ? shape === each.shape
          : each.parameters.every((name) => parameters.includes(name))
      if (same.some(isKnown)) return []
      const isUnowned = isPrivateName(each.owner) && each.name !== '__init__' && !isCompiledLanguage(code.language)
      if (!isUnowned) return nameNeed(path, each, same[0])
      // Callers see a member of a private class, but not the class.
      const isOld = before.some((file) => placeOf(file.path) === placeOf(path) && file.words().has(each.name))
      return isOld
        ? []
        : { ...nameNeed(path, each), line: `${codeSpan(each.signature)}, a member of an object from ${path}` }
    }),
    ...textsIn(code).flatMap((text) => (oldTexts.includes(text) ? [] : textNeed(text, oldTexts))),
  ])
  const declared = new Set(
    after.flatMap(({ declarations }) => declarations().flatMap(({ name, parameters }) => [name, ...parameters])),
  )
  const tops = new Set(
    after.flatMap(({ declarations }) => declarations().flatMap(({ name, owner }) => (owner ? [] : name))),
  )
  const familiar = await read(
    old,
    [...old.keys()].filter((path) => languageOf(path)),
  )
  for (const { path, code, declarations, words } of after.filter((file) => !isCompiledLanguage(file.code.language))) {
    const had = before.find((file) => placeOf(file.path) === placeOf(path))?.words()
    const isOwn = (name: string) => declarations().some((each) => each.name === name)
    for (const name of [...words()].filter((word) => !had?.has(word))) {
      if (tops.has(name) && !isOwn(name) && identifiersIn(code.masked).has(name)) needs.push(exportNeed(path, name))
      else if (!declared.has(name) && !familiar.some((file) => file.words().has(name))) needs.push(keyNeed(path, name))
    }
  }
  return [...new Map(needs.map((need) => [need.line, need])).values()]
}

/** Where callers find a file's names. They cannot tell a move within a Go or Java package, or a module that became a package. */
function placeOf(path: string): string {
  if (/\.(go|java)$/.test(path)) return posix.dirname(path)
  return path.endsWith('.py') ? path.replace(/^src\/|(\/__init__)?\.py$/g, '') : path.replace(/\.[cm]?[jt]s$/, '')
}

/** The public names that some commits bring, and that are still among `needs`. */
export async function findPublicNames(range: CommitRange, commits: Commit[], needs: Need[]): Promise<Need[]> {
  const keyOf = ({ line }: Need) => line.replace(/ \(changed\)$/, '')
  const brought = await Promise.all(
    commits.map(async (commit) => findNeeds(range, ...(await range.trees.around(commit)))),
  )
  const open = new Set(needs.map(keyOf))
  return brought.flat().filter((need) => need.isPublic && open.delete(keyOf(need)))
}

/** The strings of a source file, less Go's imports and the tests that Rust keeps at its end. */
function textsIn({ masked: bare, strings, language }: MaskedSource): string[] {
  const first = language === 'go' ? bare.search(/^(func|type|var|const)\b/m) : 0
  const tests = bare.search(/^#\[cfg\(test\)\]\s*mod \w+ \{/m)
  return strings.filter(({ at }) => at >= first && (tests < 0 || at < tests)).map(({ text }) => text)
}
