import { expect, test } from 'vitest'
import {
  checkKindOf,
  checkKinds,
  hasCheckRunner,
  isStoredCheck,
  writeCheck,
} from '../../../src/plan/checks/check-kinds.js'
import { findUnmetNeeds } from '../../../src/plan/checks/step-checks.js'
import { parsePlan } from '../../../src/plan/read-plan.js'
import { makeFolder } from '../../support/files.js'

const items = {
  tests: 'keeps: a.test.js::adds',
  command: 'drafted: `node a.js` → `3`',
  baseline: 'baseline: totals',
  qa: 'qa: add a note',
  person: 'Look at the page',
}

function chainWith(item) {
  const root = makeFolder({ 'a.test.js': '' })
  return parsePlan(`| # | Request | Check |\n|---|---|---|\n| 1 | Add | ${item} |\n`, `${root}/CHAIN.md`, root).chain
}

test.for(Object.entries(items))('a %s check is written as it was read, and fits its schema', ([kind, item]) => {
  const [check] = chainWith(item).steps[0].checks
  expect(check.kind).toBe(kind)
  expect(writeCheck(check)).toBe(item)
  expect(isStoredCheck(JSON.parse(JSON.stringify(check)))).toBe(true)
  expect(isStoredCheck({ kind })).toBe(false)
})

test('each kind is listed under the name that it is stored by', () => {
  for (const [name, { schema }] of Object.entries(checkKinds)) expect(schema.shape.kind.value).toBe(name)
})

test.for(['telepathy', 'constructor'])('the unknown kind %s is an error, and is never skipped', (kind) => {
  expect(() => checkKindOf({ kind })).toThrow(`cannot run a check of the kind "${kind}"`)
  expect(hasCheckRunner({ kind })).toBe(true)
  expect(isStoredCheck({ kind })).toBe(false)
})

test.for([
  [items.baseline, 'cannot run without its baseline totals'],
  [items.qa, 'needs the app'],
])('%s reports what it lacks', ([item, message]) => {
  expect(findUnmetNeeds(chainWith(item))[0]).toMatchObject({
    severity: 'error',
    line: 3,
    message: expect.stringContaining(message),
  })
})
