import { sum } from 'd3-array'
import type { Status } from '../engine/index.js'
import { condenseFailures } from '../grading/index.js'
import { type AttemptResult, attemptOutcome, listGroups } from '../measures/index.js'
import { describeApproval, type Finding, type Findings } from '../store/index.js'
import { clip, oneLine, plainText } from '../support/index.js'
import { groupLabel } from './bench/format.js'
import { describeProbes } from './model/behaviour/overview.js'
import { statementsOf } from './model/decisions.js'
import { agentMs } from './model/figures.js'
import type { ReportModel, StepReport } from './model/report-model.js'
import { capitalize } from './model/step-names.js'
import { failureName, statusWithReason } from './model/wording.js'

export interface JunitCase {
  name: string
  result: 'passed' | 'failure' | 'error' | 'skipped'
  message?: string
  details?: string
  seconds?: number
}

export interface JunitSuite {
  name: string
  cases: JunitCase[]
}

/** Only work that this run accepted passes. */
const results: Record<Status, JunitCase['result']> = {
  verified: 'passed',
  'no-regressions': 'passed',
  merged: 'skipped',
  provisional: 'skipped',
  failed: 'failure',
  error: 'error',
  waiting: 'skipped',
  blocked: 'skipped',
  pending: 'skipped',
}

/** A case for each step. */
export function runSuites({ steps, summary }: ReportModel): JunitSuite[] {
  const cases = steps.map((step): JunitCase => {
    // A blocked step counts as skipped, and a void run must not look that harmless.
    const result = summary.voided ? 'error' : results[step.status]
    const message = result === 'error' ? (summary.error ?? '') : statusWithReason(step)
    const ms = agentMs(step.turns) + sum(step.turns, ({ graded }) => graded?.tookMs)
    const name = `Step ${step.id}: ${step.request.split('\n')[0]}`
    return { name, result, message, details: detailsOf(step), seconds: ms / 1000 }
  })
  const isErrorOfNoStep = summary.error !== null && !cases.some(({ result }) => result === 'error')
  const stop: JunitCase[] = isErrorOfNoStep ? [{ name: 'The run', result: 'error', message: summary.error ?? '' }] : []
  return [{ name: summary.title, cases: [...cases, ...stop] }]
}

function detailsOf(step: StepReport): string {
  const { status, tasks, findings, question, needsApproval } = step
  const failures = condenseFailures(step.failures.filter(({ inherited }) => !(step.row && inherited)))
  return [
    ...(status === 'failed' ? failures.map((failure) => `${failureName(failure)}\n${failure.message}`) : []),
    ...(question === null ? [] : [`The agent asks: ${question}`]),
    ...(needsApproval ? [describeApproval(needsApproval)] : []),
    ...(status === 'waiting' ? tasks : []),
    ...statementsOf(step).map(({ label, text }) => `${label}: ${text}`),
    ...(describeProbes(step) ? [capitalize(describeProbes(step))] : []),
    ...findings.map((finding) => `${finding.label}: ${finding.title}\n${evidenceOf(finding)}`),
  ].join('\n\n')
}

/** A case for each finding, and one for the whole. */
export function findingsSuites({ title, outcome, summary, findings }: Findings): JunitSuite[] {
  const weights = { defect: 'failure', advice: 'skipped', good: 'passed' } as const
  const outcomes = { passed: 'passed', failed: 'failure', blocked: 'error' } as const
  const cases = findings.map((finding): JunitCase => {
    const name = [finding.title, finding.where].filter(Boolean).join(', ')
    return { name, result: weights[finding.weight], message: finding.label, details: evidenceOf(finding) }
  })
  const whole: JunitCase[] = outcome ? [{ name: title, result: outcomes[outcome], message: summary.join(' ') }] : []
  return [{ name: title, cases: [...cases, ...whole] }]
}

function evidenceOf({ facts }: Finding): string {
  return facts.map(({ name, text }) => `${name}: ${text}`).join('\n')
}

/** A suite for each agent in each arm, and a case for each attempt. */
export function benchSuites(attempts: AttemptResult[]): JunitSuite[] {
  const outcomes = {
    clean: 'passed',
    completed: 'passed',
    failed: 'failure',
    error: 'error',
    unfinished: 'skipped',
  } as const
  return listGroups(attempts, groupLabel).map((group) => ({
    name: `${groupLabel(group[0])}${group[0].rows[0]?.scripted ? ' (scripted)' : ''}`,
    cases: group.map((attempt) => ({
      name: `${attempt.chain}, attempt ${attempt.attempt}`,
      result: outcomes[attemptOutcome(attempt)],
      message: `${attempt.requests.sum} of ${attempt.requests.weight} requests passed`,
      seconds: sum(attempt.rows, ({ seconds }) => seconds),
    })),
  }))
}

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

export function junit(suites: JunitSuite[]): string {
  const body = suites.flatMap(({ name, cases }) => [
    `  <testsuite name="${attribute(name)}" ${totals(cases)}>`,
    ...cases.map((each) => `    ${testCase(each, name)}`),
    '  </testsuite>',
  ])
  const all = suites.flatMap(({ cases }) => cases)
  const lines = [`<testsuites name="tieoff" ${totals(all)}>`, ...body, '</testsuites>']
  return `<?xml version="1.0" encoding="UTF-8"?>\n${lines.join('\n')}\n`
}

function testCase({ name, result, message = '', details = '', seconds = 0 }: JunitCase, suite: string): string {
  const start = `<testcase classname="${attribute(suite)}" name="${attribute(name)}" time="${seconds.toFixed(3)}"`
  const text = escaped(clip(details, 20_000))
  if (result !== 'passed') return `${start}><${result} message="${attribute(message)}">${text}</${result}></testcase>`
  return message || text
    ? `${start}><system-out>${[escaped(message), text].filter(Boolean).join('\n')}</system-out></testcase>`
    : `${start}/>`
}

function totals(cases: JunitCase[]): string {
  const amount = (wanted: JunitCase['result']) => cases.filter(({ result }) => result === wanted).length
  const time = sum(cases, ({ seconds }) => seconds).toFixed(3)
  return `tests="${cases.length}" failures="${amount('failure')}" errors="${amount('error')}" skipped="${amount('skipped')}" time="${time}"`
}

function attribute(text: string): string {
  return escaped(clip(oneLine(text), 300))
}

/** XML has no way to hold a control character, half a surrogate pair, or the last two of the plane. */
function escaped(text: string): string {
  return plainText(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => entities[character] ?? '')
}
