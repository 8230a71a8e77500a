import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readPlan } from '../../src/plan/read-plan.js'
import { InputError } from '../../src/support/errors.js'
import { makeFolder } from '../support/files.js'
import { blank, each, header, read, said, sample, sampleFiles, totals, withChecks } from './support.js'

test('reads the sample plan', async () => {
  const plan = await read(sample, sampleFiles)
  const file = 'test/gift-card.test.js'
  const step = { foundation: false, files: [], replaces: { steps: [], patterns: [] } }
  expect(plan.problems).toEqual([])
  expect(plan.sealed).toEqual([totals.recording.file, file])
  expect(plan.chain).toStrictEqual({
    title: 'Gift cards',
    settings: {
      ...{ setup: 'npm ci', always: ['npm run lint'], copy: ['.env'] },
      ...{ env: {}, services: {}, network: false, allow: [], checks: '.tieoff/checks' },
    },
    steps: [
      {
        ...step,
        ...{ id: '1', line: 10, request: 'Add `GiftCard`, with a balance in cents', buildsOn: [], foundation: true },
        checks: [{ kind: 'tests', path: file, files: [file], keeps: false }],
        files: [{ from: file, to: file }],
      },
      {
        ...step,
        ...{ id: '2', line: 11, request: '`shop total` takes `--card`\n\nAny Markdown.', buildsOn: ['1'] },
        checks: [{ kind: 'command', command: 'node shop.js total 100 --card 30', prints: '70', keeps: false }],
      },
      {
        ...step,
        ...{ id: '3', line: 12, request: 'Move pricing into its own module', buildsOn: ['2'] },
        checks: [totals],
      },
      {
        ...step,
        ...{ id: '4', line: 13, request: 'Show the balance at checkout', buildsOn: ['1'] },
        checks: [{ kind: 'person', task: 'Pay with a card on staging and read the balance' }],
      },
    ],
  })
})

test.for([
  ['CRLF', sample.replaceAll('\n', '\r\n')],
  ['CR', sample.replaceAll('\n', '\r')],
  ['a byte-order mark', `\ufeff${sample}`],
  ['UTF-16', Buffer.from(`\ufeff${sample}`, 'utf16le')],
  ['UTF-16, big-endian', Buffer.from(`\ufeff${sample}`, 'utf16le').swap16()],
  ['trailing spaces', sample.replaceAll(/(?<!Markdown\.)\n/g, '  \n')],
  ['non-breaking spaces', sample.replace(/ (?!Markdown)/g, '\u00a0')],
  ['zero-width spaces', sample.replaceAll('| ', '\u200b|\u200b ')],
  ['colour codes and NULs', sample.replace(/^\|.*/gm, '\x1b[32m$&\x1b[0m\0')],
  ['full-width pipes', sample.replaceAll('|', '｜')],
  ['curly quotes and dashes', sample.replace("'", '’').replace('| - |', '| — |').replaceAll('---', '—')],
  ['no outer pipes', sample.replace(/^\| ?| ?\|$/gm, '')],
  ['no padding', sample.replace(/ ?\| ?/g, '|')],
  ['a blockquote', sample.replace(/^\|/gm, '> |')],
  ['an indented table', sample.replace(/^\|/gm, '    |')],
  ['bold cells', sample.replace(/(?<=\| )(#|Request|\d|Yes|No|test\/\S+|baseline: totals)(?= \|)/g, '**$1**')],
  ['a miscounted delimiter row', sample.replace('|---|---|---|---|---|', '|:-:|--|')],
])('reads it the same with %s', async ([, text]) => {
  const [plan, clean] = await Promise.all([read(text, sampleFiles), read(sample, sampleFiles)])
  expect(plan.problems).toEqual([])
  expect(plan.chain).toEqual(clean.chain)
})

test('reports every problem at once, in line order, and keeps what it could read', async () => {
  const rows = [
    '1 | A | 2 | Yes | -',
    '2 | B | 1 | No | test/gone.js',
    "3 | C | 9 | No | the agent's tests",
    '3 | D | | |',
  ]
  const text = `---\nsetpu: x\n---\n\n${header}${rows.map((row) => `| ${row} |\n`).join('')}`
  const plan = await read(text.replaceAll('\n', '\r\n'))
  expect(said(plan)).toEqual(
    [
      /^2 error: "setpu" is not a setting. Did you mean "setup"\?/,
      /^7 error: .*cycle: 1 → 2 → 1/,
      /^7 error: Step 1 is a foundation but has no check/,
      /^8 error: .*test\/gone.js does not exist/,
      /^9 error: .*"9" names an unknown step/,
      /^9 error: .*agent's own tests/,
      /^10 error: The id 3 is a duplicate: the step on line 9/,
    ].map((pattern) => expect.stringMatching(pattern)),
  )
  expect(each(plan, 'request')).toEqual(['A', 'B', 'C'])
})

test('a missing plan, or a folder, is bad input', async () => {
  const root = makeFolder()
  await expect(readPlan(join(root, 'CHAIN.md'), root)).rejects.toThrow(InputError)
  await expect(readPlan(root, root)).rejects.toThrow(/is a folder/)
})

test('paths start at the repository wherever the plan is, and links also at the plan', async () => {
  const text = withChecks('test/a.test.js', '[b](../test/b.test.js)')
  const top = makeFolder({ ...blank('repo/test/a.test.js', 'repo/test/b.test.js'), 'repo/docs/p.md': text })
  const inside = await readPlan(join(top, 'repo/docs/p.md'), join(top, 'repo'))
  expect(inside).toMatchObject({ problems: [], sealed: ['test/a.test.js', 'test/b.test.js'], chain: { title: 'p.md' } })

  const elsewhere = join(makeFolder({ 'p.md': withChecks('test/a.test.js') }), 'p.md')
  const outside = await readPlan(elsewhere, join(top, 'repo'))
  expect(outside).toMatchObject({ path: elsewhere, problems: [], sealed: ['test/a.test.js'] })
})
