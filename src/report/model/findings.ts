import type { StepVerification } from '../../run/index.js'
import type { Finding, Findings } from '../../store/index.js'
import { count } from '../../support/index.js'
import { ownerName } from './wording.js'

const weights = ['defect', 'advice', 'good'] as const

/** The status in whose colour a finding is shown. */
export const weightStatuses = { defect: 'failed', advice: 'waiting', good: 'verified' } as const

/** Defects first, then advice, each in the order given. */
export function sortByWeight(findings: Finding[]): Finding[] {
  return weights.flatMap((weight) => findings.filter((finding) => finding.weight === weight))
}

export function weightTally(findings: Finding[]): string {
  const [defects = 0, advice, good] = weights.map((weight) => findings.filter((each) => each.weight === weight).length)
  const parts = [
    defects && count(defects, 'confirmed defect'),
    advice && `${advice} to look at`,
    good && `${good} good`,
  ]
  return parts.filter(Boolean).join(', ') || 'No findings'
}

export function findingsHeadline({ outcome, findings }: Findings): string {
  const failedWithoutDefect = outcome === 'failed' && findings.every(({ weight }) => weight !== 'defect')
  const lead = outcome === 'blocked' ? 'Not everything could be judged. ' : failedWithoutDefect ? 'Failed. ' : ''
  return `${lead}${weightTally(findings)}.`
}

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
