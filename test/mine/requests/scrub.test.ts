import { expect, test } from 'vitest'
import { composeRequest } from '../../../src/mine/requests/compose.js'
import { scrub } from '../../../src/mine/requests/scrub.js'

const spoilers = {
  tests: ['test_tabs', 'test_cli.py'],
  code: new Set(['return text.expandtabs(4)']),
  isCommit: (word) => word === '1234567',
  isSolution: (span) => span === 'width % 4',
}

test.for([
  ['fix(parse): keep tabs (#123)', 'fix(parse): keep tabs'],
  ['Keep tabs (fixes #12, #13).', 'Keep tabs.'],
  ['* Keep tabs (issue742, pr770 by someone).', '* Keep tabs.'],
  ['-   Keep tabs. :issue:`3019` :pr:`3020`', '-   Keep tabs.'],
  ['Keep tabs, as before 9f8e7d6c5b', 'Keep tabs, as before'],
  ['Keep tabs\n\nFixes https://example.invalid/a/b/issues/5\nCo-authored-by: A <a@example.invalid>', 'Keep tabs'],
  ['Keep tabs\n\nSee test_tabs. Spaces stay.', 'Keep tabs\n\nSpaces stay.'],
  ['bugfix ISSUE_801; Keep tabs', 'bugfix; Keep tabs'],
  ['fix #423 : Keep tabs', 'Keep tabs'],
  ['Keep tabs, see test_tabs', 'Keep tabs'],
  ['Keep tabs, lost in `1234567`', 'Keep tabs, lost'],
  [
    'Keep tabs\n\nThey were turned into spaces, which broke makefiles. Now\ntake `width % 4` instead.',
    'Keep tabs\n\nThey were turned into spaces, which broke makefiles.',
  ],
  [
    'Keep tabs\n\nPull request #238 lost them (see #3 for more). This mends #240, which is old.',
    'Keep tabs\n\nAn earlier change lost them. This mends an issue, which is old.',
  ],
  ['Keep tabs:\n\n```py\nreturn text.expandtabs(4)\n```', 'Keep tabs:'],
  [
    'Colour `#123456` and "deadbeef01" are kept, like 20240101 and &#39;',
    'Colour `#123456` and "deadbeef01" are kept, like 20240101 and &#39;',
  ],
])('nothing that leads to the answer stays in %j', ([text, expected]) => {
  expect(scrub(text, spoilers)).toBe(expected)
})

const long = 'pad("a line that is long enough to be wrapped", 4) // tabs stay'
test.for([`${long}\n\`\`\`js\n${long}\n${long}\n\`\`\``, `~~~\n${long}\npad("")\n~~~`, `>>> ${long}\n"result"`])(
  'an example keeps its lines: %j',
  (example) => {
    expect(scrub(`Keep tabs\n\n${example}\n\n${long}\nand go on.`, spoilers)).toBe(
      `Keep tabs\n\n${example}\n\n${long} and go on.`,
    )
  },
)

test('a subject that a merge repeats is said once', () => {
  const messages = ['fix: Keep tabs (#3)\n\n* Keep tabs', 'Keep tabs.', 'Trim lines']
  expect(composeRequest({ messages, changelog: [], earlierSubjects: [] }, [], spoilers)).toBe(
    'fix: Keep tabs\n\nThis change also takes in:\n\n- Trim lines',
  )
})
