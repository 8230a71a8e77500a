import type { ChainOutline, OutlineStep } from '../store/index.js'

/** A step, and all that build on it. Everything after a foundation builds on that. */
export function withDependents(outline: ChainOutline, id: string): Set<string> {
  return withLaterSteps(outline, id, ({ buildsOn }) => buildsOn)
}

/** A step, and all that must run after it, whether or not they build on it. */
export function withFollowers(outline: ChainOutline, id: string): Set<string> {
  return withLaterSteps(outline, id, ({ buildsOn, after = [] }) => [...buildsOn, ...after])
}

function withLaterSteps({ steps }: ChainOutline, id: string, linksOf: (step: OutlineStep) => string[]): Set<string> {
  const ids = new Set([id])
  let isAfterFoundation = false
  for (const step of steps) {
    if (isAfterFoundation || linksOf(step).some((earlier) => ids.has(earlier))) ids.add(step.id)
    isAfterFoundation ||= step.foundation && ids.has(step.id)
  }
  return ids
}

/** The steps that this one cannot do without. */
export function prerequisitesOf({ steps }: ChainOutline, step: OutlineStep): string[] {
  const foundations = steps.slice(0, steps.indexOf(step)).filter(({ foundation }) => foundation)
  return [...step.buildsOn, ...foundations.map(({ id }) => id)]
}
