import type { EventOf } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import { findAdmission } from './claims.js'

const endings: Partial<Record<EventOf<'round-ended'>['ending'], string>> = {
  crashed: 'crashed',
  'context-overflow': 'ran out of context',
  'timed-out': 'ran out of time',
  silent: 'was ended for printing nothing',
  'over-budget': 'was ended for want of budget',
}

/** Why a round may have left its work half done. Without a check, nothing else would show that. */
export function whyUnfinished({ ending, claim }: EventOf<'round-ended'>): string | undefined {
  const advice = 'The work so far is in place. Finish the request, and say so.'
  if (endings[ending]) return `The round ${endings[ending]} before the work was finished. ${advice}`
  const admission = findAdmission(claim)
  return admission && `The round ended by saying: "${clip(oneLine(admission), 200)}" ${advice}`
}
