// A change as a page's script gets it. Its text is masked, and its control characters are spelled out.

export interface FileDiff {
  /** Stands for the file's names and both its versions, so a viewed mark ends when the file changes. */
  id: string
  path: string
  from?: string
  status: 'added' | 'changed' | 'deleted' | 'renamed'
  kind: 'source' | 'test' | 'generated'
  /** Null if it is not shown as text. */
  additions: number | null
  deletions: number | null
  /** What the hunks alone would not tell. */
  notes: string[]
  hunks: string
  /** Set if the page had no room for all of the hunks: a command that shows them. */
  restShownBy?: string
}

export interface TreeChange {
  files: FileDiff[]
  /** Why there is nothing to show. */
  problem?: string
}

/** A file's lines after the change, for showing what lies between its hunks. */
export interface FileLines {
  lines: string[]
}
