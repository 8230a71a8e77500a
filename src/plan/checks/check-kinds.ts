import type { z } from 'zod'
import { CannotRunError } from '../../support/index.js'
import type { CheckKind } from './check-kind.js'
import { baselineKind } from './kinds/baseline.js'
import { behaviourKind } from './kinds/behaviour.js'
import { commandKind } from './kinds/command.js'
import { exampleKind } from './kinds/example.js'
import { personKind } from './kinds/person.js'
import { qaKind } from './kinds/qa.js'
import { testsKind } from './kinds/tests.js'

/** Every kind of check, by its stored name. An item with no label goes to the first kind that can read it. */
export const checkKinds = {
  behaviour: behaviourKind,
  tests: testsKind,
  command: commandKind,
  example: exampleKind,
  baseline: baselineKind,
  qa: qaKind,
  person: personKind,
}

type KnownKind = (typeof checkKinds)[keyof typeof checkKinds]

/** Something that judges a tree. Paths are relative to the repository and use `/`. */
export type Check = z.infer<KnownKind['schema']>

/** A check as its cell gives it, before its files have been looked up. */
export type WrittenCheck = NonNullable<ReturnType<NonNullable<KnownKind['read']>>>[number]

export const checkKindsByName = new Map<string, CheckKind<Check, WrittenCheck>>(Object.entries(checkKinds))

/** Throws for an unknown kind, because a check that nothing can run must never count as passed. */
export function checkKindOf({ kind }: { kind: string }): CheckKind<Check, WrittenCheck> {
  const known = checkKindsByName.get(kind)
  if (known) return known
  throw new CannotRunError(`This tieoff cannot run a check of the kind "${kind}". Upgrade it, or remove the check.`)
}

export const writeCheck = (check: Check): string => checkKindOf(check).write(check)

export const checkNameOf = (check: Check): string => checkKindOf(check).name?.(check) ?? writeCheck(check)

export const isPersonCheck = (check: Check): boolean => checkKindOf(check).judgedBy === 'person'

export const isExampleCheck = (check: Check) => check.kind === 'example'

export const isDrafted = (check: Check): boolean => 'drafted' in check && check.drafted === true

/** An answer may well be that an input goes on giving what it gives now. */
export const isExpectedToPassAtStart = (check: Check): boolean =>
  checkKindOf(check).isRecorded || isExampleCheck(check) || ('keeps' in check && check.keeps)

/** True for an unknown kind too, so that grading fails on such a check and does not skip it. */
export function hasCheckRunner({ kind }: { kind: string }): boolean {
  return (checkKindsByName.get(kind)?.judgedBy ?? 'runner') === 'runner'
}

/** Whether stored data is a well-formed check of a known kind. */
export function isStoredCheck(value: unknown): value is Check {
  return [...checkKindsByName.values()].some(({ schema }) => schema.safeParse(value).success)
}
