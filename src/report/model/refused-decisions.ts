import type { StepSummary } from './step-summary.js'

const nouns = { approved: 'approval of', rejected: 'rejection of', answered: 'answer to' }

/** Has the person's own words whole, so that they can be given again. */
export function describeRefusal(step: string, { decision, message, text }: StepSummary['refusedDecisions'][number]) {
  return `Your ${nouns[decision]} step ${step} was refused. ${message}${text && ` You wrote: ${text}`}`
}
