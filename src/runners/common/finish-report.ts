import { clip, plainText } from '../../support/index.js'
import { numberRepeats, type Report, type ReportProblem, type TestOutcome } from '../../test-results/index.js'
import type { ExecContext, SuiteRun, TestSelection } from '../runner.js'

const messageLimit = 4000

export const worstFirst: TestOutcome[] = ['failed', 'skipped', 'flaky', 'passed']

export const unfinished = 'The run ended before this test finished.'

/** Removes what differs between two runs of the same code: folders, addresses and ids of threads. */
function steady(text: string, site: ExecContext): string {
  let result = plainText(text)
  const folders = { [site.scratch]: '<scratch>', [site.cache]: '<cache>', [`${site.root}/`]: '', [site.root]: '.' }
  for (const [folder, name] of Object.entries(folders)) result = result.replaceAll(folder, name)
  return clip(result.replace(/(?<= at )0x[0-9a-f]{6,}/g, '0x…').trim(), messageLimit)
}

/** Finishes a report: each selected file has a test or a problem, ids are unique and messages steady. */
export function finishReport(site: ExecContext, selection: TestSelection, { tests, problems }: Report): SuiteRun {
  const heardOf = new Set([...tests, ...problems].map(({ file }) => file))
  const cause = problems.find(({ file }) => file === undefined)?.message
  const message = cause ? `No test in this file ran. ${cause}` : 'No test was found in this file.'
  const silent = selection.files.filter((file) => !heardOf.has(file)).map((file) => ({ file, message }))
  const distinct = new Map<string, ReportProblem>()
  for (const { file, message } of [...problems, ...silent]) {
    const problem = { ...(file && { file }), message: steady(message, site) }
    distinct.set(JSON.stringify(problem), problem)
  }
  const tidied = tests.map(({ message, ...test }) => (message ? { ...test, message: steady(message, site) } : test))
  return { kind: 'ran', report: { tests: numberRepeats(tidied), problems: [...distinct.values()] } }
}

export function hasFailure({ tests, problems }: Report): boolean {
  return problems.length > 0 || tests.some(({ outcome }) => outcome === 'failed')
}
