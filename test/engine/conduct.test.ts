import { expect, test } from 'vitest'
import { afterEvent, claimsDone } from '../../src/engine/conduct.js'

test.for([
  ['npm test', 0, 'green'],
  ['cd api && FOO=1 python -m pytest -q tests/', 1, 'red'],
  ["/bin/bash -lc 'npx vitest run'", 0, 'green'],
  ['.venv/bin/pytest 2>&1', 0, 'green'],
  ['go test ./... | tail -5', 0, 'unknown'],
  ['cargo test || true', 0, 'unknown'],
  ['node --test', undefined, 'unknown'],
  ['cat pytest.ini', 0, 'none'],
  ['pip install pytest', 0, 'none'],
  ['cargo check', 0, 'none'],
  ['git commit -m "add jest"', 0, 'none'],
])('after `%s` with exit %s the last test run is %s', ([command, exitCode, expected]) => {
  expect(afterEvent('none', { type: 'command', state: 'ended', command, exitCode })).toBe(expected)
})

test.for([
  ['Done.', true],
  ['I added the flag, and all tests pass.', true],
  ['Implemented the card, but two tests still fail.', false],
  ['I couldn’t get the build to work.', false],
  ['Which database should I use?', false],
  ['', false],
])('"%s" claims to be done: %s', ([claim, expected]) => {
  expect(claimsDone(claim)).toBe(expected)
})
