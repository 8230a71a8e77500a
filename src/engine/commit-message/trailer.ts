import type { ChainOutline, OutlineStep } from '../../store/index.js'
import { hashOf } from '../../support/index.js'

/** What a trailer says. Steps with the very same request share a key, and are told apart by their order. */
export interface StepTrailer {
  key: string
  position: number
  total: number
  /** Stands for the step's checks, if it has any. */
  checks?: string
}

export const trailerName = 'Tieoff-Step'

// A squash merge indents the messages that it keeps, or makes a list of them.
const trailerLine = new RegExp(
  `^[ \\t>*+-]*${trailerName}: ([0-9a-f]{16})(?: (\\d+)/(\\d+))?(?: checks ([0-9a-f]{8}))?[ \\t\\r]*$`,
  'gm',
)

/** A step is known by its plan's title and its request, so it may be renumbered or moved. */
export function trailerOf({ title, steps }: ChainOutline, { id, keys, checks = [] }: OutlineStep): StepTrailer {
  const equal = steps.filter((other) => other.keys.request === keys.request)
  const key = hashOf([title.toLowerCase().replace(/\.md$/, ''), keys.request]).slice(0, 16)
  const position = equal.findIndex((other) => other.id === id) + 1
  const hasChecks = checks.length > 0 && keys.checks !== ''
  return { key, position, total: equal.length, checks: hasChecks ? keys.checks.slice(0, 8) : undefined }
}

export function formatTrailer({ key, position, total, checks }: StepTrailer): string {
  return `${trailerName}: ${key}${total > 1 ? ` ${position}/${total}` : ''}${checks ? ` checks ${checks}` : ''}`
}

export function readTrailers(message: string): StepTrailer[] {
  return [...message.matchAll(trailerLine)].map(([, key = '', position = 1, total = 1, checks]) => ({
    key,
    position: Number(position),
    total: Number(total),
    checks,
  }))
}

/** Rewords whatever in a request or an agent's message would read as a trailer or a revert. */
export function withoutMarkers(text: string): string {
  return text.replace(/(tieoff)-(step\s*:)/gi, '$1 $2').replace(/(this )reverts( commit)/gi, '$1undoes$2')
}
