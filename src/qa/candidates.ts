import type { QaSeverity } from './faults/fault.js'
import type { Device, ReplayAssertion, ReplayStep } from './replay/format.js'

/** Steps that belong together, such as filling in a form and sending it. */
export interface Segment {
  steps: ReplayStep[]
  /** The paths before and after, where opening them would lead to the same page on other data too. */
  from?: string
  to?: string
  /** Whether it only followed a link or opened a page. */
  isTravel: boolean
  /** Whether it may have changed the server's data. */
  wrote: boolean
  /** Set when no shorter replay may leave it out. */
  isNeeded?: boolean
}

/** One time that something seemed wrong. Only a replay can make it more than advice. */
export interface BugCandidate {
  title: string
  severity: QaSeverity
  expected: string
  actual: string
  /** The path of the page. */
  where: string
  /** Why it may be no bug, and so is only advice. */
  doubt?: string
  device: Device
  segments: Segment[]
  /** Absent when no machine can check it. */
  assertion?: ReplayAssertion
  /** Candidates that share any of these are of one bug. */
  names: string[]
  /** Whether it may be caused by what other visits wrote. */
  mayDependOnOthers?: boolean
  /** The criterion that it breaks. */
  criterion?: string
}

const mostPerBug = 3

/** Candidates, grouped by the bug that they show. */
export class CandidateGroups {
  private readonly byName = new Map<string, BugCandidate[]>()

  add(candidate: BugCandidate): void {
    const group = candidate.names.map((name) => this.byName.get(name)).find(Boolean) ?? []
    for (const name of candidate.names) if (!this.byName.has(name)) this.byName.set(name, group)
    group.push(candidate)
    group.sort((a, b) => penaltyOf(a) - penaltyOf(b)).splice(mostPerBug)
  }

  /** Each bug's candidates, the one most likely to replay first. */
  get all(): BugCandidate[][] {
    return [...new Set(this.byName.values())]
  }
}

function penaltyOf({ doubt, mayDependOnOthers, segments }: BugCandidate): number {
  return (doubt ? 1000 : 0) + (mayDependOnOthers ? 100 : 0) + JSON.stringify(stepsOf(segments)).length / 200
}

/** The steps of some segments, with a page opened wherever one does not start where the last ended. */
export function stepsOf(segments: Segment[]): ReplayStep[] {
  return segments.flatMap(({ steps, from }, index): ReplayStep[] => {
    const isThere = steps[0]?.do === 'open' || (index > 0 && (from === undefined || from === segments[index - 1]?.to))
    return isThere ? steps : [{ do: 'open', path: from ?? '' }, ...steps]
  })
}

export function openPage(path: string): Segment {
  return { steps: [{ do: 'open', path }], to: path, isTravel: true, wrote: false }
}
