import { expect, test } from 'vitest'
import { claimsDone, findAdmission, trackTestRun } from '../../../src/engine/round/claims.js'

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
  expect(trackTestRun('none', { type: 'command', state: 'ended', command, exitCode })).toBe(expected)
})

test.for([
  ['Done.', true],
  ['I added the flag, and all tests pass.', true],
  ['Implemented the card, but two tests still fail.', false],
  ['I couldn’t get the build to work.', false],
  ['Nothing works.', false],
  ['I did not implement this. The tests do not pass.', false],
  ['It doesn’t work yet.', false],
  ['None of the new tests pass.', false],
  ['The bug is not fixed.', false],
  ['Added the model. I was unable to finish the importer.', false],
  ["Done. I didn't get any errors.", true],
  ["I didn't finish. Added a TODO.", false],
  ["I didn't get the tests to pass. Added a stub.", false],
  ["I added a stub, but couldn't write the migration.", false],
  ['I was unable to add the parser. I updated the README.', false],
  ['Sorry, I cannot help with that right now.', false],
  ['Done. A card can be spent but cannot go below zero.', true],
  ['Done. A card cannot go below zero.', true],
  ['Users who failed to log in now see an error.', true],
  ['Done, but I could not run the linter here.', true],
  ['I did not touch the schema, and all tests pass.', true],
  ['Done. Two pre-existing tests still fail.', true],
  ['Which database should I use?', false],
  ['', false],
])('"%s" claims to be done: %s', ([claim, expected]) => {
  expect(claimsDone(claim)).toBe(expected)
})

test.for([
  ['I couldn’t get the build to work.', true],
  ['Added the model. I was unable to finish the importer.', true],
  ['I did not implement this. The tests do not pass.', true],
  ['The implementation is incomplete: the parser is a stub.', true],
  ['Nothing works.', true],
  ['Done. A card cannot go below zero.', false],
  ['Done, but I could not run the linter here.', false],
  ['Users who failed to complete the form now see an error when it is incomplete.', false],
  ['Done. Two pre-existing tests still fail.', false],
])('"%s" admits that the work is not done: %s', ([claim, expected]) => {
  expect(findAdmission(claim) !== undefined).toBe(expected)
})
