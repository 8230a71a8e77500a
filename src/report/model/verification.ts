import type { StepVerification } from '../../run/index.js'
import type { Finding, Findings } from '../../store/index.js'
import { ownerName } from '../text/style.js'

const meanings = {
  verified: 'Everything passes, and a check that failed before the work passes now.',
  'no-regressions': 'Nothing is newly broken, but no check shows that the request was met.',
  failed: 'The step’s checks, those of earlier steps, and the suite were run.',
  waiting: 'The checks pass, and a person has yet to decide.',
}

/** `tieoff verify` keeps no journal, so its report is made from findings. */
export function verificationFindings({ step, status, verdict, tasks }: StepVerification): Findings {
  const found = (label: string, weight: Finding['weight'], title: string): Finding => ({
    source: 'verify',
    title,
    label,
    weight,
    facts: [],
  })
  return {
    format: 1,
    title: `Step ${step}: ${status}`,
    outcome: status === 'failed' ? 'failed' : status === 'waiting' ? 'blocked' : 'passed',
    summary: [meanings[status], ...verdict.notes],
    findings: [
      ...verdict.failures.map((failure) => ({
        ...found('failed', 'defect', failure.test || 'The checks'),
        where: ownerName(failure.step),
        facts: [{ name: 'Message', text: failure.message, isCode: true }],
      })),
      ...tasks.map((task) => found('for a person', 'advice', task)),
      ...verdict.flaky.map((test) => found('flaky', 'advice', test)),
      ...verdict.proof.map((test) => found('passes now', 'good', test)),
      ...(verdict.findings ?? []),
    ],
  }
}
