import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readHttpFile } from '../../src/baseline/record/http-file.js'
import { results } from '../../src/cli/commands/evidence/results.js'
import { readBacklog } from '../../src/plan/backlogs/read-backlog.js'
import { readPlan } from '../../src/plan/read-plan.js'
import { readReports } from '../../src/runners/common/written-reports.js'
import { createExecContext } from '../support/exec-context.js'
import { makeFolder } from '../support/files.js'
import { counts, problems, read as readReport } from '../test-results/reports.js'
import { header, read, said, withChecks } from './support.js'

const times = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join('')

/** A file of zeros that takes no room. */
function sparse(bytes) {
  const root = makeFolder({ file: '' })
  truncateSync(join(root, 'file'), bytes)
  return { root, path: join(root, 'file') }
}

test('a plan of 200 steps with their sections is read, and one of 2,001 is refused', async () => {
  const checks = (count) => withChecks(...Array(count).fill('`true`'))
  const plan = await read(checks(200) + times(200, (id) => `\n## Step ${id}\n${'Some *words*.\n'.repeat(20)}`))
  expect(plan.chain.steps).toHaveLength(200)
  expect(said(plan)).toEqual([])
  expect(said(await read(checks(2001)))).toEqual([
    expect.stringMatching(/^1 error: .* 2001 rows, and a plan can have 2000/),
  ])
  const backlog = `Title\n${times(2001, (id) => `Add ${id}\n`)}`
  expect(() => readBacklog(backlog, 'a.csv', '/')).toThrow('a.csv:1: This has 2001 open tasks')
})

test('a file past its size is refused unread, and an endless one as soon as it gets there', async () => {
  for (const path of [sparse(10_000_001).path, '/dev/zero'])
    await expect(readPlan(path, '/')).rejects.toThrow(`${path} is larger than 10 MB`)
  const { root, path } = sparse(250_000_001)
  await expect(results(path, {})).rejects.toThrow('larger than 250 MB')
  const place = { repoRoot: root, dir: '', glob: 'file' }
  const exit = { code: 0, stdout: '', stderr: '' }
  const report = readReports(place, createExecContext(root), exit, { all: true, files: [] })
  expect(problems(report)).toContainEqual(expect.stringContaining('larger than 250 MB'))
})

test.for(['>', '- ', '[', '{', '<!--'])(
  'Markdown and YAML with %s nested past 100 are refused with the line',
  async (mark) => {
    const line = `${mark.repeat(50_000)} a\n`
    for (const text of [`${header}${line}`, `---\nenv:\n${line}---\n${header}`])
      expect(said(await read(text))).toEqual([expect.stringMatching(/^3 error: This is nested more than 100 deep/)])
    expect(() => readBacklog(`- [ ] a\n${line}`, 'a.md', '/')).toThrow('a.md:2: This is nested more than 100 deep')
  },
)

test('long lines and nesting of a usual depth are read', async () => {
  const image = `![a](data:image/png;base64,${'A'.repeat(200_000)})`
  const section = `${image} ${'[a](b) {c} '.repeat(300)}\n\n${times(12, (depth) => `${'  '.repeat(depth)}- a\n`)}`
  expect(said(await read(`${withChecks('-')}\n## Step 1\n${section}`))).toEqual([])
})

test('JSON, XML and TAP that are nested past 100 are refused, and 50,000 tests are read', () => {
  expect(() => readBacklog('['.repeat(50_000), 'a.json', '/')).toThrow('a.json:1: This is nested more than 100 deep')
  const xml = (depth, cases) =>
    `${'<testsuite>'.repeat(depth)}${times(cases, (id) => `<testcase name="t${id}"/>`)}${'</testsuite>'.repeat(depth)}`
  const tap = `${times(120, (depth) => `${'    '.repeat(depth - 1)}# Subtest: a\n`)}1..1\n`
  for (const text of [xml(50_000, 1), tap])
    expect(problems(readReport(text))).toEqual([expect.stringContaining('nested more than 100 deep')])
  expect(counts(readReport(xml(20, 50_000))).passed).toBe(50_000)
})

test('variables of a .http file that never end are refused', () => {
  expect(() => readHttpFile('@a = {{a}}{{a}}\nGET /{{a}}', 'a.http')).toThrow('a.http:1: @a is defined by itself')
  const growing = times(5, (id) => `@v${id} = ${`{{v${id - 1}}}`.repeat(20)}\n`)
  expect(() => readHttpFile(`@v0 = ${'x'.repeat(1000)}\n${growing}GET /{{v5}}`, 'a.http')).toThrow('more than 10 MB')
})
