import { groupBy, type SourceUnit } from '../../support/index.js'

/** Two versions of one unit. */
export interface UnitPair {
  old: SourceUnit
  now: SourceUnit
}

/** Pairs units by each of `identities` in turn, and gives those that are left over. */
export function pairUnits(
  old: SourceUnit[],
  now: SourceUnit[],
  identities: ((unit: SourceUnit) => string | undefined)[],
) {
  const pairs: UnitPair[] = []
  const [removed, added] = [new Set(old), new Set(now)]
  for (const identify of identities) {
    const candidates = groupBy(added, identify)
    candidates.delete(undefined)
    for (const unit of removed) {
      const match = candidates.get(identify(unit))?.shift()
      if (!match) continue
      pairs.push({ old: unit, now: match })
      removed.delete(unit)
      added.delete(match)
    }
  }
  return { pairs, removed: [...removed], added: [...added] }
}

const leastSimilarity = 0.6

/** Pairs each old unit with the new one that has most of its words, if one has enough of them. */
export function pairSimilar(old: SourceUnit[], now: SourceUnit[]) {
  const wordsOf = ({ name, key }: SourceUnit) => new Set(`${name} ${key}`.match(/[A-Za-z\d]+/g))
  const added = new Map(now.map((unit) => [unit, wordsOf(unit)]))
  const pairs: UnitPair[] = []
  const removed: SourceUnit[] = []
  for (const unit of old) {
    const words = [...wordsOf(unit)]
    const scored = [...added]
      .filter(([other]) => other.path === unit.path || (other.isTest && unit.isTest))
      .map(([other, its]) => ({
        other,
        score: words.filter((word) => its.has(word)).length / Math.max(words.length, its.size),
      }))
    const [best] = scored.filter(({ score }) => score >= leastSimilarity).sort((a, b) => b.score - a.score)
    if (best && added.delete(best.other)) pairs.push({ old: unit, now: best.other })
    else removed.push(unit)
  }
  return { pairs, removed, added: [...added.keys()] }
}
