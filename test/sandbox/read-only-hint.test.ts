import { homedir } from 'node:os'
import { expect, test } from 'vitest'
import { errorReply } from '../../src/agents/streams/failures.js'
import { failureLines, plainStyle } from '../../src/report/text/style.js'
import { explainReadOnly } from '../../src/sandbox/read-only-hint.js'

test.for([
  ["touch: cannot touch '/usr/share/new file': Read-only file system", '/usr/share'],
  ["Error: EROFS: read-only file system, mkdir '/usr/share/new/deep'", '/usr/share'],
  ['/bin/sh: 1: cannot create /usr/share/new: Read-only file system', '/usr/share'],
  ['error: failed to create `/usr/share/new`\n  Caused by: Read-only file system (os error 30)', '/usr/share'],
  [`OSError: [Errno 30] Read-only file system: '${homedir()}/.no-such-file'`, '~/.no-such-file'],
])('%s', ([output, entry]) => {
  expect(explainReadOnly(output, 'setup')).toContain(`add "allow: [${entry}]"`)
})

test('a failed check and an agent that cannot start get the hint, and other failures do not', () => {
  const message = "EROFS: read-only file system, open '/usr/share/new'"
  const shown = (text) => failureLines([{ step: '1', test: 'logs', message: text }], plainStyle, 3, 3).join('\n')
  expect(shown(message)).toContain('The sandbox is the likely cause: it keeps /usr/share/new read-only.')
  expect(shown('Permission denied')).not.toContain('sandbox')
  expect(errorReply(message, 'Check --model.').message).toMatch(/\n.*let the agent write there.*\[\/usr\/share\]/)
})
