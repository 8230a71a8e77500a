import { lstatSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { isWithin } from '../../support/index.js'
import type { AgentCall } from '../agent.js'

/** Emits a round's edits, and keeps track of those in the workspace that were refused. */
export function trackEdits({ workspace, seenAt = '', emit }: AgentCall) {
  const stamps = new Map<string, number | undefined>()
  let hasEdited = false
  return {
    made(file: string): void {
      const path = resolve(workspace, file)
      const isInside = isWithin(path, workspace)
      hasEdited ||= isInside
      emit({ type: 'edit', path: isInside ? relative(workspace, path) : path })
    },
    refused(file: string): void {
      const path = resolve(workspace, file)
      if (isWithin(path, workspace) && !stamps.has(path)) stamps.set(path, readChangeTime(seenAt + path))
    },
    /** For `RoundState.denied`. One refused edit among others that were made, or an edit that a command then made, is no denial. */
    denied(): string | undefined {
      const [first] = stamps.keys()
      if (!first || hasEdited || [...stamps].some(([path, stamp]) => readChangeTime(seenAt + path) !== stamp))
        return undefined
      return `edit ${relative(workspace, first)}`
    },
  }
}

function readChangeTime(path: string): number | undefined {
  try {
    return lstatSync(path).ctimeMs
  } catch {
    return undefined
  }
}
