import type { QaSeverity } from './faults/fault.js'
import type { Device, ReplayAssertion, ReplayStep } from './replay/format.js'

/** Steps that belong together, such as filling in a form and sending it. */
export interface Leg {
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
  /** Why it stays advice. */
  doubt?: string
  device: Device
  legs: Leg[]
  /** Absent when no machine can check it. */
  assertion?: ReplayAssertion
  /** Sightings that share any of these are of one bug. */
  names: string[]
  /** Whether it may owe something to what other visits wrote. */
  isBorrowed?: boolean
  /** The criterion that it breaks. */
  criterion?: string
}

const mostSightings = 3

/** Sightings, gathered by the bug that they are of. */
export class CandidateGroups {
  private readonly byName = new Map<string, BugCandidate[]>()

  add(sighting: BugCandidate): void {
    const group = sighting.names.map((name) => this.byName.get(name)).find(Boolean) ?? []
    for (const name of sighting.names) if (!this.byName.has(name)) this.byName.set(name, group)
    group.push(sighting)
    group.sort((a, b) => demeritOf(a) - demeritOf(b)).splice(mostSightings)
  }

  /** Each bug's sightings, the one most likely to replay first. */
  get all(): BugCandidate[][] {
    return [...new Set(this.byName.values())]
  }
}

function demeritOf({ doubt, isBorrowed, legs }: BugCandidate): number {
  return (doubt ? 1000 : 0) + (isBorrowed ? 100 : 0) + JSON.stringify(stepsOf(legs)).length / 200
}

/** The steps of some legs, with a page opened wherever one does not start where the last ended. */
export function stepsOf(legs: Leg[]): ReplayStep[] {
  return legs.flatMap(({ steps, from }, index): ReplayStep[] => {
    const isThere = steps[0]?.do === 'open' || (index > 0 && (from === undefined || from === legs[index - 1]?.to))
    return isThere ? steps : [{ do: 'open', path: from ?? '' }, ...steps]
  })
}

export function openPage(path: string): Leg {
  return { steps: [{ do: 'open', path }], to: path, isTravel: true, wrote: false }
}
