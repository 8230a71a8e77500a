import type { Commit } from './history/commits.js'

/** Why a commit ends no step. The summary counts commits by `kind`. */
export interface DropReason {
  kind: string
  detail?: string
  /** Set when a later commit that changes only the source may make its tests pass. */
  awaitsSource?: boolean
  /** Tests that turned out to be unreliable while it was tried, each with the reason. */
  unreliable?: Map<string, string>
}

export interface DroppedCommit {
  commit: string
  reason: string
}

export interface CommitCounts {
  commits: number
  /** Commits that were tried as the end of a step. */
  candidates: number
  steps: number
  /** How many commits were dropped for each kind of reason. */
  dropped: Record<string, number>
}

/** What became of each commit that was looked at. */
export class DropLog {
  readonly #drops = new Map<string, DropReason>()
  readonly #candidates = new Set<string>()
  readonly #steps = new Set<string>()

  /** A commit that ends a span counts as dropped too, until `markKept` says that a chain holds it. */
  record(commits: Commit[], spans: { end: Commit }[], drops: Map<string, DropReason>): void {
    for (const { id } of commits) {
      const endsSpan = spans.some(({ end }) => end.id === id)
      const reason = drops.get(id) ?? (endsSpan ? { kind: 'it is a step outside the chosen chains' } : undefined)
      if (reason) this.dropCandidate(id, reason)
      else this.#drops.set(id, { kind: 'it changes no test' })
    }
  }

  dropCandidate(commit: string, reason: DropReason): void {
    this.#candidates.add(commit)
    this.#drops.set(commit, reason)
  }

  markKept(spans: { end: Commit }[]): void {
    for (const { end } of spans) this.#steps.add(end.id)
  }

  listDropped(commits?: Commit[]): DroppedCommit[] {
    const ids = commits && new Set(commits.map(({ id }) => id))
    return this.#dropped
      .filter(([commit]) => ids?.has(commit) ?? true)
      .map(([commit, { kind, detail }]) => ({ commit, reason: detail ? `${kind}: ${detail}` : kind }))
  }

  get counts(): CommitCounts {
    const dropped: CommitCounts['dropped'] = {}
    for (const [, { kind }] of this.#dropped) dropped[kind] = (dropped[kind] ?? 0) + 1
    return { commits: this.#drops.size, candidates: this.#candidates.size, steps: this.#steps.size, dropped }
  }

  get #dropped(): [string, DropReason][] {
    return [...this.#drops].filter(([commit]) => !this.#steps.has(commit))
  }
}
