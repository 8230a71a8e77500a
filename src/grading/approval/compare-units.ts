import { groupBy, identifiersIn, type SourceUnit, splitIntoUnits } from '../../support/index.js'
import { followRenames } from '../imports/follow-renames.js'
import { bindingsOf, declaredNameOf } from './declarations.js'
import { pairSimilar, pairUnits, type UnitPair } from './pair-units.js'

/** A unit that was changed, removed or added. */
export interface UnitEdit {
  old?: SourceUnit
  now?: SourceUnit
}

/** Two versions of a file of tests or helpers. A version that does not exist is empty. */
export interface SourceVersions {
  path: string
  old: string
  now: string
  /** Whether it bears on tests that do not name it, as `conftest.py` does. Then nothing that is added counts as harmless. */
  isSetting?: boolean
}

/**
 * The edits that may change what an existing test demands. Added, moved, renamed and reformatted tests are left out, and so
 * are the imports and declarations that only they use.
 */
export function compareUnits(files: SourceVersions[]): UnitEdit[] {
  const unitsOf = (side: 'old' | 'now') => files.flatMap((file) => splitIntoUnits(file.path, file[side]) ?? [])
  const [old, now] = [unitsOf('old'), unitsOf('now')]
  const isTest = ({ isTest }: SourceUnit) => isTest
  const tests = pairUnits(old.filter(isTest), now.filter(isTest), [
    (unit) => [unit.path, titleOf(unit), unit.key].join('\n'),
    (unit) => [unit.path, titleOf(unit)].join('\n'),
    (unit) => [unit.name, unit.key].join('\n'),
    (unit) => unit.key,
  ])
  // A test may also move and change at once.
  const moved = pairUnits(tests.removed, tests.added, [titleOf])
  const similar = pairSimilar(moved.removed, moved.added)
  const testPairs = [...tests.pairs, ...moved.pairs, ...similar.pairs]
  const changedTests = testPairs.filter((pair) => pair.old.key !== pair.now.key)

  const others = files.map((file) => compareOtherUnits(file, { old, now, files, testPairs }))
  const changed = others.flatMap(({ pairs }) => pairs)
  const unused = new Map(others.flatMap(({ harmless }) => harmless))
  // In Python, a second test of the same name takes the place of the first.
  const takesPlaceOfOld = (unit: SourceUnit) =>
    unit.path.endsWith('.py') && testPairs.some(({ now }) => now.path === unit.path && titleOf(now) === titleOf(unit))
  const added = [...others.flatMap((each) => each.added), ...similar.added.filter(takesPlaceOfOld)]
  // What an edited test has come to use is a part of that edit.
  const users = [...changedTests, ...changed].map((pair) => pair.now).concat(added)
  for (const user of users) {
    const used = identifiersIn(user.key)
    const needed = [...unused].filter(([, names]) => names.some((name) => used.has(name))).map(([unit]) => unit)
    for (const unit of needed) unused.delete(unit)
    added.push(...needed)
    users.push(...needed.filter((unit) => !bindingsOf(unit)))
  }
  // `it` may become `xit`, which no longer reads as a test.
  const rest = pairSimilar([...similar.removed, ...others.flatMap(({ removed }) => removed)], added)
  const dropped = rest.removed.filter((unit) => !bindingsOf(unit)?.length)
  return [
    ...changedTests,
    ...changed,
    ...rest.pairs,
    ...dropped.map((unit) => ({ old: unit })),
    ...rest.added.map((unit) => ({ now: unit })),
  ]
}

/** A test's titles, outermost first, as they stand in its id. */
export function titleOf({ groups, name }: SourceUnit): string {
  return [...groups, name].filter(Boolean).join(' > ')
}

interface AllUnits {
  files: SourceVersions[]
  old: SourceUnit[]
  now: SourceUnit[]
  testPairs: UnitPair[]
}

