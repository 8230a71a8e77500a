/** The repository whose commits a workspace shows, and what must be kept out of them. */
export interface HistorySource {
  root: string
  /** The commit that the run started from. Absent where there is none to show. */
  head: string | undefined
  /** The message of the commit that leads from `head` to the start tree, where they differ. */
  startMessage: string
  /** The plan's path, and those of the other sealed files. All paths are relative to `root`. */
  plan: string
  sealed: string[]
  isSealed(path: string): boolean
  /** Files and folders that are copied into a workspace, and never committed. */
  copies: string[]
  secrets: string[]
  /** The plan's requests. A commit that did such work may well repeat one. */
  requests: string[]
  signal: AbortSignal
  limits?: HistoryLimits
}

/** What is spent on a project's history. One that needs more is shortened. */
export const historyLimits = {
  commits: 2000,
  /** Of all earlier versions of files, uncompressed. */
  bytes: 128_000_000,
  /** A larger earlier version is left out. */
  fileBytes: 8_000_000,
  /** Of git's list of the paths that the commits change. */
  listingBytes: 32_000_000,
  /** For each command of git's. */
  gitMs: 30_000,
}

export type HistoryLimits = typeof historyLimits
