import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { patternOf } from '../../../src/qa/marks.js'
import { playwrightTest } from '../../../src/qa/output/playwright-test.js'

test('an exported test sees an error whose message holds an address', () => {
  const message = 'Error: no answer from http://a.test:3000/api/7'
  const assertion = { that: 'no-fault', kind: 'error', key: patternOf(message) }
  const code = playwrightTest({ title: 'A', device: 'desktop', steps: [], assertion }, 'http://a.test/')
  const [, matching] = /expect\((errors.*)\)\.toEqual/.exec(code)
  expect(runInNewContext(matching, { errors: [message, 'Error: other'] })).toEqual([message])
})
