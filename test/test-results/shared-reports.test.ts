import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { readReport } from '../../src/test-results/read-report.js'
import { needs, sharedFolder } from '../support/needs.js'
import { counts } from './reports.js'

test('reports from other projects give their known counts and problems', (context) => {
  needs(context, 'shared/test-reports')
  const read = (name) => readFileSync(`${sharedFolder}/test-reports/${name}`)
  const { files } = JSON.parse(read('expected.json').toString())
  expect(files.length).toBeGreaterThan(0)
  for (const { file, passed, failed, skipped, flaky, run_problems } of files) {
    const report = readReport(read(file))
    if (passed === null) expect.soft(report, file).toMatchObject({ unreadable: true, tests: [] })
    else expect.soft(counts(report), file).toEqual({ passed, failed, skipped, flaky })
    expect.soft(report.problems, file).toEqual(run_problems.map((text) => ({ message: expect.stringContaining(text) })))
    expect.soft(new Set(report.tests.map(({ id }) => id)).size, file).toBe(report.tests.length)
  }
})
