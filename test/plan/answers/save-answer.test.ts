import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { addAnswer } from '../../../src/plan/answers/add-answer.js'
import { type Answer, addTickets, parsePlan, readBacklog, saveAnswer } from '../../../src/plan/index.js'
import { projectFolder, tryLock } from '../../../src/store/index.js'
import { makeFolder } from '../../support/files.js'
import { plan } from '../../support/repo.js'

const table = plan([['Add totals'], ['Add tax']])
const example = (command: string, ...outcomes: string[]) => ({ command, outcomes })
const add = (text: string, step: string, answer: Answer, path = '/none/CHAIN.md') =>
  addAnswer(Buffer.from(text), step, answer, path, '/none').toString()

test('writes answers that read well', () => {
  const answers = [
    { question: 'What does `total` give for a < b?', ...example('node a.js | head', '0', '') },
    { question: '1. Why?', ...example('cat <<END\nx\nEND', 'No\n(exit 1)', 'a`b') },
    { ...example('b'), words: 'Oldest first.' },
  ]
  expect(answers.reduce((text, answer) => add(text, '2', answer), table).slice(table.length)).toBe(`
## Answers for step 2

- What does \`total\` give for a < b?
  \`node a.js | head\` → \`0\` or no output

- 1\\. Why?
  \`\`\`
  cat <<END
  x
  END
  \`\`\`
  →
  \`\`\`
  No
  (exit 1)
  \`\`\`
  or \`\` a\`b \`\`

- \`b\`
  In words: Oldest first.
`)
})

test('replaces an answer where it stands, and adds to a section wherever that is', () => {
  const text = `# Answers for step 1\r\n* Old\r\n  \`a\` -> \`1\`\r\n* \`b\` -> \`2\`\r\n\r\n${table.replaceAll('\n', '\r\n').trimEnd()}`
  expect(add(text, '1', example('a', '3'))).toBe(text.replace('* Old\r\n  `a` -> `1`', '- `a` → `3`'))
  expect(add(text, '#1', example('c', '3'))).toBe(text.replace('`2`\r\n', '`2`\r\n\r\n- `c` → `3`\r\n'))
})

test("replaces the answer of any of a joined step's rows", () => {
  const testFirst = plan([['Write a failing test for sub'], ['Implement sub']])
  const text = add(add(testFirst, '1', example('a', '1')), '2', example('a', '2'))
  expect(text.match(/- `a`.*/g)).toEqual(['- `a` → `2`'])
})

test('keeps a plan in Windows-1252, whatever the answer holds', () => {
  const bytes = Buffer.from(table.replace('Work', 'Café'), 'latin1')
  const added = addAnswer(bytes, '1', example('echo €', '中'), '/none/CHAIN.md', '/none').subarray(bytes.length)
  expect(added.toString('latin1')).toBe('\n## Answers for step 1\n\n- `echo \x80` -> <code>&#20013;</code>\n')
})

test('refuses what it cannot write, with advice', () => {
  const answer = example('a', '1')
  expect(() => add('- Add totals\n', '1', answer, '/none/TODO.md')).toThrow('tieoff init')
  expect(() => add(table, '9', answer)).toThrow('There is no step 9')
  expect(() => add(table, '1', example('a'))).toThrow('needs an outcome')
  expect(() => add(`${table}\n## Step 2\n\n\`\`\`\nopen`, '1', answer)).toThrow('validate --static')
})

test('new tickets leave answers, and the tickets that have them, as they are', () => {
  const text = add(table, '2', example('a', '1'))
  const backlog = readBacklog('- Add totals\n- Add tax\n- Add refunds\n\n  Within a month.\n', '/none/TODO.md', '/none')
  const { bytes, added } = addTickets(Buffer.from(text), backlog, '/none/CHAIN.md', '/none')
  const { chain, problems } = parsePlan(bytes.toString(), '/none/CHAIN.md', '/none')
  expect([added.length, problems]).toEqual([1, []])
  expect(chain.steps.map(({ answers }) => answers)).toEqual([undefined, [example('a', '1')], undefined])
})

test('waits for another writer, and keeps a link and the mode', async () => {
  const root = makeFolder({ 'real.md': table })
  vi.stubEnv('TIEOFF_HOME', makeFolder({}))
  const [real, link] = [join(root, 'real.md'), join(root, 'CHAIN.md')]
  symlinkSync(real, link)
  chmodSync(real, 0o640)
  const lock = tryLock(join(projectFolder(root), 'answering'))
  const saving = Promise.all(['a', 'b'].map((command) => saveAnswer(root, link, '1', example(command, '1'))))
  await sleep(30)
  expect(readFileSync(real, 'utf8')).toBe(table)
  lock?.release()
  await saving
  vi.unstubAllEnvs()
  expect(readFileSync(real, 'utf8').match(/^- /gm)).toHaveLength(2)
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640])
})
