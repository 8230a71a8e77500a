import type { Commit } from './history/commits.js'
import type { DropReason, StepSpan } from './steps/commit-range.js'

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

  record(commits: Commit[], spans: StepSpan[], drops: Map<string, DropReason>): void {
    for (const { id } of commits) {
      const isSpare = spans.some(({ end }) => end.id === id)
      if (isSpare || drops.has(id)) this.#candidates.add(id)
      this.#drops.set(
        id,
        drops.get(id) ?? { kind: isSpare ? 'it is a step outside the chosen chains' : 'it changes no test' },
      )
    }
  }

  keep(spans: StepSpan[]): void {
    for (const { end } of spans) this.#steps.add(end.id)
  }

  droppedAmong(commits?: Commit[]): DroppedCommit[] {
    const ids = commits && new Set(commits.map(({ id }) => id))
    return this.#lost
      .filter(([commit]) => ids?.has(commit) ?? true)
      .map(([commit, { kind, detail }]) => ({ commit, reason: detail ? `${kind}: ${detail}` : kind }))
  }

  get funnel(): CommitCounts {
    const dropped: CommitCounts['dropped'] = {}
    for (const [, { kind }] of this.#lost) dropped[kind] = (dropped[kind] ?? 0) + 1
    return { commits: this.#drops.size, candidates: this.#candidates.size, steps: this.#steps.size, dropped }
  }

  get #lost(): [string, DropReason][] {
    return [...this.#drops].filter(([commit]) => !this.#steps.has(commit))
  }
}
