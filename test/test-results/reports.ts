import { readReport } from '../../src/test-results/read-report.js'

export const read = (text) => readReport(Buffer.from(text))

export const outcomes = (report) => Object.fromEntries(report.tests.map(({ id, outcome }) => [id, outcome]))

export const problems = (report) => report.problems.map(({ message }) => message)

export const isGreen = (report) => report.problems.length === 0 && counts(report).failed === 0

export function counts(report) {
  const totals = { passed: 0, failed: 0, skipped: 0, flaky: 0 }
  for (const { outcome } of report.tests) totals[outcome]++
  return totals
}

/** Writes `go test -json` lines from `[action, package, test, output]`, or from whole events. */
export function goEvents(...events) {
  const expand = ([Action, Package, Test, Output]) => ({ Action, Package, Test, Output })
  return events.map((event) => `${JSON.stringify(Array.isArray(event) ? expand(event) : event)}\n`).join('')
}
