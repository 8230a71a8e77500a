import type { ChainOutline, OutlineStep } from '../../store/index.js'
import { hashOf } from '../../support/index.js'

/** What a trailer says. Steps with the very same request share a key, and are told apart by their order. */
export interface StepTrailer {
  key: string
  position: number
  total: number
}

export const trailerName = 'Tieoff-Step'

// A squash merge indents the messages that it keeps, or makes a list of them.
const trailerLine = new RegExp(`^[ \\t>*+-]*${trailerName}: ([0-9a-f]{16})(?: (\\d+)/(\\d+))?[ \\t\\r]*$`, 'gm')

/** A step is known by its plan's title and its request, so it may be renumbered or moved. */
export function trailerOf({ title, steps }: ChainOutline, { id, keys }: OutlineStep): StepTrailer {
  const equal = steps.filter((other) => other.keys.request === keys.request)
  const key = hashOf([title.toLowerCase().replace(/\.md$/, ''), keys.request]).slice(0, 16)
  return { key, position: equal.findIndex((other) => other.id === id) + 1, total: equal.length }
}

export function formatTrailer({ key, position, total }: StepTrailer): string {
  return `${trailerName}: ${key}${total > 1 ? ` ${position}/${total}` : ''}`
}

export function readTrailers(message: string): StepTrailer[] {
  return [...message.matchAll(trailerLine)].map(([, key = '', position = 1, total = 1]) => ({
    key,
    position: Number(position),
    total: Number(total),
  }))
}

/** Rewords whatever in a request or an agent's message would read as a trailer or a revert. */
export function withoutMarkers(text: string): string {
  return text.replace(/(tieoff)-(step\s*:)/gi, '$1 $2').replace(/(this )reverts( commit)/gi, '$1undoes$2')
}
