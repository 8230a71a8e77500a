import { expect, test } from 'vitest'
import { suspectCheckText } from '../../../src/report/model/cautions.js'

test('a check is doubted after a repair that failed the same way, but not after one that crashed', () => {
  const doubtAfter = (ending) =>
    suspectCheckText({ id: '1', doubted: [{ test: 'a', step: '1' }], history: [{ ending }] })
  expect(doubtAfter('finished')).toContain('the check itself may be wrong')
  expect(doubtAfter('crashed')).toBeUndefined()
})
