import { diffArrays } from 'diff'

/** How many lines before and after a change must be found with it. Fewer will do if they still match in one place only. */
const contexts = [
  [3, 3],
  [1, 1],
  [3, 0],
  [0, 3],
  [1, 0],
  [0, 1],
  [0, 0],
] as const

/** Makes the change from `old` to `wanted` in `current`. A hunk that fits nowhere, or in several places, is left out. */
export function patchText(old: string, wanted: string, current: string): { text: string; isClean: boolean } {
  // A mark at each end lets a change be found by its distance from there.
  const linesOf = (text: string) => ['\0start', ...text.split('\n'), '\0end']
  const [from, to, lines] = [linesOf(old), linesOf(wanted), linesOf(current)]
  const parts = diffArrays(from, to, { maxEditLength: 3000 })
  const changes: { at: number; removed: number; added: string[] }[] = []
  let at = 0
  for (const { added, removed, value } of parts ?? []) {
    const last = changes.at(-1)
    if ((added || removed) && !(last && last.at + last.removed === at)) changes.push({ at, removed: 0, added: [] })
    const change = changes.at(-1)
    if (change && added) change.added = value
    else at += value.length
    if (change && removed) change.removed = value.length
  }
  const placed = changes.flatMap((change) => {
    for (const [before, after] of contexts) {
      const start = Math.max(0, change.at - before)
      const places = placesOf(from.slice(start, change.at + change.removed + after), lines)
      if (places.length === 1) return { ...change, at: (places[0] ?? 0) + change.at - start }
    }
    return []
  })
  for (const change of placed.sort((a, b) => b.at - a.at)) lines.splice(change.at, change.removed, ...change.added)
  return { text: lines.slice(1, -1).join('\n'), isClean: parts !== undefined && placed.length === changes.length }
}

function placesOf(sought: string[], lines: string[]): number[] {
  if (!sought.some((line) => /\w/.test(line))) return []
  return [...lines.keys()].filter((at) => sought.every((line, offset) => lines[at + offset] === line))
}
