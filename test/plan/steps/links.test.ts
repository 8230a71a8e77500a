import { expect, test } from 'vitest'
import { parsePlan } from '../../../src/plan/read-plan.js'
import { makeFolder } from '../../support/files.js'
import { each, header, said } from '../support.js'

const read = (text) => parsePlan(text, 'CHAIN.md', makeFolder())
const linked = (...cells) => header + cells.map((cell, index) => `| ${index + 1} | Do it | ${cell} | | |\n`).join('')

test.for([
  ['after 2', '', '2'],
  ['After: #2', '', '2'],
  ['**after** step 2', '', '2'],
  ['(after 2)', '', '2'],
  ['after 1, 2', '', '1,2'],
  ['after 1 and after 2', '', '1,2'],
  ['after 1-3', '', '1,2,3'],
  ['after previous', '', '3'],
  ['1, after 3', '1', '3'],
  ['1 (after 3)', '1', '3'],
  ['1 (after the review)', '1', ''],
  ['after 3; 1', '1', '3'],
  ['after 3<br>1', '1', '3'],
  ['after 3, builds on 1', '1', '3'],
  ['none, after 3', '', '3'],
  ['2, after all', '2', '1,3'],
  ['', '3', ''],
])('reads %j', ([cell, buildsOn, after]) => {
  const plan = read(linked('', '', '', cell))
  expect(said(plan)).toEqual([])
  expect(plan.chain.steps[3].buildsOn.join()).toBe(buildsOn)
  expect(plan.chain.steps[3].after?.join() ?? '').toBe(after)
})

test('"after" orders the steps', () => {
  expect(each(read(linked('after 2', '-')), 'id')).toEqual(['2', '1'])
})

test.for([
  [['after 2', '1'], 'in a cycle: 1 → 2 → 1'],
  [['after 1'], 'comes after itself'],
  [['after 9'], '"9" names an unknown step'],
  [['-', 'after'], '"after" names no step'],
])('refuses %j', ([cells, message]) => {
  expect(said(read(linked(...cells)))).toEqual([expect.stringContaining(message)])
})

test('a column headed After, and an id that starts with that word, still give a dependence', () => {
  const plan = read('| # | Request | After |\n|---|---|---|\n| after sales | a | - |\n| 2 | b | after sales |')
  expect(each(plan, 'buildsOn')).toEqual([[], ['after sales']])
})

test('instructions are a text or a list of texts', () => {
  const settingsOf = (yaml) => read(`---\n${yaml}\n---\n${linked('-')}`).chain.settings
  expect(settingsOf('instructions: Be brief.').instructions).toBe('Be brief.')
  expect(settingsOf('instructions:\n  - Be brief.\n  - 1.10').instructions).toBe('Be brief.\n\n1.10')
})

test.for([
  ['No | Look at it', []],
  ['Yes | Look at it', [expect.stringMatching(/^2 warning: .*never applies to a foundation/)]],
  ['No | ', [expect.stringMatching(/^2 warning: .*no check names a person/)]],
])('keep-going is warned of only where it can do nothing: %j', ([cells, warnings]) => {
  const plan = read(`---\nkeep-going: true\n---\n${header}| 1 | a | - | ${cells} |`)
  expect(plan.chain.settings.keepGoing).toBe(true)
  expect(said(plan)).toEqual(warnings)
})
