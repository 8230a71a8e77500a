import { CandidateGroups } from '../candidates.js'

/** What the walks of one run share. */
export class ExplorationLog {
  readonly candidates = new CandidateGroups()
  /** The paths that were reached before anything was written. */
  readonly cleanPaths = new Set<string>()
  readonly pages = new Set<string>()
  /** The origins that pages asked for in vain. */
  readonly refused = new Set<string>()
  actions = 0
  hasWritten = false
  /** Whether a page asked for a login that QA did not have. */
  hasMetLogin = false
}
