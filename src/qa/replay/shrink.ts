import { openPage, type Segment } from '../candidates.js'

const mostTries = 10

/**
 * The fewest segments that still show a bug, or nothing if not even all of them do. Most bugs need only the last action, so
 * the search starts small.
 */
export async function shrink(
  segments: Segment[],
  shows: (segments: Segment[]) => Promise<boolean>,
  { mayOpen }: { mayOpen: boolean },
): Promise<Segment[] | undefined> {
  const last = segments.at(-1) as Segment
  const optional = segments.filter(({ isNeeded }) => !isNeeded)
  const isDirect = mayOpen && last.isTravel && last.steps[0]?.do !== 'open' && optional.length === segments.length - 1
  if (isDirect && last.to !== undefined && (await shows([openPage(last.to)]))) return [openPage(last.to)]

  let tries = 0
  const keeping = (some: Segment[]) => segments.filter((segment) => segment.isNeeded || some.includes(segment))
  const works = (some: Segment[]) => {
    tries++
    return shows(keeping(some))
  }
  let kept: Segment[] = []
  while (!(await works(kept))) {
    if (kept.length === optional.length) return undefined
    kept = optional.slice(-Math.max(1, 3 * kept.length))
  }
  for (let size = Math.ceil(kept.length / 2); size >= 1 && kept.length > 1; size = Math.floor(size / 2)) {
    for (let start = 0; start < kept.length && kept.length > size && tries < mostTries; ) {
      const fewer = kept.toSpliced(start, size)
      if (await works(fewer)) kept = fewer
      else start += size
    }
  }
  return keeping(kept)
}