/** Compares what a file has beside its tests with what it had, and with the files that its tests have come from. */
function compareOtherUnits({ path, isSetting }: SourceVersions, { files, old, now, testPairs }: AllUnits) {
  const [before, after] = [old, now].map((units) => units.filter((unit) => unit.path === path)) as [
    SourceUnit[],
    SourceUnit[],
  ]
  const isOther = ({ isTest }: SourceUnit) => !isTest
  const placeOf = (unit: SourceUnit) => [unit.groups.length, unit.name, unit.key].join('\n')
  const same = pairUnits(before.filter(isOther), after.filter(isOther), [
    (unit) => [titleOf(unit), placeOf(unit)].join('\n'),
    placeOf,
  ])
  const named = pairUnits(same.removed, same.added, [(unit) => (unit.name ? titleOf(unit) : undefined)])

  const oldTests = testPairs.filter((pair) => pair.now.path === path)
  const origins = files.filter((file) => file.path !== path && oldTests.some((pair) => pair.old.path === file.path))
  const brought = origins.flatMap(
    (file) => splitIntoUnits(path, followRenames(file.path, file.old, [], { movedTo: path })) ?? [],
  )
  const known = [...before, ...brought]
  const knownNames = identifiersIn(known.map(({ name, key }) => `${name} ${key}`).join(' '))
  const knownSources = new Set(known.flatMap((unit) => bindingsOf(unit) ?? []).map(({ source }) => source))
  const knownPlaces = new Set(brought.map(placeOf))
  const isInNewGroup = ({ groups }: SourceUnit) =>
    groups.length > 0 &&
    ![...before, ...oldTests.map((pair) => pair.now)].some((unit) =>
      groups.every((name, at) => unit.groups[at] === name),
    )
  // The files of a Go package share one program.
  const isApart = known.length === 0 && !path.endsWith('.go')
  const bearsOnOldTests = (unit: SourceUnit) => {
    if (isSetting || (patchesModule(unit) && !knownPlaces.has(placeOf(unit)))) return true
    if (isApart || knownPlaces.has(placeOf(unit)) || isInNewGroup(unit)) return false
    const bindings = bindingsOf(unit)
    const rebinds = bindings?.some(
      ({ name, source }) => !knownSources.has(source) && (name === '*' || knownNames.has(name)),
    )
    if (bindings) return bindings.length === 0 || rebinds === true
    const name = declaredNameOf(unit)
    return name === undefined ? !isPlainGroupHead(unit) : knownNames.has(name)
  }
  const added = groupBy(named.added, bearsOnOldTests)
  const isEmptied = before.some(({ isTest }) => isTest) && !after.some(({ isTest }) => isTest)
  const removed = named.removed.filter((unit) => !isEmptied && !isPlainGroupHead(unit))
  const newNamesOf = (unit: SourceUnit) => namesOf(unit).filter((name) => !knownNames.has(name))
  const usable = (added.get(false) ?? []).filter((unit) => !isApart || !bindingsOf(unit))
  const harmless = usable.map((unit) => [unit, newNamesOf(unit)] as const)
  return { pairs: named.pairs, removed, added: added.get(true) ?? [], harmless }
}

/** Python's test files share one process, so what one of them patches as it loads stays patched for all. */
function patchesModule({ path, name, key }: SourceUnit): boolean {
  return (
    path.endsWith('.py') && name === '' && /^(\w+( \. \w+)+( \[.*\])? = |setattr \(|.*\bpatch\b.*\. start \()/.test(key)
  )
}

function isPlainGroupHead({ key }: SourceUnit): boolean {
  if (/^(RSpec \. )?(describe|context) do$/.test(key)) return true
  return /^(describe|suite|context) \( , (\( \) = >|function \( \)) \{$|^class (\( (unittest \. )?TestCase \) )?:$/.test(
    key,
  )
}

/** The names by which other code may use a unit. */
function namesOf(unit: SourceUnit): string[] {
  const declared = bindingsOf(unit)?.map(({ name }) => name) ?? [declaredNameOf(unit) ?? []].flat()
  return unit.groups.length > 0 && unit.path.endsWith('.py') ? unit.groups.slice(0, 1).concat(declared) : declared
}
