import { expect, test } from 'vitest'
import { hasJustPassed } from '../../../src/grading/preflight/precheck.js'

const command = { kind: 'command', command: 'npm test' }
const stepWith = (id, more) => ({ id, checks: [command], files: [], replaces: { steps: [], patterns: [] }, ...more })

test.for([
  ['is skipped for the commands that have just passed on the same tree', {}, {}, true],
  ['runs for another command', { checks: [{ ...command, command: 'npm run lint' }] }, {}, false],
  ['runs for another expected output', { checks: [{ ...command, prints: '1' }] }, {}, false],
  ['runs for a step that brings files', { files: [{ from: 'a', to: 'a' }] }, {}, false],
  ['runs on another tree', {}, { tree: 'other' }, false],
  ['runs after a step that was kept with failures', {}, { verdict: { failures: [{}] } }, false],
])('the run before the work %s', ([, more, last, expected]) => {
  const step = stepWith('2', more)
  const kept = [{ step: '1', tree: 'base', verdict: { failures: [] }, ...last }]
  expect(hasJustPassed({ chain: { steps: [stepWith('1'), step] }, step, base: 'base', kept })).toBe(expected)
})
