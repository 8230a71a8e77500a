import { lstatSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { isWithin } from '../../support/index.js'
import type { AgentCall } from '../agent.js'

/** Tells of a round's edits, and keeps track of those in the workspace that were refused. */
export function trackEdits({ workspace, seenAt = '', emit }: AgentCall) {
  const stamps = new Map<string, number | undefined>()
  let edited = false
  return {
    made(file: string): void {
      const path = resolve(workspace, file)
      const isInside = isWithin(path, workspace)
      edited ||= isInside
      emit({ type: 'edit', path: isInside ? relative(workspace, path) : path })
    },
    refused(file: string): void {
      const path = resolve(workspace, file)
      if (isWithin(path, workspace) && !stamps.has(path)) stamps.set(path, stampOf(seenAt + path))
    },
    /** For `Seen.denied`. One guarded file among others, or an edit that a command then made, is no denial. */
    denied(): string | undefined {
      const [first] = stamps.keys()
      if (!first || edited || [...stamps].some(([path, stamp]) => stampOf(seenAt + path) !== stamp)) return undefined
      return `edit ${relative(workspace, first)}`
    },
  }
}

function stampOf(path: string): number | undefined {
  try {
    return lstatSync(path).ctimeMs
  } catch {
    return undefined
  }
}
