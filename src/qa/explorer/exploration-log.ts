import { CandidateGroups } from '../candidates.js'

/** What the walks of one run share. */
export interface ExplorationLog {
  candidates: CandidateGroups
  /** The paths that were reached before anything was written. */
  cleanPaths: Set<string>
  pages: Set<string>
  /** The origins that pages asked for in vain. */
  refused: Set<string>
  actions: number
  hasWritten: boolean
  /** Whether a page asked for a login that QA did not have. */
  hasMetLogin?: boolean
}

export function createExplorationLog(): ExplorationLog {
  return {
    candidates: new CandidateGroups(),
    cleanPaths: new Set(),
    pages: new Set(),
    refused: new Set(),
    actions: 0,
    hasWritten: false,
  }
}
