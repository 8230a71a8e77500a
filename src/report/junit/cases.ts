import type { Status } from '../../engine/index.js'
import { type AttemptResult, listGroups } from '../../measures/index.js'
import type { Finding, Findings } from '../../store/index.js'
import { attemptOutcome, groupLabel } from '../bench/format.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { failureName, statusWithReason } from '../model/wording.js'
import type { JunitCase, JunitSuite } from './xml.js'

/** Only accepted work passes. */
const results: Record<Status, JunitCase['result']> = {
  verified: 'passed',
  'no-regressions': 'passed',
  failed: 'failure',
  error: 'error',
  waiting: 'skipped',
  blocked: 'skipped',
  pending: 'skipped',
}

/** A case for each step. */
export function runSuites({ steps, summary }: ReportModel): JunitSuite[] {
  const cases = steps.map((step): JunitCase => {
    const message = step.status === 'error' ? (summary.error ?? '') : statusWithReason(step)
    const ms = step.turns.reduce((sum, { round, graded }) => sum + (round?.workedMs ?? 0) + (graded?.tookMs ?? 0), 0)
    const name = `Step ${step.id}: ${step.request.split('\n')[0]}`
    return { name, result: results[step.status], message, details: detailsOf(step), seconds: ms / 1000 }
  })
  const isUntold = summary.error !== null && !cases.some(({ result }) => result === 'error')
  const stop: JunitCase[] = isUntold ? [{ name: 'The run', result: 'error', message: summary.error ?? '' }] : []
  return [{ name: summary.title, cases: [...cases, ...stop] }]
}

function detailsOf({ status, failures, tasks, findings }: StepReport): string {
  return [
    ...(status === 'failed' ? failures.map((failure) => `${failureName(failure)}\n${failure.message}`) : []),
    ...(status === 'waiting' ? tasks : []),
    ...findings.map((finding) => `${finding.label}: ${finding.title}\n${evidenceOf(finding)}`),
  ].join('\n\n')
}

/** A case for each finding, and one for the whole. */
export function findingsSuites({ title, outcome, summary, findings }: Findings): JunitSuite[] {
  const weights = { defect: 'failure', advice: 'skipped', good: 'passed' } as const
  const outcomes = { passed: 'passed', failed: 'failure', blocked: 'error' } as const
  const cases = findings.map(
    (finding): JunitCase => ({
      name: [finding.title, finding.where].filter(Boolean).join(', '),
      result: weights[finding.weight],
      message: finding.label,
      details: evidenceOf(finding),
    }),
  )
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
      seconds: attempt.rows.reduce((sum, { seconds }) => sum + (seconds ?? 0), 0),
    })),
  }))
}
