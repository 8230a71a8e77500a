import type { Segment } from '../candidates.js'
import type { Device } from '../replay/format.js'

/** The order in which kinds of move are tried. */
export const ranks = { reading: 0, usual: 1, unusual: 2, again: 3, destructive: 4 } as const

export interface MoveId {
  /** The same for the same move on any visit. */
  key: string
  /** The same for moves that are much alike, such as one button in each row. */
  family: string
  rank: number
}

/** Something to try on the present page. */
export interface Move extends MoveId {
  /** Whether it only leads somewhere. */
  isTravel?: boolean
  /** Set when it is worth making only once another move has given it. */
  isFollowUp?: boolean
  /** May give a follow-up. */
  make(): Promise<MoveId | undefined> | Promise<void>
}

/** A move that has been seen and not yet made, with the way to where it was seen. */
export interface PendingMove extends MoveId {
  device: Device
  segments: Segment[]
  misses: number
}

/** What is left to try. */
export class Frontier {
  private readonly seen = new Set<string>()
  private readonly waiting = new Map<string, PendingMove>()
  private readonly families = new Map<string, number>()

  /** Says whether the move is the first of its family. */
  offer({ key, family, rank }: MoveId, device: Device, segments: Segment[]): boolean {
    const known = this.waiting.get(key)
    if (known?.device === device && segments.length < known.segments.length) known.segments = segments
    if (this.seen.has(key)) return false
    this.seen.add(key)
    const earlierInFamily = this.families.get(family) ?? 0
    this.families.set(family, earlierInFamily + 1)
    // Links are cheap, and one record's page can be broken where the others work. A calendar's never end.
    const [early, most] = rank === ranks.reading ? [12, 50] : [1, rank === ranks.usual ? 8 : 2]
    if (earlierInFamily < most) {
      const later = earlierInFamily < early ? rank : Math.max(rank, ranks.again)
      this.waiting.set(key, { key, family, rank: later, device, segments, misses: 0 })
    }
    return earlierInFamily === 0
  }

  /** The waiting jobs up to a rank, most urgent first. */
  upTo(rank: number): PendingMove[] {
    const jobs = [...this.waiting.values()].filter((job) => job.rank <= rank)
    return jobs.sort((a, b) => a.rank - b.rank || a.segments.length - b.segments.length)
  }

  take(job: PendingMove): PendingMove {
    this.waiting.delete(job.key)
    return job
  }

  /** A job whose move was not found gets one more try. */
  putBack(job: PendingMove): void {
    if (job.misses++ === 0) this.waiting.set(job.key, job)
  }

  /** Says whether this is the first time of asking about something. */
  isFirst(key: string): boolean {
    return this.seen.size < this.seen.add(key).size
  }
}
