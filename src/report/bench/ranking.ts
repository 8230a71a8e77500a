import type { BenchResults, GroupName, GroupResult } from '../../measures/index.js'
import { count } from '../../support/index.js'
import { withoutFolders } from '../model/wording.js'
import { figure, figureText, groupLabel, percent } from './format.js'

/** Errors that came before any step was graded say nothing of an agent's skill. */
export function couldNotRun({ errors, steps }: GroupResult): boolean {
  return errors > 0 && steps.passed + steps.failed === 0
}

/** Those that could run, best first. An arm that builds no chain has no completion, and comes last. */
export function ranked(groups: GroupResult[]): GroupResult[] {
  const by = (measure: 'completion' | 'requests') => (a: GroupResult, b: GroupResult) =>
    (b[measure]?.value ?? -1) - (a[measure]?.value ?? -1)
  return groups.filter((group) => !couldNotRun(group)).sort((a, b) => by('completion')(a, b) || by('requests')(a, b))
}

/** Equal completions share a rank, and a group without one has none. */
export function rankOf({ completion }: GroupResult, groups: GroupResult[]): number | undefined {
  return completion ? ranked(groups).findIndex((group) => group.completion?.value === completion.value) + 1 : undefined
}

/** Names a winner only if its lead over every other group is beyond chance. */
export function benchHeadline(results: BenchResults): string {
  const { groups } = results
  const [best, ...others] = ranked(groups).filter(({ completion }) => completion)
  if (!best?.completion) {
    if (groups.every(({ attempts }) => attempts === 0)) return 'No attempt has finished yet.'
    return ranked(groups).some(({ attempts }) => attempts > 0)
      ? 'No arm here builds a whole chain.'
      : 'No agent could run.'
  }
  const share = figureText(figure(best.completion))
  if (others.length === 0) return `Completion is ${share} for ${groupLabel(best)}.`
  const close = others.filter((other) => !leadsClearly(best, other, results))
  if (close.length === 0) return `The highest completion is ${share}, by ${groupLabel(best)}.`
  const [lowest, highest] = [others.at(-1)?.completion?.value ?? 0, best.completion.value]
  if (lowest === highest) return `There is no clear winner: completion is ${percent(highest)} for each that has a rank.`
  const range = `Completion runs from ${percent(lowest)} to ${percent(highest)}`
  return `There is no clear winner. ${range}, and the highest is within chance of ${count(close.length, 'other')}.`
}

const isSame = (a: GroupName, b: GroupName) => a.agent === b.agent && a.model === b.model && a.arm === b.arm

/** By their paired difference, or by their own intervals where they have no pairs. */
function leadsClearly(best: GroupResult, other: GroupResult, { comparisons }: BenchResults): boolean {
  for (const { a, b, completion } of comparisons) {
    if (isSame(b, best) && isSame(a, other)) return (completion?.low ?? 0) > 0
    if (isSame(a, best) && isSame(b, other)) return (completion?.high ?? 0) < 0
  }
  return (best.completion?.low ?? 0) > (other.completion?.high ?? 1)
}

/** Takes the folders out of a command agent's name, unless only they tell it from another. */
export function agentShortener(groups: GroupName[]): <Named extends GroupName>(named: Named) => Named {
  const names = [...new Set(groups.map(({ agent }) => agent))]
  const isAmbiguous = (name: string) => names.filter((each) => withoutFolders(each) === withoutFolders(name)).length > 1
  const short = new Map(names.map((name) => [name, isAmbiguous(name) ? name : withoutFolders(name)]))
  return (named) => ({ ...named, agent: short.get(named.agent) ?? named.agent })
}

/** The results as people read them: with short names, and no comparison with an agent that could not run. */
export function forReaders(results: BenchResults): BenchResults {
  const shorten = agentShortener(results.groups)
  const broken = results.groups.filter(couldNotRun)
  const longestFirst = results.groups.toSorted((a, b) => b.agent.length - a.agent.length)
  return {
    ...results,
    groups: results.groups.map(shorten),
    comparisons: results.comparisons
      .filter(({ a, b }) => !broken.some((group) => isSame(group, a) || isSame(group, b)))
      .map((comparison) => ({ ...comparison, a: shorten(comparison.a), b: shorten(comparison.b) })),
    notes: results.notes.map((note) =>
      longestFirst.reduce((text, group) => text.replaceAll(group.agent, () => shorten(group).agent), note),
    ),
  }
}
