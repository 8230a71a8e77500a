import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readPlan } from '../../src/plan/read-plan.js'
import { decodeText } from '../../src/support/encoding.js'
import { makeFolder } from '../support/files.js'
import { seeded } from '../support/seeded.js'
import { blank, header, sample, sampleFiles } from './support.js'

const pieces = [
  ...'| \\ ` `` ``` * ** _ # - --- : :: , . .. / [ ] ( ) { } ! & % " > <br> <!-- --> → 1 2 3 2r 1-3 all Yes'.split(' '),
  ...'test test/ a.js .tieoff/checks keeps: qa: baseline: __proto__ constructor *a &a !!set !!binary ? <<'.split(' '),
  ...['\n', '\n', ' ', ' ', '\t', '\0', '\ufdd0', '\ud800', '## Step ', header],
]
const scrap = fc
  .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 2 })), { maxLength: 6 })
  .map((parts) => parts.join(''))
const cell = (...usual) => fc.oneof(fc.constantFrom(...usual), scrap)
const row = fc.tuple(cell('1', '2', '3'), cell('A'), cell('', '1', '2', '3'), cell('Yes'), cell('test/'), cell('1'))
const key = fc.constantFrom(...'env suite services copy checks setup timeout budget network'.split(' '))

const plans = fc.oneof(
  fc.uint8Array(),
  fc
    .array(fc.tuple(fc.nat(sample.length), fc.nat(8), scrap))
    .map((edits) => edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), sample)),
  fc
    .array(row)
    .map(
      (rows) =>
        `|#|Request|Builds on|Foundation|Check|Replaces|\n${rows.map((cells) => `|${cells.join('|')}|\n`).join('')}`,
    ),
  fc
    .array(fc.tuple(key, fc.oneof(scrap, fc.json({ maxDepth: 2 }))))
    .map((pairs) => `---\n${pairs.map((pair) => pair.join(': ')).join('\n')}\n---\n`),
)

test('the reader never throws, and what it returns holds together', async () => {
  const root = join(
    makeFolder(blank(...[...Object.keys(sampleFiles), '.tieoff/checks/1/a.js'].map((path) => `top/repo/${path}`))),
    'top/repo',
  )
  const path = join(root, 'CHAIN.md')
  const holds = fc.asyncProperty(plans, async (content) => {
    writeFileSync(path, content)
    const { chain, problems } = await readPlan(path, root)
    const lines = decodeText(Buffer.from(content)).split('\n').length
    expect(problems.filter(({ line }) => !(line >= 1 && line <= lines))).toEqual([])
    expect(chain.steps.length > 0 || problems.some(({ severity }) => severity === 'error')).toBe(true)
    const earlier = []
    for (const { id, buildsOn, replaces, files } of chain.steps) {
      expect(earlier).not.toContain(id)
      expect(earlier).toEqual(expect.arrayContaining([...buildsOn, ...replaces.steps]))
      expect(files.filter(({ to }) => /^(\.\.)?\//.test(to))).toEqual([])
      earlier.push(id)
    }
  })
  await fc.assert(holds, seeded(600))
})
