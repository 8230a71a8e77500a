import type { Finding, SecretMask } from '../../store/index.js'
import { count } from '../../support/index.js'
import { shownPath } from '../app.js'
import { stepsOf } from '../candidates.js'
import { isConfirmed, type QaFinding } from '../confirm.js'
import type { Inspection } from '../inspect.js'
import { idSlot } from '../marks.js'
import type { CriterionResult } from '../models/test-criteria.js'
import type { Testers } from '../models/testers.js'
import { stepWords } from '../replay/describe.js'
import type { QaReplay } from '../replay/format.js'

export const readable = (text: string) => text.replaceAll(idSlot, 'test-')
export const numbered = (steps: string[]) => steps.map((step, index) => `${index + 1}. ${step}`).join('\n')

export function stepsInWords({ steps, device }: Pick<QaReplay, 'steps' | 'device'>): string[] {
  return steps.map(
    (step, index) => readable(stepWords(step)) + (index === 0 && device !== 'desktop' ? ` on a ${device}` : ''),
  )
}

export const stepsOfFinding = ({ replay, segments, device }: QaFinding) =>
  stepsInWords(replay ?? { steps: stepsOf(segments), device })

/** A finding in the form that reports show. */
export function findingOf(found: QaFinding, picture: string | undefined): Finding {
  const { title, severity, expected, actual, doubt, where } = found
  return {
    source: 'qa',
    title: readable(title),
    label: severity,
    weight: isConfirmed(found) ? 'defect' : 'advice',
    where: readable(shownPath(where)),
    facts: [
      { name: 'Expected', text: readable(expected) },
      { name: 'Actual', text: readable(actual) },
      { name: 'Steps', text: numbered(stepsOfFinding(found)) },
      ...(doubt ? [{ name: 'Not confirmed', text: readable(doubt) }] : []),
    ],
    picture,
  }
}

/** The criteria that have no finding to speak for them. */
export function criteriaFindings(criteria: CriterionResult[]): Finding[] {
  return criteria
    .filter(({ finding }) => !finding)
    .map(({ text, status, reason, replay }) => ({
      source: 'qa',
      title: text,
      label: status,
      weight: status === 'met' ? 'good' : 'advice',
      facts: [
        replay
          ? { name: 'Steps', text: numbered(stepsInWords(replay)) }
          : { name: 'Not judged', text: readable(reason ?? '') },
      ],
    }))
}

/** What was done and what was not, a sentence each. */
export function summaryOf({ obstacles, explored, criteria }: Inspection, testers?: Testers): string[] {
  const { pages, actions, untried, devices, refusedOrigins } = explored
  const having = (...statuses: string[]) => criteria.filter(({ status }) => statuses.includes(status)).length
  return [
    ...obstacles.map(({ reason }) => reason),
    actions > 0 &&
      `Explored ${count(pages, 'kind')} of page in ${count(actions, 'step')}, as ${devices.join(' and ')}.`,
    explored.metLogin && obstacles.length === 0 && 'Pages behind the login were not seen. Give --user or --login.',
    untried > 0 && `Time ran out with ${count(untried, 'move')} untried.`,
    refusedOrigins.length > 0 &&
      `Requests to other origins were not sent: ${refusedOrigins.slice(0, 8).join(', ')}. Allow one with --origin.`,
    !testers &&
      'The requirements were not judged: that takes a model or an agent. Only faults that show in any app were looked for.',
    testers &&
      criteria.length > 0 &&
      `Of ${criteria.length} criteria, ${having('met')} met, ${having('broken')} broken, ${having('unchecked', 'untested')} not judged.`,
    ...(testers?.summary() ?? []),
  ].filter((line) => typeof line === 'string')
}

export function maskFinding(finding: Finding, mask: SecretMask): Finding {
  const { title, where, facts } = finding
  return {
    ...finding,
    title: mask(title),
    where: where && mask(where),
    facts: facts.map((fact) => ({ ...fact, text: mask(fact.text) })),
  }
}
