import { expect, test } from 'vitest'
import { buildSpec } from '../../../src/baseline/record/options.js'
import { testIdMatcher } from '../../../src/test-environment/test-ids.js'
import { makeFolder } from '../../support/files.js'
import { read, recorded, said, totals, withChecks } from '../support.js'

const { file } = totals.recording

test('a baseline that is missing or damaged is a problem on its line', async () => {
  const files = { ...recorded, '.tieoff/checks/baselines/torn.json': '<<<<<<< HEAD' }
  expect(said(await read(withChecks('baseline: total', 'baseline: torn', 'baseline: ../x'), files))).toEqual([
    expect.stringMatching(/^3 warning: There is no baseline total .*tieoff record total.*totals/),
    expect.stringMatching(/^4 error: .*torn.json is damaged/),
    expect.stringMatching(/^5 warning: There is no baseline/),
  ])
})

test.for([
  ['cat prices.json | node shop.js', ['prices.json']],
  ['echo "$(./shop prices.json)"', ['prices.json']],
  ['jq -f total.jq prices.json', ['prices.json']],
  ['date; cat prices.json | sort', []],
])('a data file is sealed only as the input of some code: %s', async ([command, paths]) => {
  const root = makeFolder({ 'prices.json': '[]' })
  const project = { root, isSealed: () => false, plan: { chain: { settings: { services: {} } } } }
  const { sealed } = await buildSpec([command], {}, { project, cwd: root })
  expect(sealed.map(({ path }) => path)).toEqual(paths)
})

test('Replaces retires the route that it names, and not those below it', () => {
  const cases = ['GET /orders', 'GET /orders/:id', 'GET /orders #2'].map((name) => `baseline: api > ${name}`)
  expect(cases.map(testIdMatcher(['GET /orders']))).toEqual([true, false, false])
})

test('a baseline is sealed, is laid in no tree, and is another check once it is recorded again', async () => {
  const text = withChecks('baseline: totals<br>`ls .tieoff/checks`')
  const plan = await read(text, recorded)
  expect(plan.sealed).toEqual([file])
  expect(plan.chain.steps[0].files).toEqual([])
  const again = await read(text, { [file]: recorded[file].replace('}', ', "cases": []}') })
  expect(again.chain.steps[0].checks[0]).not.toEqual(plan.chain.steps[0].checks[0])
})
